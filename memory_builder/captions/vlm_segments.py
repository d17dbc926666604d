"""Have a vision endpoint cut the footage into macro events, and give each its subgraph."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from memory_builder.captions import vlm_prompts
from memory_builder.captions.hour_context import HourContext
from memory_builder.captions.parameters import EndpointParameters
from memory_builder.captions.vlm_client import VlmClient, token_bound
from memory_builder.model_descriptions import (
    RecordingDescriptions,
    VlmAction,
    VlmElement,
    VlmRelation,
    VlmSegment,
    descriptions_of,
)
from memory_builder.phrases import shortened
from memory_schema.facts import LONGEST_MACRO_EVENT_S, Sighting
from memory_schema.geometry.intervals import Interval, clip, merge, subtract

# What the estimate takes a model's macro event to last.
_USUAL_S = 30.0


class CameraSpan(NamedTuple):
    camera: str
    span: Interval


def undescribed_spans(hour: HourContext, client: VlmClient) -> Iterator[CameraSpan]:
    """Yield the activity of this hour that the model has not described."""
    reader, scope, parameters = hour.reader, hour.scope, client.parameters
    scenes = {tuple(each.cameras) for each in hour.macro_events}
    taken: list[tuple[set[str], Interval]] = []
    reach = scope.window[0] - LONGEST_MACRO_EVENT_S, scope.window[1]
    for camera in {camera for scene in scenes for camera in scene}:
        for source in reader.recordings_during(camera, scope.timeline, reach):
            segments = (
                a for a in descriptions_of(reader, source.id).segments if a.model == client.name
            )
            taken += [
                ({camera}, (source.from_s + a.start_s, source.from_s + a.end_s)) for a in segments
            ]
    for scene in sorted(scenes, key=lambda cameras: (-len(cameras), cameras)):
        own = [each for each in hour.macro_events if tuple(each.cameras) == scene]
        active = merge(((m.from_s, m.to_s) for m in own), parameters.pause_s)
        for span in clip(active, scope.window):
            camera = next(m.camera for m in own if m.to_s > span[0])
            for rest in subtract(span, (done for cameras, done in taken if cameras & set(scene))):
                if rest[1] - rest[0] >= parameters.min_span_s:
                    taken.append((set(scene), rest))
                    yield CameraSpan(camera, rest)


def estimate(shown: CameraSpan, frames: int) -> tuple[int, int]:
    """Return about how many requests and tokens it will take."""
    length_s = shown.span[1] - shown.span[0]
    requests = math.ceil(length_s / LONGEST_MACRO_EVENT_S) + math.ceil(length_s / _USUAL_S)
    return requests, requests * token_bound(frames)


def describe_span(
    hour: HourContext, client: VlmClient, shown: CameraSpan
) -> Iterator[RecordingDescriptions]:
    """Yield a recording's descriptions with each new segment. Store each before the next."""
    camera, (start_s, end_s) = shown
    while end_s - start_s >= client.parameters.min_span_s:
        window = start_s, min(start_s + LONGEST_MACRO_EVENT_S - 1e-3, end_s)
        edges_s = [start_s, *_cuts(hour, client, CameraSpan(camera, window)), window[1]]
        # The last event may go on past the window, so the next window starts with it.
        if window[1] < end_s and len(edges_s) > 2:
            edges_s.pop()
        for span in pairwise(edges_s):
            if found := _extract(hour, client, CameraSpan(camera, span)):
                yield found
        start_s = edges_s[-1]


def _request_content(
    hour: HourContext, shown: CameraSpan, parameters: EndpointParameters
) -> tuple[dict[int, np.ndarray], dict[str, Any], list[Sighting]]:
    """Return the frames by second, the notes, and the tracks that the notes number."""
    camera, (start_s, end_s) = shown
    count = min(parameters.frames, math.ceil(end_s - start_s))
    times_s = np.linspace(start_s, end_s, 2 * count + 1)[1::2].tolist()
    frames = {round(s - start_s): rgb for s, rgb in hour.pictures(camera, times_s).items()}

    def seconds(fact: Any) -> list[int]:
        return [round(min(max(s, start_s), end_s) - start_s) for s in (fact.from_s, fact.to_s)]

    there = (
        s for s in hour.sightings if s.camera == camera and s.from_s < end_s and s.to_s > start_s
    )
    tracks = sorted(there, key=lambda each: not each.moved)[: parameters.max_tracks]
    events = [
        e for e in hour.events if camera in e.cameras and e.from_s < end_s and e.to_s > start_s
    ]
    events = [event for event in events if event.kind not in parameters.omitted_kinds]
    events = events[:: math.ceil(len(events) / parameters.max_events) or 1]
    notes = {
        "length_s": round(end_s - start_s),
        "tracks": [
            {"track": at, "is": s.description, "s": seconds(s)} for at, s in enumerate(tracks)
        ],
        "noted": [
            {e.kind: shortened(e.description, parameters.max_event_length), "s": seconds(e)}
            for e in events
        ],
    }
    return frames, notes, tracks


def _cuts(hour: HourContext, client: VlmClient, window: CameraSpan) -> Iterator[float]:
    length_s = round(window.span[1] - window.span[0])
    if length_s < 2 * (shortest_s := client.parameters.min_segment_s):
        return
    frames, notes, _ = _request_content(hour, window, client.parameters)
    reply = frames and client.ask(
        vlm_prompts.SEGMENT, vlm_prompts.cuts_schema(length_s), notes, frames
    )
    last_s = 0
    for cut_s in sorted(reply.starts_s) if reply else ():
        if last_s + shortest_s <= cut_s <= length_s - shortest_s:
            yield window.span[0] + (last_s := cut_s)


def _extract(
    hour: HourContext, client: VlmClient, shown: CameraSpan
) -> RecordingDescriptions | None:
    camera, (start_s, end_s) = shown
    frames, notes, tracks = _request_content(hour, shown, client.parameters)
    schema = vlm_prompts.segment_schema(round(end_s - start_s), len(tracks))
    if not frames or not (reply := client.ask(vlm_prompts.EXTRACT, schema, notes, frames)):
        return None
    source = hour.source_at(camera, start_s)
    first_s, last_s = round(start_s - source.from_s, 4), round(end_s - source.from_s, 4)
    acts = [
        VlmAction(
            start_s=max(min(first_s + action.start_s, last_s - 1), first_s),
            end_s=min(first_s + max(action.end_s, action.start_s + 1), last_s),
            text=action.text,
        )
        for action in reply.actions
    ]
    things = [
        VlmElement(
            name=e.name,
            kind=e.kind,
            track=tracks[e.track].track if tracks and e.track is not None else "",
        )
        for e in reply.entities
    ]
    segment = VlmSegment(
        start_s=first_s,
        end_s=last_s,
        model=client.name,
        title=reply.title,
        summary=reply.summary,
        elements=things,
        actions=acts,
        relations=list(_relations(reply, acts)),
    )
    old = descriptions_of(hour.reader, source.id)
    kept = [each for each in old.segments if each.model == segment.model]
    return old.model_copy(update={"segments": sorted([*kept, segment], key=lambda a: a.start_s)})


def _relations(reply: Any, acts: list[VlmAction]) -> Iterator[VlmRelation]:
    """An edge to nothing, or a cause that comes after its effect, is dropped."""
    things = len(reply.entities)
    for at, action in enumerate(reply.actions, things):
        for role, entity in (("subject_of", action.subject), ("object_of", action.object)):
            if entity is not None:
                yield VlmRelation(family="subject_object", source=entity, predicate=role, target=at)
    for each in reply.placements:
        if each.entity != each.other and max(each.entity, each.other) < things:
            yield VlmRelation(
                family="spatial_attribute",
                source=each.entity,
                predicate=each.relation,
                target=each.other,
            )
    for link in reply.links:
        known = link.action != link.other and max(link.action, link.other) < len(acts)
        if known and acts[link.action].start_s <= acts[link.other].start_s:
            ends = {"source": things + link.action, "target": things + link.other}
            yield VlmRelation(family="temporal_causal", predicate=link.relation, **ends)
