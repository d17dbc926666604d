"""One take of a camera's files around one hour, laid end to end as a single stream."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from memory_builder.engine.fact_position import placed
from memory_builder.ingest.placement import MARGIN_S
from memory_builder.tracks.footage.camera_aim import (
    CameraAim,
    CameraAimParameters,
    CameraTurn,
    find_turns,
    join_views,
)
from memory_schema.facts import CoverageState
from memory_schema.geometry.boxes import is_at_edge
from memory_schema.geometry.intervals import SEAM_S, Interval, clip, merge, subtract
from memory_schema.ledger.parts import Scope
from memory_schema.ledger.recordings import SourceFile
from memory_schema.ledger.retention import Mask
from memory_schema.record.observations import (
    EVEN_EVIDENCE,
    Observations,
    Sample,
    SceneEmbedding,
    TextCue,
    ViewSegment,
    mover_probability,
)


@dataclass(frozen=True)
class StreamParameters:
    aim: CameraAimParameters = field(default_factory=CameraAimParameters)
    # How far outside the hour footage is read. It must be what marks the hours stale at intake.
    margin_s: float = MARGIN_S
    # A hole this short between files is no break. Raising it counts unrecorded time as covered.
    seam_s: float = SEAM_S
    # Gaps of each state are joined over a break this long, and where two states overlap the
    # earlier listed wins. Raising one marks usable footage as impaired.
    state_bridges_s: tuple[tuple[CoverageState, float], ...] = (
        ("erased", 0.01), ("damaged", 0.01), ("never_recorded", 0.01), ("sound_only", 0.01),
        ("black", 0.5), ("blocked", 1.0), ("blurred", 1.0), ("frozen", SEAM_S + 0.5),
        ("turned", SEAM_S),
    )  # fmt: skip
    # Anything shorter is a fade, a flash or a held frame. Raising one overlooks brief faults.
    min_state_s: Mapping[str, float] = field(
        default_factory=lambda: {"black": 2.0, "frozen": 5.0, "blocked": 2.0, "blurred": 2.0}
    )
    # Watched time is joined over a break this long. Raising it sees entries across damage.
    watched_bridge_s: float = 0.01
    # A keyframe counts if watched time starts this soon after it. Raising it keeps black ones.
    keyframe_slack_s: float = 1
    # The evidence at which a mover is as likely real as not. Raising it overlooks brief movers.
    even_evidence: float = EVEN_EVIDENCE
    # A share of the picture. Raising it takes movers that stop near an edge to have left.
    mover_edge_margin: float = 0.015


@dataclass(frozen=True)
class StreamFile:
    """One file, with all that is known of it."""

    source: SourceFile
    observed: Observations
    # The models that made its general vectors, and its re-identification vectors.
    space: str
    reid_space: str
    masks: Sequence[Mask]
    subtitles: Sequence[TextCue]
    # Its part of the timeline. Where a file repeats the one before, the time is the earlier one's.
    span: Interval

    def has(self, media_s: float, window: Interval = (-np.inf, np.inf)) -> bool:
        """Say whether this moment of the file lies in its span and in the window."""
        time_s = self.source.from_s + media_s
        return max(self.span[0] - 1e-3, window[0]) <= time_s < window[1]

    def on_timeline(self, media: Sequence[Interval]) -> list[Interval]:
        """Put intervals of media time on the timeline, clipped to the file's span."""
        from_s = self.source.from_s
        return clip(((from_s + start_s, from_s + end_s) for start_s, end_s in media), self.span)


class MoverPath(NamedTuple):
    """A mover on the camera's timeline."""

    times_s: np.ndarray
    boxes: np.ndarray
    evidence: np.ndarray
    stayed: bool
    params: StreamParameters

    def probability(self, start: int = 0, end: int | None = None) -> float:
        """Return the probability that these of its frames show a real object."""
        return mover_probability(self.evidence[start:end].sum(), self.params.even_evidence)

    @property
    def starts_at_edge(self) -> bool:
        return is_at_edge(self.boxes[0], self.params.mover_edge_margin)

    @property
    def ends_at_edge(self) -> bool:
        """Say whether its last box, or the one that would follow it, is at the picture's edge."""
        boxes = self.boxes[-1], 2 * self.boxes[-1] - self.boxes[-2:][0]
        return any(is_at_edge(box, self.params.mover_edge_margin) for box in boxes)


class CameraStream:
    def __init__(
        self,
        scope: Scope,
        files: list[StreamFile],
        turns: list[CameraTurn],
        params: StreamParameters,
    ) -> None:
        """`turns` has how the hour before left the camera, if it was turned away."""
        self.scope, self.files, self._turns, self._params = scope, files, turns, params
        self._starts_s = [file.span[0] for file in files]

    @cached_property
    def size_px(self) -> tuple[int, int]:
        readings = (file.observed.reading for file in self.files)
        return next(((r.width_px, r.height_px) for r in readings if r.width_px), (1, 1))

    @property
    def aspect(self) -> float:
        return self.size_px[0] / self.size_px[1]

    @cached_property
    def samples(self) -> list[tuple[float, Sample]]:
        rows = [
            (file.source.from_s + sample.at_s, sample)
            for file in self.files
            for sample in file.observed.samples
            if file.has(sample.at_s)
        ]
        return sorted(rows, key=lambda row: row[0])

    @cached_property
    def sample_times_s(self) -> np.ndarray:
        return np.array([time_s for time_s, _ in self.samples])

    @cached_property
    def cuts_s(self) -> list[float]:
        return [time_s for time_s, sample in self.samples if sample.reason == "cut"]

    @cached_property
    def _pan(self) -> np.ndarray:
        inside = self.sample_times_s >= self.scope.window[0]
        shifts = np.array([sample.shift_xy for _, sample in self.samples]).reshape(-1, 2)
        return np.cumsum(shifts * inside[:, None], axis=0)

    def pan_at(self, times_s: np.ndarray) -> np.ndarray:
        """Return how far the picture has shifted since the hour began."""
        return self._pan[np.searchsorted(self.sample_times_s, times_s + 1e-4) - 1]

    def file_at(self, time_s: float) -> StreamFile:
        return self.files[max(bisect_right(self._starts_s, time_s + 1e-4) - 1, 0)]

    def position(self, time_s: float) -> dict[str, Any]:
        """Return the fields that place a fact at this moment."""
        return placed(self.file_at(time_s).source, time_s)

    @cached_property
    def states(self) -> dict[CoverageState, list[Interval]]:
        found: dict[Any, list[Interval]] = defaultdict(list)
        for file in self.files:
            for gap in file.observed.reading.gaps:
                found[gap.state] += file.on_timeline([(gap.start_s, gap.end_s)])
        recorded = merge((file.span for file in self.files), self._params.seam_s)
        states: dict[CoverageState, list[Interval]] = {}
        taken: list[Interval] = []
        found["turned"] = [part for span in recorded for part in clip(self.aim.turned, span)]
        for state, bridge_s in self._params.state_bridges_s:
            spans = merge(found[state], bridge_s)
            if state in self._params.min_state_s:
                shown = (rest for span in spans for rest in subtract(span, found["never_recorded"]))
                spans = [(a, b) for a, b in shown if b - a >= self._params.min_state_s[state]]
            states[state] = [rest for span in spans for rest in subtract(span, taken)]
            taken += spans
        states["indexed"] = [rest for span in recorded for rest in subtract(span, taken)]
        return states

    @cached_property
    def watched(self) -> list[Interval]:
        """Return the time that has a picture of some scene."""
        states: list[CoverageState] = ["indexed", "frozen", "blurred", "turned"]
        spans = (span for state in states for span in self.states[state])
        return merge(spans, self._params.watched_bridge_s)

    @cached_property
    def shots(self) -> list[ViewSegment]:
        """Return the intervals, on the timeline, in which the camera points one way."""
        views = (
            view.model_copy(update={"start_s": start_s, "end_s": end_s})
            for file in self.files
            for view in file.observed.views
            for start_s, end_s in file.on_timeline([(view.start_s, view.end_s)])
        )
        return join_views(views, self._params.seam_s, self._params.aim)

    @cached_property
    def aim(self) -> CameraAim:
        return find_turns(self.shots, self._turns, self.scope.window, self._params.aim)

    @cached_property
    def unexamined(self) -> list[Interval]:
        """Return the time that was not searched for movers."""
        return merge(
            span
            for file in self.files
            for reading in [file.observed.reading]
            for span in file.on_timeline(subtract((0, reading.pictured_s), reading.examined))
        )

    @cached_property
    def movers(self) -> list[MoverPath]:
        paths = []
        for file in self.files:
            for mover in file.observed.movers:
                times_s = file.source.from_s + np.array(mover.times_s)
                if (own := times_s >= file.span[0]).any():
                    boxes, evidence = np.array(mover.boxes_xyxy)[own], np.array(mover.evidence)[own]
                    paths.append(
                        MoverPath(times_s[own], boxes, evidence, mover.stayed, self._params)
                    )
        return sorted(paths, key=lambda path: path.times_s[0])

    @cached_property
    def _mover_spans(self) -> np.ndarray:
        return np.array([mover.times_s[[0, -1]] for mover in self.movers]).reshape(-1, 2)

    def movers_during(self, start_s: float, end_s: float) -> list[MoverPath]:
        from_s, to_s = self._mover_spans.T
        return [self.movers[at] for at in np.flatnonzero((from_s <= end_s) & (to_s >= start_s))]

    def is_watched(self, start_s: float, end_s: float) -> bool:
        """Say whether one unbroken shot shows all of this time."""
        if bisect_right(self.cuts_s, start_s) != bisect_right(self.cuts_s, end_s):
            return False
        return any(a <= start_s and end_s <= b for a, b in self.watched)

    @cached_property
    def end_s(self) -> float:
        """Return when the footage ends; infinity if it goes on beyond what this hour reads."""
        end_s = max((file.span[1] for file in self.files), default=0.0)
        return end_s if end_s < self.scope.window[1] + self._params.margin_s else np.inf

    def in_hour(self, time_s: float) -> bool:
        return self.scope.window[0] <= time_s < self.scope.window[1]

    @cached_property
    def keyframes(self) -> list[tuple[StreamFile, SceneEmbedding, Interval]]:
        """Return this hour's keyframes, each with the watched time that it stands for."""
        scenes = [
            (file.source.from_s + scene.at_s, file, scene)
            for file in self.files
            for scene in file.observed.scenes
            if file.has(scene.at_s, self.scope.window)
        ]
        next_s = [time_s for time_s, _, _ in scenes[1:]] + [self.scope.window[1]]
        return [
            (file, scene, (time_s, round(end_s, 4)))
            for (time_s, file, scene), until_s in zip(scenes, next_s, strict=False)
            for start_s, end_s in clip(self.watched, (time_s, until_s))[:1]
            if start_s - time_s < self._params.keyframe_slack_s
        ]
