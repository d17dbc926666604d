"""The `episodic_layer` stage: arrivals and departures, and the episodes that hold them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from memory_schema.durations import spoken_duration
from memory_schema.facts import LONGEST_MACRO_EVENT_S, Event, Frozen, MacroEvent, Sighting
from memory_schema.ids import content_id
from memory_schema.ledger.parts import Scope
from memory_schema.wording import counted
from orchestration.stages import entities, views
from orchestration.stages.fold import HourPart, Stage
from orchestration.workspace import Workspace


class Presence(Frozen):
    """A track that is active in a view for a while."""

    camera: str
    track: str
    label: str
    from_s: float
    to_s: float


class Unfinished(Frozen):
    """A presence in an episode that may go on, or an event with tracks that have not ended."""

    presence: Presence | None = None
    event: Event | None = None
    awaited: list[str] = []


class EpisodicLayer(HourPart):
    events: list[Event]
    episodes: list[MacroEvent]
    open: list[Unfinished] = []


def build(workspace: Workspace, scope: Scope, carried: list[Unfinished]) -> EpisodicLayer:
    fused = entities.STAGE.current(workspace, scope)
    sightings = fused.sightings if fused else []
    events = [event for sighting in sightings for event in _crossings(workspace, sighting)]
    pending = [(each.event, each.awaited) for each in carried if each.event]
    by_camera = defaultdict(list)
    for presence in filter(None, (each.presence for each in carried)):
        by_camera[presence.camera].append(presence)
    for view in views.STAGE.in_slot(workspace, scope):
        pending += [(each.event, each.event.tracks) for each in view.happenings]
        by_camera[view.camera] += [
            Presence(
                camera=view.camera, track=p.track, label=p.label, from_s=p.times_s[0], to_s=p.to_s
            )
            for p in view.paths
            if p.moved
        ]

    episodes, unfinished = [], []
    owners = {sighting.track: sighting.entity for sighting in sightings}
    for event, awaited in pending:
        known = {*event.entities, *(owners[track] for track in awaited if track in owners)}
        event = event.model_copy(
            update={"entities": sorted(known), "subjects": sorted(known), "cameras": [event.camera]}
        )
        if awaited := [track for track in awaited if track not in owners]:
            unfinished.append(Unfinished(event=event, awaited=awaited))
        else:
            events.append(event)
    pause_s = workspace.settings.episode_pause_s
    for camera in sorted(by_camera):
        for group in _groups(by_camera[camera], pause_s):
            if _end_s(group) + pause_s > scope.window[1]:
                unfinished += [Unfinished(presence=presence) for presence in group]
            else:
                episodes.append(_episode(workspace, scope.timeline, group))
    return EpisodicLayer(events=events, episodes=episodes, open=unfinished)


STAGE = Stage(
    "episodic_layer", 1, EpisodicLayer, build, lambda workspace: workspace.settings.episode_pause_s
)


def _at(workspace: Workspace, camera: str, timeline: str, time_s: float) -> dict[str, Any]:
    """Return the fields that place a fact at this moment of a camera."""
    # A stay may bridge a hole in the footage; a moment in one is cited by the file before it.
    window = time_s - workspace.settings.hidden_still_s - workspace.settings.hidden_s, time_s + 1e-3
    found = workspace.ledger.recordings.during(camera, timeline, (time_s, window[1]))
    found = [s for s in found if s.observed] or workspace.ledger.recordings.during(
        camera, timeline, window
    )
    observed = [source for source in found if source.observed]
    source = next((s for s in observed if s.to_s > time_s), observed[-1])
    media_s = round(min(max(time_s - source.from_s, 0), source.duration_s), 4)
    place = {"camera": camera, "timeline": timeline, "from_s": time_s}
    return {**place, "recording": source.id, "media_s": media_s}


def _crossings(workspace: Workspace, sighting: Sighting) -> Iterator[Event]:
    """Each event spans the second in which the thing is at the threshold, still in view."""
    last_second_s = round(max(sighting.to_s - 1, sighting.from_s), 4)
    for kind, seen, verb, from_s in (
        ("enter", sighting.entered, "comes into view", sighting.from_s),
        ("exit", sighting.exited, "leaves the view", last_second_s),
    ):
        if seen:
            yield Event(
                id=content_id("event", kind, sighting.track),
                kind=kind,
                entities=[sighting.entity],
                subjects=[sighting.entity],
                cameras=[sighting.camera],
                basis="observed",
                tracks=[sighting.track],
                description=f"{sighting.description} {verb}",
                confidence=sighting.confidence,
                to_s=min(round(from_s + 1, 4), sighting.to_s),
                **_at(workspace, sighting.camera, sighting.timeline, from_s),
            )


def _end_s(group: list[Presence]) -> float:
    return max(presence.to_s for presence in group)


def _groups(presences: list[Presence], pause_s: float) -> Iterator[list[Presence]]:
    """Split at each pause, and at the longest length; a presence may then be in two groups."""
    waiting = sorted(presences, key=lambda p: (p.from_s, p.track), reverse=True)
    while waiting:
        limit_s = waiting[-1].from_s + LONGEST_MACRO_EVENT_S
        group, later, reached_s = [], [], waiting[-1].from_s
        while (
            waiting and waiting[-1].from_s <= reached_s + pause_s and waiting[-1].from_s < limit_s
        ):
            presence = waiting.pop()
            reached_s = max(reached_s, presence.to_s)
            group.append(presence.model_copy(update={"to_s": min(presence.to_s, limit_s)}))
            if presence.to_s > limit_s:
                later.append(presence.model_copy(update={"from_s": limit_s}))
        waiting += reversed(later)
        yield group


def _episode(workspace: Workspace, timeline: str, group: list[Presence]) -> MacroEvent:
    first, to_s = group[0], _end_s(group)
    labels = {presence.track: presence.label for presence in group}
    cast = ", ".join(counted(n, label) for label, n in Counter(labels.values()).most_common(4))
    return MacroEvent(
        title=cast,
        cameras=[first.camera],
        events=[],
        place="",
        cut="quiet",
        id=content_id("episode", first.track, first.from_s),
        tracks=sorted(labels),
        summary=f"{cast} in view over {spoken_duration(to_s - first.from_s)}",
        to_s=to_s,
        **_at(workspace, first.camera, timeline, first.from_s),
    )
