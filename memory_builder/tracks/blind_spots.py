"""Find movement and detections that no track explains. No question is answered "no" over one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from memory_builder.tracks.footage.stream import CameraStream, MoverPath
from memory_builder.tracks.trajectory import Trajectory
from memory_schema.facts import BlindSpot
from memory_schema.facts.ids import content_id
from memory_schema.geometry.boxes import intersections, sizes
from memory_schema.geometry.intervals import Interval, clip, merge
from ray_jobs.models.zero_shot import ZeroShotClassifier

# These move only with a rider, who must be tracked too.
_RIDDEN = ("bicycle", "motorcycle")
_CATEGORY = ZeroShotClassifier(
    {
        "person": ["a person", "a person seen from above"],
        "vehicle": ["a vehicle", "a car", "a truck", "a train", "a boat"],
        "animal": ["an animal", "a dog", "a cat", "a bird", "a horse"],
    }
)


@dataclass(frozen=True)
class BlindSpotParameters:
    # The `hidden_still_s` setting: how long a mover that was not seen to go may stay.
    max_stay_s: float
    # What each label is a kind of, by the built-in common sense.
    kinds: Mapping[str, frozenset[str]]
    # A track explains a blob if it covers this share. Raising it gives more blind spots.
    explained_share: float = 0.5
    # The track's box is first grown by this share. Raising it hides a dog beside its owner.
    box_margin: float = 0.25
    # How long someone is partly in view around their track. Raising it hides who follows them.
    slack_s: float = 1.0
    # Raising it leaves faint movers unrecorded.
    min_confidence: float = 0.05
    # A mover this likely is real, and may stay where it stops. Raising it shortens blind spots.
    real_probability: float = 0.5
    # A dropped track is explained if others cover this share of it. Raising it gives more spots.
    duplicate_share: float = 0.5
    # The detections at which a dropped track is as likely real as not. Raising it overlooks more.
    even_detections: int = 2
    # Raising it overlooks brief pans.
    min_pan_s: float = 1.0
    # Raising it makes a pan weigh more against a "no".
    pan_confidence: float = 0.5
    category: ZeroShotClassifier = _CATEGORY
    ridden: tuple[str, ...] = _RIDDEN


class _Spot(NamedTuple):
    cause: Any
    span: Interval
    confidence: float
    label: str = ""


def find_blind_spots(
    stream: CameraStream, tracks: list[Trajectory], params: BlindSpotParameters
) -> list[BlindSpot]:
    accepted = _TrackCover([track for track in tracks if track.summary.accepted], params)
    moving = _TrackCover([t for t in accepted.tracks if _moves_by_itself(t, params)], params)
    dropped = (track for track in tracks if not track.summary.accepted)
    spots = [
        *(spot for m in stream.movers for spot in _unexplained_motion(stream, m, moving, params)),
        *(spot for track in dropped for spot in _dropped_detections(track, accepted, params)),
        *_pans(stream, params),
    ]
    facts = (
        BlindSpot(
            id=content_id("blindspot", stream.scope, spot, where["recording"]),
            to_s=round(spot.span[1], 4),
            cause=spot.cause,
            label=spot.label,
            confidence=spot.confidence,
            **where,
        )
        for spot in spots
        if stream.files
        and stream.in_hour(spot.span[0])
        and spot.confidence >= params.min_confidence
        for where in [stream.position(spot.span[0])]
    )
    return list({fact.id: fact for fact in facts}.values())


def _moves_by_itself(track: Trajectory, params: BlindSpotParameters) -> bool:
    """A "suitcase" that crosses the view alone, or a "dog" that looks like a person, is neither."""
    if track.is_person:
        return True
    summary = track.summary
    kinds = params.kinds.get(summary.label, frozenset([summary.label]))
    if summary.label in params.ridden or not track.moved or not kinds & {"vehicle", "animal"}:
        return False
    return (
        not summary.vector_f16
        or params.category.best(summary.space, summary.vector_f16)[0] in kinds
    )


class _TrackCover:
    """The parts of the picture that some tracks account for."""

    def __init__(self, tracks: list[Trajectory], params: BlindSpotParameters) -> None:
        self.tracks, self._params = tracks, params
        spans = np.reshape([(track.times_s[0], track.summary.to_s) for track in tracks], (-1, 2))
        self._from_s, self._to_s = np.add(spans, (-params.slack_s, params.slack_s)).T

    def covers(self, times_s: np.ndarray, boxes: np.ndarray, label: str = "") -> np.ndarray:
        """Say for each box whether tracks, of this label if one is given, lie on it at its time."""
        shares = np.zeros(len(boxes))
        for at in np.flatnonzero((self._from_s <= times_s[-1]) & (self._to_s >= times_s[0])):
            if label in ("", self.tracks[at].summary.label):
                own = self.tracks[at].boxes_at(times_s)
                margins = self._params.box_margin * sizes(own).max(axis=1, keepdims=True)
                own = own + margins * (-1, -1, 1, 1)
                low, high = np.maximum(own, boxes)[:, :2], np.minimum(own, boxes)[:, 2:]
                present = (times_s >= self._from_s[at]) & (times_s <= self._to_s[at])
                shares += present * (high - low).clip(0).prod(axis=1) / sizes(boxes).prod(axis=1)
        return shares >= self._params.explained_share


def _unexplained_motion(
    stream: CameraStream, mover: MoverPath, tracks: _TrackCover, params: BlindSpotParameters
) -> Iterator[_Spot]:
    times_s, slack_s = mover.times_s, params.slack_s
    explained_s = times_s[tracks.covers(times_s, mover.boxes)]
    first, last = (np.searchsorted(explained_s, times_s + by_s) for by_s in (-slack_s, slack_s))
    for start, end in np.flatnonzero(np.diff(np.r_[0, first == last, 0])).reshape(-1, 2):
        confidence, end_s = mover.probability(start, end), times_s[end - 1]
        if end == len(times_s) and confidence >= params.real_probability and not mover.ends_at_edge:
            latest_s = min(end_s + params.max_stay_s, stream.end_s)
            end_s = _next_departure_s(stream, mover, latest_s, params.real_probability)
        yield _Spot("motion", (float(times_s[start]), float(end_s)), confidence)


def _next_departure_s(
    stream: CameraStream, stopped: MoverPath, latest_s: float, min_probability: float
) -> float:
    """Return when something next sets out from where a mover stopped."""
    starts_s = (
        mover.times_s[0]
        for mover in stream.movers_during(stopped.times_s[-1], latest_s)
        if mover.times_s[0] > stopped.times_s[-1]
        and mover.probability() >= min_probability
        and intersections(mover.boxes[:1], stopped.boxes[-1:]).any()
    )
    return float(next(starts_s, latest_s))


def _dropped_detections(
    track: Trajectory, accepted: _TrackCover, params: BlindSpotParameters
) -> Iterator[_Spot]:
    """The detector was sure of it now and then, but not often enough for a track."""
    summary, sure = track.summary, track.summary.sure_frames
    if not sure or track.carried:
        return
    if accepted.covers(track.times_s, track.boxes, summary.label).mean() < params.duplicate_share:
        # Clutter is detected again and again in one place, and only part of the time.
        steady = 1 if track.moved else min(sure / max(summary.chances, 1), 1)
        confidence = round(steady * sure**2 / (sure**2 + params.even_detections**2), 2)
        yield _Spot("detection", (summary.from_s, summary.to_s), confidence, summary.label)


def _pans(stream: CameraStream, params: BlindSpotParameters) -> Iterator[_Spot]:
    """While the camera moves, nothing can be told from the background."""
    moments = ((time_s, time_s) for time_s, sample in stream.samples if any(sample.shift_xy))
    for span in clip(merge(moments, params.slack_s), stream.scope.window):
        # Ripples and shake look like a pan from frame to frame, but the view stays the same.
        same_view = any(shot.start_s <= span[0] and span[1] <= shot.end_s for shot in stream.shots)
        if span[1] - span[0] >= params.min_pan_s and not same_view:
            yield _Spot("camera_motion", span, params.pan_confidence)
