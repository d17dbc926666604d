"""Decide for each sampled frame whether the detector runs at full size, at small size, or not.

Between its passes, boxes are followed by optical flow.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memory_schema.geometry.boxes import intersections, sizes
from memory_schema.record.observations import (
    MIN_SMALL_PASS_SIZE,
    Detection,
    DetectorPass,
    Sample,
    StreamState,
)
from memory_schema.settings import PerceptionSettings
from ray_jobs.media.reader import SelectedFrame
from ray_jobs.models.detector import Detector


@dataclass(frozen=True)
class DetectionSchedulerParameters:
    """Sizes are shares of the picture's height or width."""

    # Frames detected at once. Raising it keeps more cores busy, but plans on older boxes.
    batch_frames: int = 16
    # A small pass has this share of the pixels. Raising it costs detector time.
    small_pixel_share: float = 0.25
    # It is trusted for things of this size. Raising it holds more boxes over from a full pass.
    min_small_pass_size: float = MIN_SMALL_PASS_SIZE
    # Small passes come this much more often than full ones, or this much less often while the
    # view is calm. Raising it costs time in the first case, and detections in the second.
    small_rate_factor: int = 2
    # Calm is fewer changed pixels than this share of the smallest person. Raising it detects less.
    calm_share: float = 0.25
    # Small passes suffice while every sure person is this large. Raising it costs full passes.
    large_size: float = 0.4
    # Less sure people are ignored for this. Raising it loses faint, distant ones.
    person_score: float = 0.8
    # Change within this share of a large thing's size is its own. Raising it misses neighbours.
    large_margin: float = 0.3
    # A full pass comes at least this often; in a new view, at intervals that double from the
    # first. Raising them finds small things later.
    first_full_wait_s: float = 0.25
    max_full_wait_s: float = 4.0
    # Motion after a rest this long may be brief, so every frame of its onset is detected. Raising
    # the rest misses quick passers-by; raising the onset costs detector time.
    rest_s: float = 5.0
    onset_s: float = 1.5
    # Frames come unevenly, so one this nearly due will do. Raising it costs detector time.
    early_s: float = 0.06


class DetectedFrame(NamedTuple):
    sample: Sample
    rgb: np.ndarray
    detections: list[Detection]


class DetectionScheduler:
    """With `dense`, every sampled frame gets a full pass."""

    def __init__(
        self,
        detector: Detector,
        settings: PerceptionSettings,
        parameters: DetectionSchedulerParameters,
        dense: bool,
        state: StreamState | None,
    ) -> None:
        self._detector, self._parameters = detector, parameters
        self._step_s = 0.0 if dense else 1 / settings.detector_fps
        # What the latest passes found, with what they could not have shown held over.
        self.known = state.detections if state else []
        self._last_full_s = self._last_pass_s = self._onset_start_s = -np.inf
        self._last_motion_s = -state.background.since_change_s if state else -np.inf
        self._full_wait_s = parameters.max_full_wait_s
        self._changed_since_pass = 0.0

    def detect(self, batch: list[SelectedFrame]) -> list[DetectedFrame]:
        """Passes are planned on what was known before the batch, so that they can run at once."""
        samples, known = [], self.known
        for frame in batch:
            known = [] if frame.sample.reason in ("first", "cut") else known
            samples.append(
                frame.sample.model_copy(update={"detector_pass": self._plan(frame, known)})
            )
        found: dict[int, list[Detection]] = {}
        for look, share in (("full", 1.0), ("small", self._parameters.small_pixel_share)):
            own = [
                at
                for at, s in enumerate(samples)
                if s.detector_pass == look and s.reason != "carried"
            ]
            found |= zip(
                own, self._detector.detect([batch[at].rgb for at in own], share), strict=True
            )
        detected = []
        for at, sample in enumerate(samples):
            detections = self.known if sample.reason == "carried" else found.get(at, [])
            detections = [each for each in detections if self._could_show(sample, each)]
            held_over = [each for each in self.known if not self._could_show(sample, each)]
            self.known = detections + held_over
            detected.append(DetectedFrame(sample, batch[at].rgb, detections))
        return detected

    def _could_show(self, sample: Sample, detection: Detection) -> bool:
        return sample.could_show(np.array(detection.box_xyxy), self._parameters.min_small_pass_size)

    def _plan(self, frame: SelectedFrame, known: list[Detection]) -> DetectorPass:
        parameters, time_s, reason = self._parameters, frame.sample.at_s, frame.sample.reason
        if reason == "carried":
            return "full"
        if reason == "motion":
            if time_s - self._last_motion_s > parameters.rest_s:
                self._onset_start_s = time_s
            self._last_motion_s = time_s
        step_s = 0.0 if time_s < self._onset_start_s + parameters.onset_s else self._step_s
        soon_s = time_s + parameters.early_s
        if reason in ("first", "cut"):
            self._full_wait_s = parameters.first_full_wait_s
        elif reason != "motion" or soon_s >= self._last_full_s + self._full_wait_s:
            self._full_wait_s = min(2 * self._full_wait_s, parameters.max_full_wait_s)
        elif self._step_s and self._is_all_large(frame.changed_xyxy, people := self._people(known)):
            self._changed_since_pass += frame.changed_share
            smallest = min(sizes(people).prod(axis=1), default=0)
            calm = self._changed_since_pass < parameters.calm_share * smallest
            step_s *= parameters.small_rate_factor ** (1 if calm else -1)
            if soon_s < self._last_pass_s + step_s:
                return "none"
            self._last_pass_s, self._changed_since_pass = time_s, 0.0
            return "small"
        elif soon_s < self._last_full_s + step_s:
            return "none"
        self._last_full_s, self._last_pass_s, self._changed_since_pass = time_s, time_s, 0.0
        return "full"

    def _people(self, known: list[Detection]) -> np.ndarray:
        score = self._parameters.person_score
        sure = [each.box_xyxy for each in known if each.label == "person" and each.score >= score]
        return np.array(sure).reshape(-1, 4)

    def _is_all_large(self, changed_xyxy: np.ndarray, people: np.ndarray) -> bool:
        """Say whether all that moves is large, or lies beside something that is."""
        size, margin = self._parameters.large_size, self._parameters.large_margin
        if (sizes(people).max(axis=1, initial=0) < size).any():
            return False
        large = np.vstack([people, changed_xyxy[sizes(changed_xyxy)[:, 1] >= size]])
        margins = margin * sizes(large).max(axis=1, keepdims=True, initial=0) * (-1, -1, 1, 1)
        return bool(len(large) and intersections(changed_xyxy, large + margins).any(axis=1).all())
