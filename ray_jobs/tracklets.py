"""Link detections from frame to frame, cautiously.

A link made here is never undone, while a missing one is made later with the whole file in view.
So a tracklet ends wherever it is unclear which thing is which.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from memory_schema.boxes import centres, intersections, iou, sizes
from memory_schema.observations import Detection, Sample
from memory_schema.vectors import unit
from ray_jobs import colours

# A tracklet that is missed for longer has ended.
_PATIENCE_S = 0.4
# Bounds what is held in memory, and keeps each tracklet within reach of the hour it starts in.
_LONGEST_S = 60.0
_MIN_AFFINITY = 0.25
_RIVAL_MARGIN = 0.1
# A box has stirred if this share of its pixels changed by this many grey levels.
_STIR_SHARE = 0.03
_STIR_CONTRAST = 30


@dataclass
class Growing:
    is_person: bool
    times_s: list[float] = field(default_factory=list)
    detections: list[Detection] = field(default_factory=list)
    box: np.ndarray = field(default_factory=lambda: np.zeros(4))
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    colours: np.ndarray | float = 0.0
    until_s: float | None = None
    crop: np.ndarray | None = None
    crop_quality: float = 0.0
    stirred_frames: int = 0
    # Kept for `watching`: the box at its last posture check, and when its head last dropped.
    glanced: np.ndarray | None = None
    dropped_s: float = -np.inf

    def predicted(self, time_s: float) -> np.ndarray:
        # After a long wait between samples nothing has moved, or the wait would have been short.
        waited_s = time_s - self.times_s[-1]
        return self.box + np.tile(self.velocity, 2) * (waited_s if waited_s < 0.75 else 0)

    def extend(self, time_s: float, detection: Detection) -> None:
        box = np.array(detection.box_xyxy)
        if self.times_s:
            seen = (centres(box) - centres(self.box)) / (time_s - self.times_s[-1])
            self.velocity += (seen - self.velocity) * max(1 / len(self.times_s), 0.3)
        self.box, self.until_s = box, None
        self.times_s.append(time_s)
        self.detections.append(detection)


def _grown(boxes: np.ndarray, share: float) -> np.ndarray:
    return boxes + np.hstack([-sizes(boxes), sizes(boxes)]) * share


class Linker:
    def __init__(self) -> None:
        self._live: list[Growing] = []
        self._before: np.ndarray | None = None

    def people(self) -> list[Growing]:
        return [tracklet for tracklet in self._live if tracklet.is_person]

    def step(self, sample: Sample, rgb: np.ndarray, detections: list[Detection]) -> list[Growing]:
        """Take the next sampled frame, and return the tracklets that it ends."""
        time_s = sample.at_s
        for tracklet in self._live:
            tracklet.until_s = tracklet.until_s or time_s
            tracklet.box = tracklet.box + np.tile(sample.shift_xy, 2)
        ended = [t for t in self._live if sample.reason == "cut" or self._is_over(t, time_s)]
        self._drop(ended)

        boxes = np.array([d.box_xyxy for d in detections]).reshape(-1, 4)
        looks = [colours.describe(rgb, box) for box in boxes]
        matches, confused = self._match(time_s, detections, boxes, looks)
        self._drop(confused)
        people = np.array([d.label == "person" for d in detections], bool)
        hidden = intersections(boxes, boxes) / sizes(boxes).prod(-1)[:, None]
        np.fill_diagonal(hidden, 0)
        for at, detection in enumerate(detections):
            if at not in matches:
                matches[at] = Growing(is_person=bool(people[at]))
                self._live.append(matches[at])
            tracklet = matches[at]
            tracklet.extend(time_s, detection)
            clear = max(1 - 2 * hidden[at, people].max(initial=0), 0.05)
            tracklet.colours = tracklet.colours + looks[at] * clear
            self._keep_best_crop(tracklet, rgb, detection.score**4 * clear)
            if tracklet.is_person and clear > 0.9 and self._stirs(rgb, tracklet.box):
                tracklet.stirred_frames += 1
        self._before = rgb
        return ended + confused

    def finish(self, end_s: float) -> list[Growing]:
        ended, self._live = self._live, []
        for tracklet in ended:
            tracklet.until_s = tracklet.until_s or end_s
        return ended

    def _stirs(self, rgb: np.ndarray, box: np.ndarray) -> bool:
        if self._before is None or self._before.shape != rgb.shape:
            return False
        before, after = (
            colours.crop(each, box, (0, 0))[::2, ::2, 1] for each in (self._before, rgb)
        )
        return bool((np.abs(before.astype(np.int16) - after) > _STIR_CONTRAST).mean() > _STIR_SHARE)

    def _is_over(self, tracklet: Growing, time_s: float) -> bool:
        missed_s = time_s - (tracklet.until_s or time_s)
        return missed_s > _PATIENCE_S or time_s - tracklet.times_s[0] > _LONGEST_S

    def _drop(self, tracklets: list[Growing]) -> None:
        gone = set(map(id, tracklets))
        self._live = [tracklet for tracklet in self._live if id(tracklet) not in gone]

    def _match(
        self, time_s: float, detections: list[Detection], boxes: np.ndarray, looks: list[np.ndarray]
    ) -> tuple[dict[int, Growing], list[Growing]]:
        if not self._live or not detections:
            return {}, []
        predicted = np.array([t.predicted(time_s) for t in self._live])
        alike = unit(np.array([t.colours for t in self._live])) @ np.array(looks).T
        affinity = iou(_grown(predicted, 0.15), _grown(boxes, 0.15)) * alike
        people = [[t.is_person] for t in self._live], [d.label == "person" for d in detections]
        affinity *= np.equal(*people)
        rows, columns = linear_sum_assignment(affinity * (affinity >= _MIN_AFFINITY), maximize=True)
        pairs = [
            (r, c) for r, c in zip(rows, columns, strict=True) if affinity[r, c] >= _MIN_AFFINITY
        ]
        # A rival is another tracklet, itself left without a box, that fits this one nearly as well.
        unmatched = np.array([len(t.times_s) >= 3 for t in self._live])
        unmatched[[row for row, _ in pairs]] = False
        matches, confused = {}, []
        for row, column in pairs:
            rival = affinity[unmatched, column].max(initial=0)
            if rival > max(affinity[row, column] - _RIVAL_MARGIN, _MIN_AFFINITY):
                confused.append(self._live[row])
            else:
                matches[column] = self._live[row]
        return matches, confused

    def _keep_best_crop(self, tracklet: Growing, rgb: np.ndarray, clarity: float) -> None:
        cut_off = (tracklet.box[[0, 2]] - (0.01, 0.99)) * (1, -1) < 0
        quality = (
            clarity * float(np.sqrt(sizes(tracklet.box).prod())) * (0.5 if any(cut_off) else 1)
        )
        if quality > tracklet.crop_quality:
            tracklet.crop = colours.crop(rgb, tracklet.box, (0.08, 0.04)).copy()
            tracklet.crop_quality = quality
