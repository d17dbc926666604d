"""The worker: loads the models once, then runs extraction jobs. It does not depend on Ray."""

from collections.abc import Generator, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor

import cv2

from memory_schema.filesystem.archive_files import stat_file
from ray_jobs.execution.jobs import (
    ExtractionJob,
    ExtractionProgress,
    ExtractionResult,
    ExtractionUpdate,
    FailedRecording,
)
from ray_jobs.execution.parameters import ExtractionParameters
from ray_jobs.failures import as_failure, general_fault
from ray_jobs.media.decoder_process import DecoderProcess
from ray_jobs.media.decoders.audio import AudioChunk
from ray_jobs.media.reader import ReadResult, SelectedFrame, read_media
from ray_jobs.models.backends.devices import choose_device
from ray_jobs.models.backends.lazy_loader import CANNOT_LOAD
from ray_jobs.models.worker_models import WorkerModels
from ray_jobs.tracking.observer import FileObserver


class Extractor:
    """Several threads may extract at once. Each has its own decoder; they share the models."""

    def __init__(
        self, parameters: ExtractionParameters, device: str, threads: int, deadline_s: float
    ) -> None:
        self._parameters, self._deadline_s = parameters, deadline_s
        with general_fault(CANNOT_LOAD):
            self._models = WorkerModels(
                parameters.settings, parameters.models, choose_device(device), threads
            )
        self._idle_decoders: list[DecoderProcess] = []
        # The cores are busy already, and OpenCV's idle threads would spin.
        cv2.setNumThreads(1)

    def ready(self) -> None:
        """Returns once the models are loaded, which tells a scheduler that this worker is up."""

    def check_models(self) -> None:
        self._models.check()

    def extract(self, job: ExtractionJob) -> Generator[ExtractionUpdate]:
        try:
            decoder = self._idle_decoders.pop()
        except IndexError:
            decoder = DecoderProcess(self._deadline_s)
        try:
            with ThreadPoolExecutor(1) as detector_thread:
                yield from self._extract(job, decoder, detector_thread)
        finally:
            self._idle_decoders.append(decoder)

    def _extract(
        self, job: ExtractionJob, decoder: DecoderProcess, detector_thread: Executor
    ) -> Iterator[ExtractionUpdate]:
        parameters, piece, state = self._parameters, job.piece, job.state
        result = ExtractionResult([], [], self._models.detector.labels, piece)
        for recording, entry in job.files:
            observer = FileObserver(
                self._models, parameters.observer, detector_thread, state, job.dense, job.regions
            )
            background = state.background if state else None
            items = decoder.stream(
                read_media, entry.path, parameters.settings, parameters.reader, background, piece
            )
            observed = error = None
            try:
                for item in items:
                    if isinstance(item, SelectedFrame):
                        if observer.add_frame(item):
                            yield ExtractionProgress(recording, item.sample.at_s, piece)
                    elif isinstance(item, AudioChunk):
                        observer.add_audio(item)
                    elif isinstance(item, ReadResult):
                        observed = observer.finish(recording, item)
                    else:
                        yield ExtractionProgress(recording, item, piece)
            except Exception as raised:
                observed, error = None, as_failure("observing it", raised)
                if error is not raised:
                    self.check_models()
            finally:
                # Else the decoder would go on with this file.
                items.close()
            if (now := stat_file(entry.path)) and now != entry:
                observed = error = None
            state = observed.end_state if observed else None
            if observed:
                result.observed.append(observed)
            else:
                result.failed.append(FailedRecording(recording, error))
            yield ExtractionProgress(recording, float("inf"), piece)
        # Only the last file's state is ever needed again.
        result.observed[:-1] = [
            o.model_copy(update={"end_state": None}) for o in result.observed[:-1]
        ]
        yield result

    def close(self) -> None:
        for decoder in self._idle_decoders:
            decoder.close()
