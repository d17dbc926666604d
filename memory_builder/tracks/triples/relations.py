"""Timed relations from the geometry of one view's tracks. Distances are in person heights."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from memory_builder.tracks.footage.stream import CameraStream
from memory_builder.tracks.trajectory import Trajectory, concurrent_pairs
from memory_builder.tracks.triples.drafts import TripleDraft
from memory_builder.tracks.triples.kinematics import Kinematics, KinematicsParameters, TimeGrid
from memory_schema.geometry.boxes import centres, feet
from memory_schema.geometry.intervals import Interval

_PORTABLE = frozenset(
    "backpack, umbrella, handbag, suitcase, frisbee, sports ball, baseball bat, skateboard, "
    "tennis racket, bottle, wine glass, cup, knife, bowl, banana, apple, sandwich, orange, laptop, "
    "remote, cell phone, book, vase, scissors, teddy bear, chair, potted plant".split(", ")
)


@dataclass(frozen=True)
class RelationParameters:
    portable: frozenset[str] = _PORTABLE
    # Raising it joins separate visits to a zone.
    zone_lapse_s: float = 5.0
    # Raising it relates strangers who pass each other.
    near_distance: float = 0.8
    # Pairs that never come closer have no relation. Raising it finds followers in any crowd.
    max_distance: float = 4
    # Raising it misses those who walk together, follow or approach on a curve.
    same_direction_cosine: float = 0.8
    # The logarithm of the ratio of two companions' sizes. Raising it pairs the near with the far.
    max_log_size_ratio: float = 0.3
    # Raising them misses brief walks together, and brief following.
    min_together_s: float = 2.0
    min_following_s: float = 3.0
    # How far outside a person's box an object is held. Raising it gives objects to bystanders.
    reach: float = 0.15
    # How long an object must move with its holder. Raising it misses short lifts.
    min_carried_s: float = 0.5
    # How well each rule shows its predicate. Raising one lets more events rest on it.
    strengths: Mapping[str, float] = field(
        default_factory=lambda: {
            "near": 0.8, "walks_with": 0.8, "approaches": 0.7, "follows": 0.6,
            "holds": 0.7, "picks_up": 0.6, "puts_down": 0.6,
        }
    )  # fmt: skip


def zone_triples(
    stream: CameraStream,
    track: Trajectory,
    zones: Mapping[str, list[tuple[float, float]]],
    params: RelationParameters,
    kinematics: KinematicsParameters,
) -> Iterator[TripleDraft]:
    grid = TimeGrid.shared(stream, [track], kinematics)
    for name, corners in zones.items():
        polygon = np.array(corners, np.float32)
        polygon /= stream.size_px if polygon.max() > 1 else 1
        standing = feet(track.boxes_at(grid.times_s))
        inside = [cv2.pointPolygonTest(polygon, tuple(point), False) >= 0 for point in standing]
        for span in grid.intervals(np.array(inside), kinematics.step_s, params.zone_lapse_s):
            yield TripleDraft(track, "in_zone", name, span)


def pair_triples(
    stream: CameraStream,
    tracks: list[Trajectory],
    params: RelationParameters,
    kinematics: KinematicsParameters,
) -> Iterator[TripleDraft]:
    for pair in concurrent_pairs(tracks):
        if not any(track.moved or track.is_person for track in pair):
            continue
        grid = TimeGrid.shared(stream, pair, kinematics)
        if len(grid.times_s) * kinematics.step_s < kinematics.min_state_s:
            continue
        first, second = sorted(pair, key=lambda track: (not track.is_person, not track.moved))
        a, b = (Kinematics.of(t, grid.times_s, stream.aspect, kinematics) for t in (first, second))
        scale = np.maximum(a.size, b.size) if second.is_person else a.size
        apart = (b.feet - a.feet) / scale[:, None]
        distance = np.hypot(*apart.T)
        if distance.min() > params.max_distance:
            continue
        near, same_direction = distance < params.near_distance, _same_direction(a, b, params)
        forward = [("near", span) for span in grid.intervals(near)]
        yield from _drafts(first, second, forward, params)
        if first.moved:
            yield from _drafts(
                first, second, _towards(grid, a, apart, same_direction, params), params
            )
        if second.moved:
            backward = _towards(grid, b, -apart, same_direction, params)
            yield from _drafts(second, first, backward, params)
        if second.is_person:
            same_size = np.abs(np.log(a.size / b.size)) < params.max_log_size_ratio
            spans = grid.intervals(same_direction & near & same_size, params.min_together_s)
            yield from _drafts(first, second, [("walks_with", span) for span in spans], params)
        elif first.is_person and second.summary.label in params.portable:
            yield from _drafts(first, second, _handling(grid, a, second, b, params), params)


def _drafts(
    subject: Trajectory,
    target: Trajectory,
    found: Iterable[tuple[str, Interval]],
    params: RelationParameters,
) -> Iterator[TripleDraft]:
    for predicate, span in found:
        yield TripleDraft(subject, predicate, target, span, params.strengths[predicate])


def _same_direction(a: Kinematics, b: Kinematics, params: RelationParameters) -> np.ndarray:
    lengths = np.hypot(*a.velocity.T) * np.hypot(*b.velocity.T)
    aligned = (a.velocity * b.velocity).sum(axis=1) > params.same_direction_cosine * lengths
    return np.asarray(aligned & a.is_moving & b.is_moving)


def _towards(
    grid: TimeGrid,
    own: Kinematics,
    apart: np.ndarray,
    same_direction: np.ndarray,
    params: RelationParameters,
) -> Iterator[tuple[str, Interval]]:
    """Yield when one approaches or follows another, who is at `apart` from them."""
    distance, near = np.hypot(*apart.T), params.near_distance
    heading = own.velocity / np.maximum(np.hypot(*own.velocity.T), 1e-9)[:, None]
    ahead = (apart * heading).sum(axis=1)
    facing = own.is_moving & (ahead > params.same_direction_cosine * distance)
    for span in grid.intervals(facing & ~same_direction):
        during = distance[(grid.times_s >= span[0]) & (grid.times_s <= span[1])]
        if during[-1] < near and during[0] - during[-1] > near:
            yield "approaches", span
    behind = facing & same_direction & (distance > near) & (distance < params.max_distance)
    yield from (("follows", span) for span in grid.intervals(behind, params.min_following_s))


def _handling(
    grid: TimeGrid,
    body: Kinematics,
    thing: Trajectory,
    item: Kinematics,
    params: RelationParameters,
) -> Iterator[tuple[str, Interval]]:
    """An object is held while it moves within someone's reach. Passing in front of it is not."""
    times_s, step_s, slack_s = grid.times_s, grid.params.step_s, grid.params.min_state_s
    reach, middle = params.reach * body.size[:, None], centres(item.boxes)
    low, high = body.boxes[:, :2] - reach, body.boxes[:, 2:] + reach
    within = ((middle > low) & (middle < high)).all(axis=1)
    moving = np.hypot(*item.velocity.T) > grid.params.moving_speed * body.size
    carried = within & moving & thing.moved
    for start_s, end_s in grid.intervals(within):
        moving_s = times_s[carried & (times_s >= start_s) & (times_s < end_s)]
        if len(moving_s) * step_s < params.min_carried_s:
            continue
        first_s, last_s = float(moving_s[0]), float(moving_s[-1])
        # It lay there before they came, or lies there after they have gone.
        taken = thing.summary.from_s < start_s - slack_s
        left = thing.summary.to_s > end_s + slack_s
        if taken:
            yield "picks_up", (first_s, first_s + step_s)
        if left:
            yield "puts_down", (last_s, last_s + step_s)
        yield "holds", (first_s if taken else start_s, last_s + step_s if left else end_s)
