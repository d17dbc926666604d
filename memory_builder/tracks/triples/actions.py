"""Gaits, postures and falls, from the geometry of tracks and the embeddings of their crops."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from memory_builder.tracks.footage.stream import CameraStream
from memory_builder.tracks.trajectory import Trajectory
from memory_builder.tracks.triples.drafts import DetectedAction, TripleDraft
from memory_builder.tracks.triples.kinematics import Kinematics, KinematicsParameters, TimeGrid
from memory_schema.geometry.boxes import intersections, iou, sizes
from memory_schema.geometry.intervals import Interval
from ray_jobs.models.zero_shot import ZeroShotClassifier

_POSTURE = ZeroShotClassifier(
    {
        "lying": ["a person lying on the floor", "a person lying on a bed", "a person lying down"],
        "sitting": [f"a person sitting on {seat}" for seat in ("a chair", "a bed", "the floor")],
        "standing": [
            "a person standing",
            "a person walking",
            "a person standing, seen from behind",
        ],
        "bending": ["a person bending over", "a person crouching"],
        "": ["an empty room", "a bed", "a floor", "furniture"],
    }
)


@dataclass(frozen=True)
class GaitParameters:
    # In heights a second; walking is about 0.8. Raising it takes joggers for walkers.
    running_speed: float = 1.5
    # A box that reaches lower is cut off, so its speed is too high. Raising it gives false runs.
    max_running_bottom: float = 0.99
    # The strength of "walking" and "running". Raising it lets more events rest on them.
    strength: float = 0.8
    # Raising them leaves more still people without a posture.
    min_posture_probability: float = 0.5
    min_posture_iou: float = 0.5
    # How long after it is taken up a posture is embedded. Raising it dates changes too early.
    posture_delay_s: float = 1
    posture: ZeroShotClassifier = _POSTURE


@dataclass(frozen=True)
class FallParameters:
    """In a fall the head drops quickly and the person then lies. Lying down is slower."""

    # The drop, as a share of the height. Raising it misses falls toward the camera.
    min_drop: float = 0.25
    # Raising it takes lying down for a fall.
    max_drop_s: float = 1.5
    # The peak speed in heights a second, measured over these times. Raising it misses slow falls.
    min_speed: float = 0.4
    speed_window_s: Interval = (0.25, 0.75)
    # The box must shrink to this share. Raising it takes walking toward the camera for a fall.
    max_height_share: float = 0.8
    # Raising it misses falls in sparsely sampled footage.
    min_boxes: int = 3
    # How soon after the drop the person must lie. Raising it joins unrelated movements.
    lying_within_s: float = 4.0
    # A track that ends this soon after a fall was lost, and did not exit. Raising it loses exits.
    lost_within_s: float = 4.0


class Posture(NamedTuple):
    time_s: float
    box: np.ndarray
    name: str
    probability: float


class Postures:
    """The postures of all the crops that were embedded in one stream."""

    def __init__(self, stream: CameraStream, params: GaitParameters) -> None:
        found = (
            Posture(
                file.source.from_s + crop.at_s,
                np.array(crop.box_xyxy),
                *params.posture.best(file.space, crop.vector_f16),
            )
            for file in stream.files
            for crop in file.observed.crops
            if crop.kind == "posture"
        )
        self._postures = sorted(found, key=lambda posture: posture.time_s)
        self._times_s = [posture.time_s for posture in self._postures]

    def during(self, start_s: float, end_s: float) -> list[Posture]:
        first, last = np.searchsorted(self._times_s, [start_s, end_s])
        return self._postures[first:last]


def state_triples(
    stream: CameraStream,
    track: Trajectory,
    postures: Postures,
    params: GaitParameters,
    kinematics: KinematicsParameters,
) -> Iterator[TripleDraft]:
    """Yield when an object moves, and when a person walks, runs or holds a posture."""
    grid = TimeGrid.shared(stream, [track], kinematics)
    speed = Kinematics.of(track, grid.times_s, stream.aspect, kinematics).speed * track.moved
    moving = speed > kinematics.moving_speed
    if not track.is_person:
        yield from (TripleDraft(track, "is", "moving", span) for span in grid.intervals(moving))
        return
    whole = track.boxes_at(grid.times_s)[:, 3] < params.max_running_bottom
    running = (speed > params.running_speed) & whole
    for name, holds in (("running", running), ("walking", moving & ~running)):
        for span in grid.intervals(holds):
            yield TripleDraft(track, "is", name, span, params.strength)
    for start_s, end_s in grid.intervals(speed <= kinematics.moving_speed, lapse_s=0):
        own = [
            each
            for each in postures.during(start_s, end_s)
            if each.name
            and each.probability >= params.min_posture_probability
            and iou(each.box[None], track.boxes_at(np.array([each.time_s])))
            > params.min_posture_iou
        ]
        changes = [p for at, p in enumerate(own) if at == 0 or p.name != own[at - 1].name]
        taken_up_s = (max(p.time_s - params.posture_delay_s, start_s) for p in changes[1:])
        for posture, span in zip(changes, pairwise([start_s, *taken_up_s, end_s]), strict=False):
            yield TripleDraft(track, "is", posture.name, span, posture.probability)


def find_falls(
    stream: CameraStream, person: Trajectory, postures: Postures, params: FallParameters
) -> Iterator[DetectedAction]:
    times_s, boxes, within_s = person.times_s, person.boxes, params.lying_within_s
    done_s = -np.inf
    # After a quick drop it is enough that lying is the likeliest posture.
    for lying in postures.during(times_s[0], person.summary.to_s + within_s):
        if lying.name != "lying" or lying.time_s < done_s:
            continue
        first, last = np.searchsorted(times_s, [lying.time_s - within_s, lying.time_s])
        drop = _quick_drop(times_s[first:last], boxes[first:last], params)
        beside = drop and intersections(boxes[last - 1 : last], lying.box[None])[0, 0] > 0
        one_shot = drop and stream.is_watched(drop[0], lying.time_s)
        if drop and beside and one_shot and stream.in_hour(lying.time_s):
            done_s = lying.time_s + within_s
            yield DetectedAction("falling", [person], drop, lying.probability)


def _quick_drop(times_s: np.ndarray, boxes: np.ndarray, params: FallParameters) -> Interval | None:
    if len(times_s) < params.min_boxes:
        return None
    top, height = boxes[:, 1], sizes(boxes)[:, 1]
    lapse_s = times_s - times_s[:, None]
    dropped = (top - top[:, None]) / height[:, None]
    measurable = (lapse_s >= params.speed_window_s[0]) & (lapse_s <= params.speed_window_s[1])
    quick = measurable & (dropped > params.min_speed * lapse_s)
    # Someone who walks toward the camera also sinks in the picture, but grows as they do.
    shrinks = height < params.max_height_share * height[:, None]
    deep = dropped * ((lapse_s > 0) & (lapse_s <= params.max_drop_s) & shrinks)
    start, end = np.unravel_index(deep.argmax(), deep.shape)
    if deep.max() < params.min_drop or not quick[start:end].any():
        return None
    return float(times_s[start]), float(times_s[end])
