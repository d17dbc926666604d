"""Collect one hour's participants, events and activity, with what the hour before left open."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from scipy.cluster.hierarchy import DisjointSet

from memory_builder.engine.fact_position import placed
from memory_builder.events.cues import (
    CueParameters,
    EventCue,
    handover_cues,
    join_across_hours,
    view_cues,
)
from memory_builder.events.event_candidates import (
    CandidateParameters,
    EventCandidate,
    Participant,
    entry_exit_candidate,
    merge_duplicates,
    observed_candidate,
)
from memory_builder.events.pattern_matcher import PatternMatcher
from memory_builder.identity.output import GlobalEntities
from memory_builder.model_descriptions import RecordingDescriptions
from memory_builder.story.activity_intervals import (
    ActivityInterval,
    ActivityParameters,
    view_intervals,
)
from memory_builder.story.macro_events import MacroEventParameters, PlacedSegment
from memory_builder.story.output import OpenEpisodes
from memory_builder.tracks.appearance import (
    AppearanceParameters,
    describe_appearance,
    finer_labels,
    lifeless_ids,
)
from memory_builder.tracks.output import ViewTriples
from memory_builder.tracks.source_lookup import SourceLookup
from memory_schema.facts import Caption
from memory_schema.facts.ids import content_id
from memory_schema.ledger.parts import Scope
from memory_schema.ledger.recordings import SourceFile
from memory_schema.settings.packs.schema import LabelRule, Pattern


@dataclass(frozen=True)
class HourEventsParameters:
    # The patterns in force, and the `event_confidence` setting.
    patterns: tuple[Pattern, ...]
    min_confidence: float
    # For each label that common sense knows, itself and all that it is a kind of.
    kinds: Mapping[str, frozenset[str]]
    label_rules: tuple[tuple[str, LabelRule], ...]
    # Each camera that the user has called a view of a scene, with that scene.
    scenes: frozenset[tuple[str, str]]
    appearance: AppearanceParameters = field(default_factory=AppearanceParameters)
    cues: CueParameters = field(default_factory=CueParameters)
    candidates: CandidateParameters = field(default_factory=CandidateParameters)
    activity: ActivityParameters = field(default_factory=ActivityParameters)
    macro_events: MacroEventParameters = field(default_factory=MacroEventParameters)
    # How long a caption of one frame holds. Raising it puts it in neighbouring macro events.
    caption_s: float = 1.0


@dataclass(frozen=True)
class EpisodicInputs:
    scope: Scope
    views: list[ViewTriples]
    entities: GlobalEntities | None
    # By camera: each of its files in the hour, with what models have said of it.
    descriptions: Mapping[str, list[tuple[SourceFile, RecordingDescriptions]]]
    carried: OpenEpisodes
    sources: SourceLookup


class HourEvents:
    def __init__(self, inputs: EpisodicInputs, params: HourEventsParameters) -> None:
        self._inputs, self._params = inputs, params
        carried, (start_s, end_s) = inputs.carried, inputs.scope.window
        self._sightings = {s.track: s for s in inputs.entities.sightings} if inputs.entities else {}
        self.participants = {each.track: each for each in carried.participants}
        self.model_segments, self.captions = list(carried.segments), list[Caption]()
        self.intervals = list(carried.intervals)

        found: list[EventCandidate] = []
        cues: list[EventCue] = []
        for view in inputs.views:
            seen = list(self._add_tracks(view))
            seen += [
                observed_candidate(each.event, params.candidates)
                for each in view.unattributed_events
            ]
            found += [*seen, *self._add_descriptions(view)]
            lifeless = lifeless_ids((*view.stays, *view.open), params.appearance.lifeless)
            cues += [*view_cues(view, lifeless, end_s, params.cues), *(e.cue() for e in seen)]
            self.intervals += view_intervals(view, lifeless, end_s, params.activity)
        self.cues = join_across_hours(carried.cues, cues, params.cues)
        self.cues += list(handover_cues(self.cues, start_s, params.cues))
        found += list(self._match_patterns())
        # Camera -> the first of the cameras that show the same scene.
        self.scenes = self._group_cameras()
        self.events = merge_duplicates(
            [*carried.candidates, *found], self.participants, self.scenes, params.candidates
        )

    def _add_tracks(self, view: ViewTriples) -> Iterator[EventCandidate]:
        """Add the view's tracks as participants, and yield their entries and exits."""
        params = self._params
        for track in (*view.stays, *(each for each in view.open if each.accepted)):
            sighting = self._sightings.get(track.id)
            if track.entered and track.id not in self.participants:
                yield entry_exit_candidate("enter", view.camera, track, params.candidates)
            if track.exited and sighting:
                yield entry_exit_candidate("exit", view.camera, track, params.candidates)
            finer = (a.value for a in finer_labels(track, params.label_rules, params.appearance))
            self.participants[track.id] = Participant(
                track=track.id,
                label=track.label,
                kinds=sorted({*params.kinds.get(track.label, [track.label]), *finer}),
                description=(sighting or describe_appearance(track, params.appearance)).description,
                entity=sighting.entity if sighting else "",
            )

    def _add_descriptions(self, view: ViewTriples) -> Iterator[EventCandidate]:
        """Add the captions and model segments that start in the hour, and yield their actions."""
        start_s, end_s = self._inputs.scope.window
        for source, descriptions in self._inputs.descriptions[view.camera]:
            for each in descriptions.captions:
                if start_s <= (time_s := source.from_s + each.at_s) < end_s:
                    shown = (p for p in view.paths if p.times_s[0] - 1e-3 <= time_s <= p.to_s)
                    caption = Caption(
                        id=content_id("caption", source.id, each.at_s),
                        tracks=[path.track for path in shown],
                        to_s=round(min(time_s + self._params.caption_s, source.to_s), 4),
                        **each.model_dump(exclude={"at_s"}),
                        **placed(source, time_s),
                    )
                    self.captions.append(caption)
                    shared = {"camera", "from_s", "to_s", "text", "confidence"}
                    self.intervals.append(
                        ActivityInterval(kind="caption", **caption.model_dump(include=shared))
                    )
            for described in descriptions.segments:
                segment = PlacedSegment(camera=view.camera, zero_s=source.from_s, segment=described)
                if start_s <= segment.span[0] < end_s:
                    self.model_segments.append(segment)
                    yield from segment.actions(self._params.macro_events)

    def _match_patterns(self) -> Iterator[EventCandidate]:
        """Each pattern's matches become cues for the patterns after it."""
        params, participants, by_camera = self._params, self.participants, defaultdict(list)
        for cue in self.cues:
            by_camera[cue.camera].append(cue)
        for camera, cues in sorted(by_camera.items()):
            matcher = PatternMatcher(cues, lambda track, label: label in participants[track].kinds)
            for pattern in params.patterns:
                if found := list(matcher.find(pattern, params.min_confidence)):
                    found = merge_duplicates(
                        found, participants, {camera: camera}, params.candidates
                    )
                    made = [each.cue() for each in found]
                    matcher.add(made)
                    self.cues += made
                    yield from found

    def _group_cameras(self) -> dict[str, str]:
        inputs, carried = self._inputs, self._inputs.carried.candidates
        groups = (inputs.views, self.model_segments, self.intervals, self.cues)
        cameras = {each.camera for own in groups for each in own}
        cameras.update(camera for each in carried for camera in each.cameras)
        scenes, firsts = DisjointSet(sorted(cameras)), dict[str, str]()
        for camera, scene in self._params.scenes:
            if camera in cameras:
                scenes.merge(camera, firsts.setdefault(scene, camera))
        for pair in inputs.entities.overlaps if inputs.entities else []:
            scenes.merge(*pair)
        for event in carried:
            for camera in event.cameras:
                scenes.merge(camera, event.cameras[0])
        return {camera: min(scenes.subset(camera)) for camera in cameras}
