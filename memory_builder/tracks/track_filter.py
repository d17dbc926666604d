"""Stitch an hour's tracklets into tracks, and drop false positives."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from memory_builder.tracks.entry_exit import (
    EntryExitParameters,
    was_seen_to_enter,
    was_seen_to_exit,
)
from memory_builder.tracks.footage.stream import CameraStream
from memory_builder.tracks.stitching import StitchingParameters, stitch
from memory_builder.tracks.trajectory import (
    LabelVote,
    TrackSummary,
    Trajectory,
    TrajectoryParameters,
    concurrent_pairs,
)
from memory_schema.facts.ids import content_id
from memory_schema.geometry.boxes import sizes
from memory_schema.geometry.intervals import Interval
from memory_schema.record.observations import MIN_SMALL_PASS_SIZE
from memory_schema.text.english import with_article
from ray_jobs.models.zero_shot import ZeroShotClassifier


@dataclass(frozen=True)
class TrackFilterParameters:
    # The `track_score` setting: a detection with this score is sure.
    sure_score: float
    # A tracklet this far below it, with fewer sure frames than this, is not even used to fill a
    # gap. Raising the first lets clutter join tracks; raising the second breaks faint ones.
    weak_margin: float = 0.2
    min_weak_sure_frames: int = 2
    # A mean score that needs no support. Raising it drops more objects as duplicates or clutter.
    certain_score: float = 0.95
    # A track needs this many frames, and a tracklet of no more is doubtful. Raising it loses
    # brief visitors.
    min_frames: int = 3
    # A longer track may have fewer frames if no more were sampled. Raising it loses still objects.
    brief_s: float = 1
    # A doubtful tracklet is a duplicate if a better one covers this share. Raising it keeps more.
    duplicate_share: float = 0.4
    # The better has the higher `score * frames ** exponent`. Raising it favours length.
    length_exponent: float = 0.02
    # The share of the frames that could show a track in which the detector must be sure. Raising
    # it loses objects that are often missed.
    min_sure_share: float = 0.5
    # A missed frame is excused if a mover covers this share. Raising it loses occluded objects.
    occluded_share: float = 0.5
    # Or if the detector ran at small size, on a smaller object. Raising it excuses more clutter.
    min_small_pass_size: float = MIN_SMALL_PASS_SIZE
    # The embedder's probability that an object needs where the detector is certain, sure, and
    # unsure. Raising them loses objects; lowering them lets clutter in.
    min_probability_if_certain: float = 0.03
    min_probability_if_sure: float = 0.2
    min_probability_if_unsure: float = 0.5
    # What the detector most often mistakes for an object. The embedder chooses among them.
    clutter: tuple[str, ...] = (
        *("a person", "the legs of a person", "feet and shoes", "clothes", "a shadow", "a floor"),
        *("a wall", "a window", "a door", "a pillar", "grass", "a road", "a railing", "a sign"),
        *("a pole", "a blurry picture"),
    )
    # An unsure track needs more frames than this. Raising it loses brief, faint objects.
    min_unsure_frames: int = 6
    # How much of a path is handed to the next hour. Raising it enlarges the record.
    tail_s: float = 2.0


@dataclass(frozen=True)
class TrackParameters:
    filter: TrackFilterParameters
    stitching: StitchingParameters
    trajectory: TrajectoryParameters = field(default_factory=TrajectoryParameters)
    entry_exit: EntryExitParameters = field(default_factory=EntryExitParameters)


def find_tracks(
    stream: CameraStream, carried: list[TrackSummary], params: TrackParameters
) -> list[Trajectory]:
    """Return this hour's trajectories. Each summary says whether the track is accepted."""
    fresh = _without_duplicates(list(_tracklets(stream, params)), params.filter)
    resumed = [_resume(summary, params.trajectory) for summary in carried]
    tracks = stitch([*resumed, *fresh], stream.aspect, stream.cuts_s, params.stitching)
    ends_s = {summary.id: summary.to_s for summary in carried}
    moving = sorted((track for track in tracks if track.moved), key=lambda track: track.times_s[0])
    return [_assess(t, ends_s.get(t.summary.id), stream, moving, params) for t in tracks]


def _tracklets(stream: CameraStream, params: TrackParameters) -> Iterator[Trajectory]:
    limits = params.filter
    copied = {"colours_f16", "vector_f16", "reid_f16", "crop_quality", "stirred_frames"}
    for file in stream.files:
        source = file.source
        for tracklet in file.observed.tracklets:
            times_s = source.from_s + np.array(tracklet.times_s)
            if source.from_s + tracklet.until_s <= file.span[0]:
                continue
            # Of footage seen twice, keep the box that holds when the file's own time begins.
            first = max(int(np.searchsorted(times_s, file.span[0], "right")) - 1, 0)
            times_s = np.maximum(times_s[first:], file.span[0])
            scores, boxes = np.array(tracklet.scores[first:]), tracklet.boxes()[first:]
            sure = int((scores >= limits.sure_score).sum())
            weak = scores.mean() < limits.sure_score - limits.weak_margin
            if (weak and sure < limits.min_weak_sure_frames) or not stream.in_hour(times_s[0]):
                continue
            summary = TrackSummary(
                id=content_id("track", source.id, tracklet.times_s[0], tracklet.boxes_xyxy[0]),
                recording=source.id,
                media_s=round(times_s[0] - source.from_s, 4),
                from_s=round(times_s[0], 4),
                to_s=round(source.from_s + tracklet.until_s, 4),
                votes=[LabelVote(label=tracklet.label, weight=scores.sum())],
                frames=len(scores),
                sure_frames=sure,
                score=scores.mean(),
                space=file.space,
                reid_space=file.reid_space,
                **tracklet.model_dump(include=copied),
            )
            stabilised = boxes - np.tile(stream.pan_at(times_s), 2)
            yield Trajectory(summary, times_s, boxes, stabilised, params.trajectory)


def _resume(summary: TrackSummary, params: TrajectoryParameters) -> Trajectory:
    boxes = np.array(summary.tail_xyxy)
    return Trajectory(summary, np.array(summary.tail_times_s), boxes, boxes, params, carried=True)


def _covered(
    boxes: np.ndarray, times_s: np.ndarray, by: Trajectory, of_smaller: bool
) -> np.ndarray:
    """Return the share of each box that the other trajectory's box covers at that time."""
    other = by.boxes_at(times_s)
    corners = np.maximum(boxes[:, :2], other[:, :2]), np.minimum(boxes[:, 2:], other[:, 2:])
    area = sizes(boxes).prod(axis=1)
    area = np.minimum(area, sizes(other).prod(axis=1)) if of_smaller else area
    present = (times_s >= by.times_s[0]) & (times_s < by.summary.to_s)
    return present * (corners[1] - corners[0]).clip(0).prod(axis=1) / area


def _without_duplicates(
    tracklets: list[Trajectory], params: TrackFilterParameters
) -> list[Trajectory]:
    """Drop a doubtful tracklet that lies on a better one: a second box for part of one object."""

    def quality(tracklet: Trajectory) -> float:
        return tracklet.summary.score * tracklet.summary.frames**params.length_exponent

    shares = {id(tracklet): np.zeros(len(tracklet.times_s)) for tracklet in tracklets}
    for pair in concurrent_pairs(tracklets):
        weak, strong = sorted(pair, key=quality)
        score, frames = weak.summary.score, weak.summary.frames
        doubtful = score < params.certain_score or frames <= params.min_frames
        if doubtful and weak.is_person == strong.is_person:
            share = _covered(weak.boxes, weak.times_s, strong, of_smaller=True)
            np.maximum(shares[id(weak)], share, out=shares[id(weak)])
    return [each for each in tracklets if shares[id(each)].mean() < params.duplicate_share]


def _assess(
    track: Trajectory,
    carried_to_s: float | None,
    stream: CameraStream,
    moving: list[Trajectory],
    params: TrackParameters,
) -> Trajectory:
    """Bring the summary up to date: its tail, whether it is accepted, and its entry and exit."""
    # A tracklet may run past the end of the hour. The next hour needs all of that part.
    tail = track.times_s >= min(track.times_s[-1], stream.scope.window[1]) - params.filter.tail_s
    ending = {"tail_times_s": track.times_s[tail].tolist(), "tail_xyxy": track.boxes[tail].tolist()}
    summary = track.summary.model_copy(update=ending)
    if summary.to_s == carried_to_s:
        return replace(track, summary=summary)
    span = carried_to_s or summary.from_s, summary.to_s
    samples, hidden = _count_samples(track, span, stream, moving, params.filter)
    chances = summary.chances + samples - hidden
    entered = was_seen_to_enter(stream, track, params.entry_exit)
    update = {
        "chances": chances,
        "accepted": summary.accepted
        or _is_accepted(summary, chances, max(chances, samples), params.filter),
        "moved": track.moved,
        "entered": summary.entered if track.carried else entered,
        "exited": was_seen_to_exit(stream, track, entered and not track.carried, params.entry_exit),
    }
    return replace(track, summary=summary.model_copy(update=update))


def _count_samples(
    track: Trajectory,
    span: Interval,
    stream: CameraStream,
    moving: list[Trajectory],
    params: TrackFilterParameters,
) -> tuple[int, int]:
    """Return how many frames were sampled in the span, and how many could not show the track."""
    first, last = np.searchsorted(stream.sample_times_s, [span[0] - 1e-3, span[1] - 1e-3])
    times_s = stream.sample_times_s[first:last]
    missed = np.flatnonzero(~np.isin(times_s.round(3), track.times_s.round(3)))
    missed_s = times_s[missed]
    boxes = track.boxes_at(missed_s)
    pairs = zip((stream.samples[first + at][1] for at in missed), boxes, strict=True)
    hidden = ~np.array([s.could_show(box, params.min_small_pass_size) for s, box in pairs], bool)
    for other in moving if len(missed_s) else ():
        if other.times_s[0] > missed_s[-1]:
            break
        present = other is not track and other.summary.to_s > missed_s[0]
        if present and other.summary.frames > params.min_frames:
            hidden |= _covered(boxes, missed_s, other, of_smaller=False) > params.occluded_share
    return len(times_s), int(hidden.sum())


def _is_accepted(
    track: TrackSummary, chances: int, samples: int, params: TrackFilterParameters
) -> bool:
    # In a picture that hardly changes, an object is sampled once or twice however long it stays.
    brief = track.to_s - track.from_s < params.brief_s
    enough = params.min_frames if brief else min(params.min_frames, samples)
    needed = max(enough, params.min_sure_share * chances, 1)
    certain = track.score >= params.certain_score
    if track.frames < needed or track.label == "person" or not track.vector_f16:
        # An object that was never embedded has only the detector's score to go by.
        return track.sure_frames >= needed and (track.label == "person" or certain)
    classifier = ZeroShotClassifier({track.label: [with_article(track.label)], "": params.clutter})
    probability = classifier.chances(track.space, track.vector_f16)[track.label]
    if track.sure_frames < needed:
        long_enough = track.frames > params.min_unsure_frames
        return probability >= params.min_probability_if_unsure and long_enough
    return probability >= (
        params.min_probability_if_certain if certain else params.min_probability_if_sure
    )
