"""Timed triples from the geometry of one view's trails."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from memory_schema.boxes import centres, feet, sizes
from memory_schema.facts import Triple
from memory_schema.ids import content_id
from memory_schema.intervals import Interval, merge
from orchestration.stages.footage import Footage
from orchestration.stages.tracks import overlapping
from orchestration.stages.trails import Trail, interpolate

_STEP_S = 0.25
# A relation must last this long, and outlives a lapse this long, so dithering makes no new ones.
_HOLD_S = 1.0
_ZONE_LAPSE_S = 5.0
# Distances are in heights of the taller of the two, and speeds in own heights a second.
_NEAR = 0.8
_MOVING = 0.2


def relate(
    footage: Footage, trails: list[Trail], zones: Mapping[str, list[tuple[float, float]]]
) -> list[Triple]:
    width, height = footage.size_px
    square = np.array([width / height, 1] * 2)
    triples = []

    def add(spans: list[Interval], subject: Trail, predicate: str, target: Trail | str) -> None:
        other = target.stay if isinstance(target, Trail) else None
        for start_s, end_s in spans:
            fields = {"object": other.id} if other else {"value": target}
            triples.append(
                Triple(
                    id=content_id("triple", subject.stay.id, predicate, fields, start_s),
                    subject=subject.stay.id,
                    predicate=predicate,
                    confidence=round(subject.stay.score * (other.score if other else 1), 2),
                    to_s=round(end_s, 4),
                    **fields,
                    **footage.at(start_s),
                )
            )

    for trail in trails:
        times_s = _grid(footage, trail, trail)
        if not len(times_s):
            continue
        standing = feet(trail.boxes_at(times_s))
        for name, corners in zones.items():
            polygon = np.array(corners, np.float32)
            polygon /= (width, height) if polygon.max() > 1 else 1
            inside = [cv2.pointPolygonTest(polygon, tuple(point), False) >= 0 for point in standing]
            add(runs(times_s, np.array(inside), _ZONE_LAPSE_S), trail, "in_zone", name)
        if trail.moved:
            before, after = (
                interpolate(trail.times_s, trail.steady, times_s + by_s) * square
                for by_s in (-0.5, 0.5)
            )
            speed = np.hypot(*(centres(after) - centres(before)).T) / sizes(after).max(axis=1)
            add(runs(times_s, speed > _MOVING), trail, "is", "moving")

    for first, second in overlapping(trails):
        if first.moved or second.moved:
            times_s = _grid(footage, first, second)
            a, b = first.boxes_at(times_s) * square, second.boxes_at(times_s) * square
            scale = np.maximum(sizes(a)[:, 1], sizes(b)[:, 1])
            near = np.hypot(*(feet(a) - feet(b)).T) < _NEAR * scale
            subject, target = (first, second) if first.moved else (second, first)
            add(runs(times_s, near), subject, "near", target)
    return triples


def _grid(footage: Footage, first: Trail, second: Trail) -> np.ndarray:
    """Return even steps through the part of this hour in which both are present."""
    start_s = max(first.times_s[0], second.times_s[0], footage.scope.window[0])
    end_s = min(first.stay.to_s, second.stay.to_s, footage.scope.window[1])
    return np.arange(start_s, end_s if footage.pieces else start_s, _STEP_S)


def runs(times_s: np.ndarray, holds: np.ndarray, lapse_s: float = _HOLD_S) -> list[Interval]:
    def spans() -> Iterator[Interval]:
        edges = np.flatnonzero(np.diff(np.r_[0, holds.astype(int), 0]))
        for first, last in edges.reshape(-1, 2):
            yield float(times_s[first]), float(times_s[last - 1]) + _STEP_S

    return [(start, end) for start, end in merge(spans(), lapse_s) if end - start >= _HOLD_S]
