"""Turn ended tracklets into stored ones, embedding the best crop of those that are worth it."""

from collections import Counter, deque
from dataclasses import dataclass
from statistics import median

import numpy as np

from memory_schema.geometry.boxes import iou
from memory_schema.geometry.vectors import pack, unit
from memory_schema.record.observations import Detection, Tracklet
from ray_jobs.models.worker_models import WorkerModels
from ray_jobs.tracking.tracklets import ActiveTracklet


@dataclass(frozen=True)
class TrackletEmbedderParameters:
    # A tracklet is embedded if it is this sure for this long or, with fewer than `min_frames`
    # detections, for the longer time. Raising them leaves faint or brief things unsearchable.
    min_score: float = 0.8
    min_duration_s: float = 0.3
    min_frames: int = 3
    min_sparse_duration_s: float = 1.2
    # An object with the place, label and colours of an embedded one takes its vector. Raising them
    # costs embedder time.
    same_place_iou: float = 0.7
    same_colour_similarity: float = 0.9
    # How many objects are remembered for that. Raising it costs a comparison for each.
    remembered_objects: int = 32


class TrackletEmbedder:
    """`inherited` are the detections that the previous file of the stream ended with."""

    def __init__(
        self,
        models: WorkerModels,
        parameters: TrackletEmbedderParameters,
        inherited: list[Detection],
    ) -> None:
        self._models, self._parameters, self._inherited = models, parameters, inherited
        self._objects: deque[tuple[ActiveTracklet, bytes]] = deque(
            maxlen=parameters.remembered_objects
        )

    def close(
        self, ended: list[ActiveTracklet], first_s: float, is_carried: bool, at_end: bool
    ) -> list[Tracklet]:
        """The file's first frame is at `first_s`; if `is_carried`, it equals the previous one."""
        crops = {
            at: tracklet.crop
            for at, tracklet in enumerate(ended)
            if tracklet.crop is not None and self._is_worth(tracklet, first_s, is_carried, at_end)
        }
        vectors = {at: known for at in crops if (known := self._known_vector(ended[at]))}
        new = {at: crop for at, crop in crops.items() if at not in vectors}
        embedded = self._models.embed(list(new.values()), keep_shape=True)
        vectors |= zip(new, embedded, strict=True)
        self._objects.extend((ended[at], vectors[at]) for at in new if not ended[at].is_person)
        reid_vectors: dict[int, bytes] = {}
        if reid := self._models.reid:
            people = {at: crop for at, crop in crops.items() if ended[at].is_person}
            reid_vectors |= zip(people, map(pack, reid.embed(list(people.values()))), strict=True)
        return [
            _stored(tracklet, vectors.get(at, b""), reid_vectors.get(at, b""))
            for at, tracklet in enumerate(ended)
        ]

    def _is_worth(
        self, tracklet: ActiveTracklet, first_s: float, is_carried: bool, at_end: bool
    ) -> bool:
        parameters = self._parameters
        if median(d.score for d in tracklet.detections) < parameters.min_score:
            return False
        is_sparse = len(tracklet.times_s) < parameters.min_frames
        if tracklet.times_s[0] == first_s:
            if is_carried:
                # It was embedded in the previous file. A person may show a better side in this one.
                return tracklet.is_person and not is_sparse
            if self._has_stayed(tracklet):
                return False
        needed_s = parameters.min_sparse_duration_s if is_sparse else parameters.min_duration_s
        return at_end or (tracklet.until_s or 0) - tracklet.times_s[0] >= needed_s

    def _has_stayed(self, tracklet: ActiveTracklet) -> bool:
        """Say whether it is an object that stands where the previous file left it."""
        label, score = tracklet.detections[0].label, self._parameters.min_score
        left = [d.box_xyxy for d in self._inherited if d.label == label and d.score >= score]
        fits = iou(_end_boxes(tracklet), np.array(left).reshape(-1, 4)).min(axis=0)
        return not tracklet.is_person and bool((fits >= self._parameters.same_place_iou).any())

    def _known_vector(self, tracklet: ActiveTracklet) -> bytes:
        parameters, ends = self._parameters, _end_boxes(tracklet)
        colours = unit(np.asarray(tracklet.colours))
        for known, vector in self._objects:
            if (
                known.detections[-1].label == tracklet.detections[-1].label
                and unit(np.asarray(known.colours)) @ colours >= parameters.same_colour_similarity
                and iou(ends, known.box[None]).min() >= parameters.same_place_iou
            ):
                return vector
        return b""


def _end_boxes(tracklet: ActiveTracklet) -> np.ndarray:
    return np.array([tracklet.detections[at].box_xyxy for at in (0, -1)])


def _stored(tracklet: ActiveTracklet, vector_f16: bytes, reid_f16: bytes) -> Tracklet:
    votes: Counter[str] = Counter()
    for detection in tracklet.detections:
        votes[detection.label] += round(100 * detection.score)
    return Tracklet(
        label=votes.most_common(1)[0][0],
        times_s=tracklet.times_s,
        boxes_xyxy=[list(d.box_xyxy) for d in tracklet.detections],
        scores=[d.score for d in tracklet.detections],
        until_s=tracklet.until_s or tracklet.times_s[-1],
        stirred_frames=tracklet.stirred_frames,
        colours_f16=pack(unit(np.asarray(tracklet.colours))),
        vector_f16=vector_f16,
        reid_f16=reid_f16,
        crop_quality=round(tracklet.crop_quality, 4) if vector_f16 else 0.0,
    )
