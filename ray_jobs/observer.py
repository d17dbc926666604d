"""Turn one file's chosen frames into its observations."""

from collections import Counter
from statistics import median

import numpy as np

from memory_schema.observations import (
    Detection,
    Handover,
    Observed,
    Sample,
    SceneVector,
    Tracklet,
)
from memory_schema.settings import Perception
from memory_schema.vectors import pack, unit
from ray_jobs.media.reading import Chosen, Finished
from ray_jobs.models.detector import Detector
from ray_jobs.models.embedder import ImageEmbedder
from ray_jobs.tracklets import Growing, Linker

# A tracklet is embedded if it is this sure for this long; others are fragments or mistakes.
_WORTH_SCORE = 0.8
_WORTH_S = 0.3
# A cut earns a keyframe sooner than other change, but flashes must not earn one each.
_CUT_KEYFRAME_S = 0.7


class Observer:
    def __init__(
        self,
        settings: Perception,
        detector: Detector,
        embedder: ImageEmbedder,
        handover: Handover | None,
    ) -> None:
        self._settings, self._detector, self._embedder = settings, detector, embedder
        self._linker = Linker()
        self._detections: list[Detection] = handover.detections if handover else []
        self._keyframe_s = -handover.since_keyframe_s if handover else -np.inf
        self._carried = False
        self._changed = False
        self._samples: list[Sample] = []
        self._tracklets: list[Tracklet] = []
        self._scenes: list[SceneVector] = []

    def see(self, batch: list[Chosen]) -> None:
        found = iter(self._detector.detect([c.rgb for c in batch if c.sample.reason != "carried"]))
        ended, keyframes = [], []
        for sample, rgb in batch:
            if sample.reason == "carried":
                self._carried = True
            else:
                self._detections = next(found)
            ended += self._linker.step(sample, rgb, self._detections)
            self._samples.append(sample)
            if self._is_keyframe(sample):
                keyframes.append((sample.at_s, self._embedder.prepare(rgb, keep_shape=False)))
        vectors = self._embedder.embed([picture for _, picture in keyframes])
        for (at_s, _), vector in zip(keyframes, vectors, strict=True):
            self._scenes.append(SceneVector(at_s=at_s, vector_f16=pack(vector)))
        self._close(ended, at_end=False)

    def finish(self, recording: str, finished: Finished) -> Observed:
        reading, background = finished
        end_s = reading.pictured_s
        self._close(self._linker.finish(end_s), at_end=True)
        handover = background and Handover(
            background=background,
            detections=self._detections,
            since_keyframe_s=round(end_s - self._keyframe_s, 3),
        )
        return Observed(
            recording=recording,
            reading=reading,
            samples=self._samples,
            tracklets=sorted(self._tracklets, key=lambda t: (t.times_s[0], t.boxes_xyxy[0])),
            scenes=self._scenes,
            handover=handover,
        )

    def _is_keyframe(self, sample: Sample) -> bool:
        self._changed |= sample.reason in ("first", "cut", "motion")
        wait_s = _CUT_KEYFRAME_S if sample.reason == "cut" else self._settings.keyframe_every_s
        if sample.reason != "first" and not (
            self._changed and sample.at_s - self._keyframe_s >= wait_s
        ):
            return False
        self._keyframe_s, self._changed = sample.at_s, False
        return True

    def _is_worth_embedding(self, tracklet: Growing, at_end: bool) -> bool:
        lasted_s = (tracklet.until_s or 0) - tracklet.times_s[0]
        if median(d.score for d in tracklet.detections) < _WORTH_SCORE:
            return False
        if self._carried and tracklet.times_s[0] == self._samples[0].at_s:
            # It was embedded in the previous file. A person may show a better side in this one.
            return tracklet.is_person and len(tracklet.times_s) > 2
        return at_end or lasted_s >= _WORTH_S

    def _close(self, ended: list[Growing], at_end: bool) -> None:
        worth = {
            at: self._embedder.prepare(tracklet.crop, keep_shape=True)
            for at, tracklet in enumerate(ended)
            if tracklet.crop is not None and self._is_worth_embedding(tracklet, at_end)
        }
        vectors = dict(zip(worth, self._embedder.embed(list(worth.values())), strict=True))
        for at, tracklet in enumerate(ended):
            votes: Counter[str] = Counter()
            for detection in tracklet.detections:
                votes[detection.label] += round(100 * detection.score)
            self._tracklets.append(
                Tracklet(
                    label=votes.most_common(1)[0][0],
                    times_s=tracklet.times_s,
                    boxes_xyxy=[list(d.box_xyxy) for d in tracklet.detections],
                    scores=[d.score for d in tracklet.detections],
                    until_s=tracklet.until_s or tracklet.times_s[-1],
                    colours_f16=pack(unit(np.asarray(tracklet.colours))),
                    vector_f16=pack(vectors[at]) if at in vectors else b"",
                    crop_quality=round(tracklet.crop_quality, 4) if at in vectors else 0.0,
                )
            )
