"""Build one hour's events, and the macro events that hold them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from memory_builder.engine.fact_position import placed
from memory_builder.story.activity_intervals import overlapping
from memory_builder.story.hour_events import EpisodicInputs, HourEvents, HourEventsParameters
from memory_builder.story.macro_events import MacroEventRows, PlacedSegment, macro_event_rows
from memory_builder.story.output import EpisodicLayer, OpenEpisodes, ResumePoint
from memory_builder.story.segmentation import SegmentationParameters, Segmenter
from memory_builder.story.summaries import MacroSummary, SummaryParameters
from memory_builder.tracks.appearance import label_kinds, label_rules
from memory_builder.tracks.source_lookup import SourceLookupParameters
from memory_schema.facts import Revision
from memory_schema.ledger.recordings import Device
from memory_schema.settings import Settings
from memory_schema.settings.packs import patterns
from memory_schema.settings.packs.schema import HORIZON_S, Pack


@dataclass(frozen=True)
class EpisodicParameters:
    hour: HourEventsParameters
    segmentation: SegmentationParameters
    sources: SourceLookupParameters
    # The `hidden_still_s` setting: how long after its end a track may yet go on.
    hidden_still_s: float
    summaries: SummaryParameters = field(default_factory=SummaryParameters)
    # How long cues are kept for patterns. It must be as far as a pattern may reach back.
    horizon_s: float = HORIZON_S

    @classmethod
    def of(cls, settings: Settings, domains: Sequence[Pack], devices: Iterable[Device]) -> Self:
        return cls(
            hour=HourEventsParameters(
                patterns=tuple(patterns(domains)),
                min_confidence=settings.event_confidence,
                kinds=label_kinds(domains),
                label_rules=label_rules(domains),
                scenes=frozenset((each.camera, each.view_of) for each in devices if each.view_of),
            ),
            segmentation=SegmentationParameters(settings.episode_pause_s, settings.episode_change),
            sources=SourceLookupParameters.of(settings),
            hidden_still_s=settings.hidden_still_s,
        )

    @property
    def open_end_s(self) -> float:
        """How much of an hour's end is left to the next hour to decide."""
        return max(self.hidden_still_s, self.horizon_s) + self.segmentation.step_s

    @property
    def max_delay_s(self) -> float:
        """How long after its start a macro event may be found complete."""
        return self.open_end_s + self.segmentation.max_length_s


def build_episodic_layer(inputs: EpisodicInputs, params: EpisodicParameters) -> EpisodicLayer:
    scope, carried, hour = inputs.scope, inputs.carried, HourEvents(inputs, params.hour)
    closed_s = scope.window[1] - params.open_end_s

    def position(camera: str, time_s: float, ids: list[str]) -> dict[str, Any]:
        return placed(inputs.sources.showing(camera, scope.timeline, time_s, ids), time_s)

    macros: list[MacroEventRows] = []
    resumes: dict[str, ResumePoint] = {}
    for scene in sorted(set(hour.scenes.values())):
        cameras = sorted(camera for camera, own in hour.scenes.items() if own == scene)
        for cut, by_rule, by_model in _segment_scene(inputs, hour, cameras, params):
            start_s, end_s = by_rule.span
            if end_s > closed_s:
                resumes |= {c: ResumePoint(camera=c, at_s=start_s, cut=cut) for c in cameras}
                break
            camera = by_model.camera if by_model else _first_camera(by_rule)
            shown = [each.track for each in by_rule.intervals if each.is_activity]
            start = position(camera, start_s, [*shown, *(each.id for each in by_rule.events)])
            macros.append(macro_event_rows(by_rule, by_model, cut, start, params.hour.macro_events))

    def goes_on(camera: str, to_s: float) -> bool:
        return camera in resumes and to_s > resumes[camera].at_s

    events, revisions, undecided, waiting = [], list[Revision](), [], []
    for each in (*carried.waiting, *hour.events):
        is_open = each.to_s > closed_s or goes_on(each.cameras[0], each.to_s)
        if is_open and each not in carried.waiting:
            undecided.append(each)
        elif all(hour.participants[track].entity for track in each.tracks):
            start = position(each.cameras[0], each.from_s, [each.id, *each.tracks])
            events.append(each.event(hour.participants, start, params.hour.candidates.phrases))
            revisions += each.revisions(params.hour.candidates)
        else:
            waiting.append(each)

    cues = [c for c in hour.cues if c.unfinished or c.to_s > scope.window[1] - params.horizon_s]
    intervals = [each for each in hour.intervals if goes_on(each.camera, each.to_s)]
    needed = {track for own in (cues, undecided, waiting) for each in own for track in each.tracks}
    needed.update(each.track for each in intervals)
    left_open = OpenEpisodes(
        participants=[
            p for id, p in sorted(hour.participants.items()) if id in needed or not p.entity
        ],
        cues=cues,
        intervals=intervals,
        segments=[each for each in hour.model_segments if goes_on(each.camera, each.span[1])],
        resumes=list(resumes.values()),
        candidates=undecided,
        waiting=waiting,
    )
    return EpisodicLayer(
        events=events,
        revisions=revisions,
        captions=hour.captions,
        macro_events=[each.node for each in macros],
        gists=[each.gist for each in macros],
        elements=[element for each in macros for element in each.elements],
        relations=[relation for each in macros for relation in each.relations],
        open=[left_open] if left_open != OpenEpisodes() else [],
    )


def _segment_scene(
    inputs: EpisodicInputs, hour: HourEvents, cameras: list[str], params: EpisodicParameters
) -> Iterator[tuple[str, MacroSummary, PlacedSegment | None]]:
    """Yield each macro event's reason for starting, its summary by rule, and any by a model."""
    intervals = [each for each in hour.intervals if each.camera in cameras]
    events = [each for each in hour.events if each.cameras[0] in cameras]
    by_model = {each.span: each for each in hour.model_segments if each.camera in cameras}
    triples_s = [t.from_s for view in inputs.views if view.camera in cameras for t in view.triples]
    resumed = ((each.at_s, each.cut) for each in inputs.carried.resumes if each.camera in cameras)
    start = min(resumed, default=(inputs.scope.window[0], "quiet"))
    segmenter = Segmenter(intervals, events, triples_s, hour.participants, params.segmentation)
    for span, cut in segmenter.segments(by_model, *start):
        during = overlapping(intervals, span)
        ending = [each for each in events if span[0] < each.to_s <= span[1] + 1e-3]
        by_rule = MacroSummary(span, during, ending, hour.participants, params.summaries)
        yield cut, by_rule, by_model.get(span)


def _first_camera(summary: MacroSummary) -> str:
    """Return a camera that has footage at the start."""
    starts = [(each.from_s, each.camera) for each in summary.intervals if each.is_activity]
    return min([*starts, *((each.from_s, each.cameras[0]) for each in summary.events)])[1]
