"""Build one camera's hour: its tracks, their timed triples, its coverage and its blind spots."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Self

import numpy as np

from memory_builder.tracks.appearance import (
    AppearanceParameters,
    describe_appearance,
    finer_labels,
    is_lifeless,
    label_kinds,
    label_rules,
)
from memory_builder.tracks.blind_spots import BlindSpotParameters, find_blind_spots
from memory_builder.tracks.footage.camera_aim import CameraTurn
from memory_builder.tracks.footage.coverage import joint_coverage
from memory_builder.tracks.footage.duplicates import DuplicateParameters
from memory_builder.tracks.footage.stream import CameraStream, StreamFile, StreamParameters
from memory_builder.tracks.footage.takes import split_into_takes, take_showing
from memory_builder.tracks.output import TrackPath, UnattributedEvent, ViewTriples
from memory_builder.tracks.stitching import StitchingParameters
from memory_builder.tracks.track_filter import TrackFilterParameters, TrackParameters, find_tracks
from memory_builder.tracks.trajectory import TrackSummary, Trajectory
from memory_builder.tracks.triples.action_scores import ActionScoreParameters, scored_actions
from memory_builder.tracks.triples.actions import (
    FallParameters,
    GaitParameters,
    Postures,
    find_falls,
    state_triples,
)
from memory_builder.tracks.triples.drafts import DetectedAction, TripleDraft
from memory_builder.tracks.triples.kinematics import KinematicsParameters
from memory_builder.tracks.triples.places import (
    PlaceParameters,
    find_regions,
    region_triples,
    scene_label,
)
from memory_builder.tracks.triples.relations import RelationParameters, pair_triples, zone_triples
from memory_builder.tracks.triples.speech_and_text import (
    ScreenTextParameters,
    speech_events,
    text_events,
)
from memory_schema.facts import Embedding, Event, Keyframe, Recording, Track, Triple
from memory_schema.facts.ids import content_id
from memory_schema.ledger.parts import Scope
from memory_schema.settings import Settings
from memory_schema.settings.packs.schema import LabelRule, Pack

# The actions that are events of their own: action -> (kind of event, description).
_EVENTS = {"falling": ("fall", "a person falls"), "fighting": ("fight", "people fight")}


@dataclass(frozen=True)
class ViewTriplesParameters:
    tracks: TrackParameters
    action_scores: ActionScoreParameters
    blind_spots: BlindSpotParameters
    # By camera name, case-folded.
    zones: Mapping[str, Mapping[str, list[tuple[float, float]]]]
    label_rules: tuple[tuple[str, LabelRule], ...]
    stream: StreamParameters = field(default_factory=StreamParameters)
    duplicates: DuplicateParameters = field(default_factory=DuplicateParameters)
    appearance: AppearanceParameters = field(default_factory=AppearanceParameters)
    kinematics: KinematicsParameters = field(default_factory=KinematicsParameters)
    relations: RelationParameters = field(default_factory=RelationParameters)
    gait: GaitParameters = field(default_factory=GaitParameters)
    falls: FallParameters = field(default_factory=FallParameters)
    places: PlaceParameters = field(default_factory=PlaceParameters)
    screen_text: ScreenTextParameters = field(default_factory=ScreenTextParameters)

    @classmethod
    def of(cls, settings: Settings, packs: Sequence[Pack]) -> Self:
        return cls(
            tracks=TrackParameters(
                TrackFilterParameters(settings.track_score),
                StitchingParameters(settings.hidden_s, settings.hidden_still_s),
            ),
            action_scores=ActionScoreParameters(settings.action_odds),
            blind_spots=BlindSpotParameters(settings.hidden_still_s, label_kinds([])),
            zones={name: own.zones for name, own in settings.by_camera().items() if own.zones},
            label_rules=label_rules(packs),
        )


@dataclass(frozen=True)
class ViewTriplesInputs:
    scope: Scope
    # The files in and around the hour, in order of time. A quarantined hour has none.
    files: list[StreamFile]
    # The files that start in the hour.
    recordings: list[Recording]
    # What the hour before left open.
    open_tracks: list[TrackSummary]
    open_turns: list[CameraTurn]
    # Tells the user of a problem with the footage.
    note: Callable[[str], None]


def build_view_triples(inputs: ViewTriplesInputs, params: ViewTriplesParameters) -> ViewTriples:
    takes, notes = split_into_takes(inputs.files, params.stream.seam_s, params.duplicates)
    for note in notes:
        inputs.note(note)
    carried: list[list[TrackSummary]] = [[] for _ in takes]
    for track in inputs.open_tracks:
        carried[take_showing(takes, track)].append(track)
    streams = [CameraStream(inputs.scope, own, inputs.open_turns, params.stream) for own in takes]
    parts = [_build_take(stream, own, params) for stream, own in zip(streams, carried, strict=True)]
    tables: dict[str, Any] = {
        name: [row for part in parts for row in getattr(part, name)]
        for name, value in parts[0]
        if isinstance(value, list)
    }
    tables |= {"recordings": inputs.recordings, "coverage": joint_coverage(streams)}
    tables["cuts_s"].sort()
    return parts[0].model_copy(update=tables)


def _build_take(
    stream: CameraStream, carried: list[TrackSummary], params: ViewTriplesParameters
) -> ViewTriples:
    scope, stitching = stream.scope, params.tracks.stitching

    def is_open(track: Trajectory) -> bool:
        gap_s = stitching.hidden_still_s if track.is_at_rest(track.tail) else stitching.hidden_s
        return track.summary.to_s + gap_s > scope.window[1]

    tracks = find_tracks(stream, carried, params.tracks)
    accepted = [track for track in tracks if track.summary.accepted]
    living = [t for t in accepted if not is_lifeless(t.summary, params.appearance.lifeless)]
    postures, regions = Postures(stream, params.gait), find_regions(stream, params.places)
    people = (track for track in accepted if track.is_person)
    actions = [fall for each in people for fall in find_falls(stream, each, postures, params.falls)]
    actions += scored_actions(stream, living, params.action_scores)
    # The detector loses someone who lies flat, and that is no exit.
    fallen = {
        track.summary.id
        for action in actions
        for track in action.tracks
        if action.kind == "falling"
        and track.summary.to_s < action.span[1] + params.falls.lost_within_s
    }
    ended = [
        each.model_copy(update={"exited": False}) if each.id in fallen else each
        for each in (track.summary for track in accepted if not is_open(track))
    ]
    zones, kinematics = params.zones.get(scope.camera.casefold(), {}), params.kinematics
    drafts = chain(
        pair_triples(stream, living, params.relations, kinematics),
        *(zone_triples(stream, track, zones, params.relations, kinematics) for track in accepted),
        *(region_triples(stream, t, regions, params.places, kinematics) for t in living if t.moved),
        *(state_triples(stream, track, postures, params.gait, kinematics) for track in living),
        (TripleDraft(t, "is", a.kind, a.span, a.confidence) for a in actions for t in a.tracks),
    )
    keyframes = list(_keyframes(stream, params.places))
    events = [_event(stream, action) for action in actions if action.kind in _EVENTS]
    events += [*speech_events(stream), *text_events(stream, params.screen_text)]
    embedded = (each for each in ended if each.vector_f16)
    return ViewTriples(
        camera=scope.camera,
        size_px=stream.size_px,
        blind_spots=find_blind_spots(stream, tracks, params.blind_spots),
        keyframes=[keyframe for keyframe, _ in keyframes],
        regions=regions,
        tracks=[Track(id=each.id, label=each.label, **_start(scope, each)) for each in ended],
        triples=[
            *{t.id: t for t in (_triple(stream, draft) for draft in drafts)}.values(),
            *(triple for each in ended for triple in _attributes(scope, each, params)),
        ],
        embeddings=[
            *(embedding for _, embedding in keyframes),
            *(_embedding(t.id, t.label, scope, t.space, t.vector_f16) for t in embedded),
        ],
        unattributed_events=[UnattributedEvent(event=event) for event in events],
        cuts_s=[round(time_s, 4) for time_s in stream.cuts_s if stream.in_hour(time_s)],
        paths=[path for track in accepted if (path := _path(stream, track))],
        stays=ended,
        open=[track.summary for track in tracks if is_open(track)],
        turns=stream.aim.open,
    )


def _start(scope: Scope, track: TrackSummary) -> dict[str, Any]:
    where = {"camera": scope.camera, "timeline": scope.timeline}
    return where | track.model_dump(include={"from_s", "recording", "media_s"})


def _triple(stream: CameraStream, draft: TripleDraft) -> Triple:
    subject, predicate, target, (start_s, end_s), strength = draft
    other = target.summary if isinstance(target, Trajectory) else None
    fields = {"object": other.id} if other else {"value": target}
    return Triple(
        id=content_id("triple", subject.summary.id, predicate, fields, start_s),
        subject=subject.summary.id,
        predicate=predicate,
        confidence=round(strength * subject.summary.score * (other.score if other else 1), 2),
        to_s=round(end_s, 4),
        **fields,
        **stream.position(start_s),
    )


def _attributes(
    scope: Scope, track: TrackSummary, params: ViewTriplesParameters
) -> Iterator[Triple]:
    seen = describe_appearance(track, params.appearance).attributes
    for attribute in (*seen, *finer_labels(track, params.label_rules, params.appearance)):
        id = content_id("triple", track.id, attribute.predicate, attribute.value)
        yield Triple(
            id=id, subject=track.id, to_s=track.to_s, **attribute._asdict(), **_start(scope, track)
        )


def _event(stream: CameraStream, action: DetectedAction) -> Event:
    (kind, description), (start_s, end_s) = _EVENTS[action.kind], action.span
    tracks = sorted(track.summary.id for track in action.tracks)
    where = stream.position(start_s)
    return Event(
        id=content_id("event", kind, tracks, where["recording"], where["media_s"]),
        kind=kind,
        tracks=tracks,
        description=description,
        confidence=action.confidence,
        to_s=round(end_s, 4),
        **where,
    )


def _embedding(subject: str, label: str, scope: Scope, space: str, vector: bytes) -> Embedding:
    return Embedding(
        id=f"vector-{subject}",
        subject=subject,
        kind="track" if label else "keyframe",
        camera=scope.camera,
        label=label,
        space=space,
        vector_f16=vector,
    )


def _keyframes(
    stream: CameraStream, params: PlaceParameters
) -> Iterator[tuple[Keyframe, Embedding]]:
    for file, scene, (start_s, end_s) in stream.keyframes:
        id = content_id("keyframe", file.source.id, scene.at_s)
        place = scene_label(file.space, scene.vector_f16, params)
        yield (
            Keyframe(id=id, to_s=end_s, place=place, **stream.position(start_s)),
            _embedding(id, "", stream.scope, file.space, scene.vector_f16),
        )


def _path(stream: CameraStream, track: Trajectory) -> TrackPath | None:
    start_s, end_s = stream.scope.window
    new = (track.times_s >= start_s) & (track.times_s < end_s)
    if not stream.files or not new.any():
        return None
    return TrackPath(
        track=track.summary.id,
        label=track.summary.label,
        moved=track.moved,
        times_s=np.round(track.times_s[new], 4).tolist(),
        boxes_xyxy=track.boxes[new].tolist(),
        colours_f16=track.summary.colours_f16,
        to_s=track.summary.to_s,
    )
