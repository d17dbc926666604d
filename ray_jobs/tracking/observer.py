"""Turn one file's sampled frames and audio into its observations."""

from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from memory_schema.record.observations import (
    CropEmbedding,
    Observations,
    Sample,
    SceneEmbedding,
    StreamState,
    TextCue,
    Tracklet,
)
from ray_jobs.media.decoders.audio import RATE_HZ, AudioChunk
from ray_jobs.media.reader import ReadResult, SelectedFrame
from ray_jobs.models.worker_models import WorkerModels
from ray_jobs.tracking.action_sampler import ActionSampler, ActionSamplerParameters
from ray_jobs.tracking.crops import crop
from ray_jobs.tracking.detection_scheduler import (
    DetectedFrame,
    DetectionScheduler,
    DetectionSchedulerParameters,
)
from ray_jobs.tracking.keyframes import KeyframeParameters, KeyframeSelector
from ray_jobs.tracking.posture_sampler import PostureSampler, PostureSamplerParameters
from ray_jobs.tracking.tracklet_embedder import TrackletEmbedder, TrackletEmbedderParameters
from ray_jobs.tracking.tracklets import ActiveTracklet, TrackletLinker, TrackletLinkerParameters


@dataclass(frozen=True)
class ObserverParameters:
    scheduler: DetectionSchedulerParameters = field(default_factory=DetectionSchedulerParameters)
    linker: TrackletLinkerParameters = field(default_factory=TrackletLinkerParameters)
    embedder: TrackletEmbedderParameters = field(default_factory=TrackletEmbedderParameters)
    keyframes: KeyframeParameters = field(default_factory=KeyframeParameters)
    postures: PostureSamplerParameters = field(default_factory=PostureSamplerParameters)
    actions: ActionSamplerParameters = field(default_factory=ActionSamplerParameters)
    # The regions of a view, as columns and rows. Raising them costs an embedding for each.
    region_grid: tuple[int, int] = (3, 3)
    # A view must stay fixed this long to get regions. Raising it leaves short files without.
    regions_after_s: float = 8.0


class FileObserver:
    def __init__(
        self,
        models: WorkerModels,
        parameters: ObserverParameters,
        detector_thread: Executor,
        state: StreamState | None,
        dense: bool,
        regions: bool,
    ) -> None:
        self._models, self._parameters, self._wants_regions = models, parameters, regions
        settings, scheduler = models.settings, parameters.scheduler
        self._scheduler = DetectionScheduler(models.detector, settings, scheduler, dense, state)
        self._linker = TrackletLinker(parameters.linker, scheduler.min_small_pass_size, dense)
        inherited = state.detections if state else []
        self._tracklet_embedder = TrackletEmbedder(models, parameters.embedder, inherited)
        since_keyframe_s = state.since_keyframe_s if state else np.inf
        self._keyframes = KeyframeSelector(settings, parameters.keyframes, since_keyframe_s)
        self._postures = PostureSampler(parameters.postures)
        self._actions = ActionSampler(models, parameters.actions)
        self._detector_thread = detector_thread
        self._batch: list[SelectedFrame] = []
        self._detecting: Future[list[DetectedFrame]] | None = None
        self._last: DetectedFrame | None = None
        # The first frame of a stream, until its regions are embedded or the view moves.
        self._region_frame: DetectedFrame | None = None
        self._untranscribed = np.zeros(0, np.float32)
        self._samples: list[Sample] = []
        self._tracklets: list[Tracklet] = []
        self._scenes: list[SceneEmbedding] = []
        self._crops: list[CropEmbedding] = []
        self._speech: list[TextCue] = []

    def add_frame(self, frame: SelectedFrame) -> bool:
        """Say whether the frame completed a batch."""
        self._batch.append(frame)
        if is_full := len(self._batch) == self._parameters.scheduler.batch_frames:
            self._submit_batch()
        return is_full

    def add_audio(self, chunk: AudioChunk) -> None:
        samples = np.concatenate([self._untranscribed, chunk.samples])
        start_s = chunk.start_s - len(self._untranscribed) / RATE_HZ
        cues, unfinished = self._models.speech.transcribe(samples, start_s, chunk.more)
        self._speech += cues
        self._untranscribed = samples[len(samples) - unfinished :]

    def finish(self, recording: str, result: ReadResult) -> Observations:
        if self._batch:
            self._submit_batch()
        if self._detecting:
            self._process(self._detecting.result())
        end_s = result.summary.pictured_s
        self._actions.finish_clip()
        if self._last:
            self._embed_postures(self._last, is_last=True)
        self._embed_regions(end_s)
        self._close(self._linker.finish(end_s), at_end=True)
        state = result.sampler_state and StreamState(
            background=result.sampler_state,
            detections=self._scheduler.known,
            since_keyframe_s=round(end_s - self._keyframes.last_s, 3),
        )
        return Observations(
            recording=recording,
            reading=result.summary,
            samples=self._samples,
            tracklets=sorted(self._tracklets, key=lambda t: (t.times_s[0], t.boxes_xyxy[0])),
            scenes=self._scenes,
            crops=self._crops,
            clips=self._actions.clips,
            speech=self._speech,
            end_state=state,
            movers=result.movers,
            views=result.views,
        )

    def _submit_batch(self) -> None:
        """Start the detector on this batch, and meanwhile process the one before."""
        earlier = self._detecting
        self._detecting = self._detector_thread.submit(self._scheduler.detect, self._batch)
        self._batch = []
        if earlier:
            self._process(earlier.result())

    def _process(self, batch: list[DetectedFrame]) -> None:
        ended = []
        for frame in batch:
            sample, rgb, detections = self._last = frame
            ended += self._linker.update(sample, rgb, detections)
            self._samples.append(sample)
            self._actions.update(sample, rgb, self._linker.people())
            self._embed_postures(frame, is_last=False)
            if sample.reason == "first":
                self._region_frame = frame if self._wants_regions else None
            elif sample.reason == "cut" or any(sample.shift_xy):
                self._region_frame = None
            self._embed_regions(sample.at_s)
            if self._keyframes.update(sample, rgb):
                self._embed_keyframe(frame)
        self._close(ended, at_end=False)

    def _close(self, ended: list[ActiveTracklet], at_end: bool) -> None:
        if ended:
            first = self._samples[0]
            is_carried = first.reason == "carried"
            self._tracklets += self._tracklet_embedder.close(ended, first.at_s, is_carried, at_end)

    def _embed_keyframe(self, frame: DetectedFrame) -> None:
        models = self._models
        lines = models.text_reader().read(frame.rgb) if models.settings.read_text else []
        (vector,) = models.embed([frame.rgb], keep_shape=False)
        self._scenes.append(SceneEmbedding(at_s=frame.sample.at_s, vector_f16=vector, lines=lines))

    def _embed_postures(self, frame: DetectedFrame, is_last: bool) -> None:
        boxes = self._postures.update(frame.sample.at_s, frame.rgb, self._linker.people(), is_last)
        self._embed_crops(frame, boxes, "posture", self._parameters.postures.crop_margin_xy)

    def _embed_regions(self, now_s: float) -> None:
        frame, grid = self._region_frame, self._parameters.region_grid
        if frame and now_s - frame.sample.at_s >= self._parameters.regions_after_s:
            cells = np.indices(grid).reshape(2, -1).T
            self._embed_crops(frame, list(np.c_[cells, cells + 1] / (grid * 2)), "region", (0, 0))
            self._region_frame = None

    def _embed_crops(
        self,
        frame: DetectedFrame,
        boxes: list[np.ndarray],
        kind: Literal["posture", "region"],
        margin_xy: tuple[float, float],
    ) -> None:
        crops = [crop(frame.rgb, box, margin_xy) for box in boxes]
        vectors = self._models.embed(crops, keep_shape=kind == "posture")
        self._crops += [
            CropEmbedding(
                at_s=frame.sample.at_s, kind=kind, box_xyxy=box.round(4).tolist(), vector_f16=vector
            )
            for box, vector in zip(boxes, vectors, strict=True)
        ]
