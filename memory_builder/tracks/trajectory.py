"""One object's boxes on a camera's timeline, as its tracklets are joined into a track."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from memory_schema.facts import Frozen
from memory_schema.facts.base import formerly
from memory_schema.geometry.boxes import centres, interpolate_boxes, iou, sizes
from memory_schema.geometry.vectors import pack, unit, unpack


@dataclass(frozen=True)
class TrajectoryParameters:
    # An end's velocity is fitted over this long, or up to the second length to take in
    # `end_boxes` boxes. Raising them smooths over turns.
    end_window_s: float = 1.0
    max_end_window_s: float = 2.0
    end_boxes: int = 4
    # With fewer boxes an end has no velocity. Raising it takes brief movers for still.
    min_velocity_boxes: int = 3
    # A velocity fitted over this long has full weight. Raising it trusts short tracklets less.
    reliable_span_s: float = 0.8
    # The time that the motion which ends a rest is taken to last. Raising it widens every gap.
    tick_s: float = 0.125
    # The origin is the median of the first 1/n of the boxes, at most `max_origin_boxes`.
    # More boxes miss movement at the very start.
    origin_divisor: int = 5
    max_origin_boxes: int = 5
    # It has moved once it is this share of its size from the origin in `moved_frames` frames, or
    # in 1/n of a short track's. Raising the first two misses short moves.
    moved_size_share: float = 0.5
    moved_frames: int = 3
    moved_divisor: int = 3
    # In sizes a second. Raising it takes slow movers for resting.
    max_rest_speed: float = 0.1
    # A share of the picture. Raising it breaks tracks that only pass near an edge.
    edge_margin: float = 0.015
    # In sizes a second. Raising it misses slow entries and exits.
    min_outward_speed: float = 0.05


class LabelVote(Frozen):
    label: str
    # The sum of the scores of the detections that gave this label.
    weight: float


class TrackSummary(Frozen):
    """All that later stages, and the next hour, need to know of a track so far."""

    id: str
    recording: str
    media_s: float
    from_s: float
    to_s: float
    votes: list[LabelVote]
    frames: int
    sure_frames: int
    stirred_frames: int
    # The sampled frames in which it could have been detected, counted when its hour is done.
    chances: int = 0
    score: float
    accepted: bool = False
    moved: bool = False
    entered: bool = False
    exited: bool = False
    colours_f16: bytes
    space: str
    vector_f16: bytes
    reid_space: Annotated[str, formerly("look_space")]
    reid_f16: Annotated[bytes, formerly("look_f16")]
    crop_quality: float
    # The end of its path, from which it may be continued.
    tail_times_s: list[float] = []
    tail_xyxy: list[list[float]] = []

    @property
    def label(self) -> str:
        return max(self.votes, key=lambda vote: vote.weight).label


@dataclass(frozen=True)
class TrajectoryEnd:
    """The smoothed position and velocity at one end of a trajectory."""

    time_s: float
    box: np.ndarray
    velocity: np.ndarray
    # How long a stretch the velocity was fitted over, and its weight from 0 to 1.
    span_s: float
    reliability: float


@dataclass(frozen=True, eq=False)
class Trajectory:
    """`times_s` has shape (n,). Boxes have shape (n, 4), in fractions of the picture."""

    summary: TrackSummary
    times_s: np.ndarray
    boxes: np.ndarray
    # The same boxes with the camera's own panning taken out.
    stabilised: np.ndarray
    params: TrajectoryParameters
    # Carried in from the previous hour, so that the path starts with its tail from there.
    carried: bool = False

    @cached_property
    def is_person(self) -> bool:
        return self.summary.label == "person"

    @cached_property
    def colours(self) -> np.ndarray:
        return unpack(self.summary.colours_f16)

    @cached_property
    def head(self) -> TrajectoryEnd:
        return self._end(0)

    @cached_property
    def tail(self) -> TrajectoryEnd:
        return self._end(-1)

    @cached_property
    def enters_at_edge(self) -> bool:
        return self._is_heading_out(self.boxes[0], -self.head.velocity)

    @cached_property
    def leaves_at_edge(self) -> bool:
        return self._is_heading_out(self.boxes[-1], self.tail.velocity)

    @cached_property
    def moved(self) -> bool:
        if self.summary.moved:
            return True
        params, boxes = self.params, self.stabilised
        first = min(len(boxes) // params.origin_divisor + 1, params.max_origin_boxes)
        shifts = (boxes - np.median(boxes[:first], axis=0)).reshape(-1, 2, 2)
        # Partial occlusion shifts one edge of a box; movement shifts both.
        both = np.abs(shifts).min(axis=1) * (shifts.prod(axis=1) > 0)
        usual = np.median(boxes, axis=0)
        away = (both > params.moved_size_share * sizes(usual)).any(axis=1)
        away |= iou(boxes, usual[None])[:, 0] == 0
        needed = min(params.moved_frames, max(len(away) // params.moved_divisor, 1))
        return bool(away.sum() >= needed)

    def is_at_rest(self, end: TrajectoryEnd) -> bool:
        slow = (np.abs(end.velocity) < self.params.max_rest_speed * sizes(end.box)).all()
        return not self.moved or bool(slow and end.reliability == 1)

    def boxes_at(self, times_s: np.ndarray) -> np.ndarray:
        return interpolate_boxes(self.times_s, self.boxes, times_s)

    def joined(self, later: "Trajectory") -> "Trajectory":
        first, second = self.summary, later.summary
        votes: dict[str, float] = defaultdict(float)
        for vote in (*first.votes, *second.votes):
            votes[vote.label] += vote.weight
        frames = first.frames + second.frames
        clearest = max(first, second, key=lambda summary: summary.crop_quality)
        summary = first.model_copy(
            update={
                "to_s": max(first.to_s, second.to_s),
                "votes": [LabelVote(label=label, weight=votes[label]) for label in sorted(votes)],
                "frames": frames,
                "sure_frames": first.sure_frames + second.sure_frames,
                "stirred_frames": first.stirred_frames + second.stirred_frames,
                "score": (first.score * first.frames + second.score * second.frames) / frames,
                "colours_f16": pack(
                    unit(self.colours * first.frames + later.colours * second.frames)
                ),
                **clearest.model_dump(
                    include={"space", "vector_f16", "reid_space", "reid_f16", "crop_quality"}
                ),
            }
        )
        new = later.times_s > self.times_s[-1]
        return replace(
            self,
            summary=summary,
            times_s=np.concatenate([self.times_s, later.times_s[new]]),
            boxes=np.vstack([self.boxes, later.boxes[new]]),
            stabilised=np.vstack([self.stabilised, later.stabilised[new]]),
        )

    def _is_heading_out(self, box: np.ndarray, velocity: np.ndarray) -> bool:
        """Say whether the box touches an edge of the picture that it is moving out through."""
        speeds = np.r_[-velocity, velocity]
        outward = speeds > self.params.min_outward_speed * np.tile(sizes(box), 2)
        return bool((outward & (np.r_[box[:2], 1 - box[2:]] < self.params.edge_margin)).any())

    def _end(self, index: int) -> TrajectoryEnd:
        params, apart_s = self.params, np.abs(self.times_s - self.times_s[index])
        wanted_s = np.sort(apart_s)[: params.end_boxes][-1]
        near = apart_s <= np.clip(wanted_s, params.end_window_s, params.max_end_window_s)
        times_s, boxes = self.times_s[near] - self.times_s[index], self.stabilised[near]
        span_s = float(np.ptp(times_s))
        velocity = np.zeros(2)
        if len(times_s) >= params.min_velocity_boxes:
            spread = times_s - times_s.mean()
            velocity = spread @ centres(boxes) / (spread @ spread)
        centre = centres(boxes).mean(axis=0) - velocity * times_s.mean()
        half = np.median(sizes(boxes), axis=0) / 2
        # A box at rest holds until the next sample.
        last_s = max(self.times_s[-1], self.summary.to_s - params.tick_s)
        time_s = float(last_s if index else self.times_s[0])
        reliability = min(span_s / params.reliable_span_s, 1.0)
        box = np.r_[centre - half, centre + half]
        return TrajectoryEnd(time_s, box, velocity, span_s, reliability)


def concurrent_pairs(tracks: list[Trajectory]) -> Iterator[tuple[Trajectory, Trajectory]]:
    """Yield each pair that shares some time, the earlier first."""
    tracks = sorted(tracks, key=lambda track: (track.times_s[0], track.summary.id))
    starts_s = [track.times_s[0] for track in tracks]
    for at, first in enumerate(tracks):
        for second in tracks[at + 1 : bisect_left(starts_s, first.summary.to_s)]:
            yield first, second
