"""Estimate the time and disk that indexing will take, from a trial of decoding and sampling."""

from contextlib import closing, suppress

import numpy as np

from memory_schema.ledger.recordings import SourceFile
from memory_schema.settings import PerceptionSettings, Settings
from ray_jobs.execution.engines import cores
from ray_jobs.execution.parameters import ExtractionParameters
from ray_jobs.failures import Unreadable
from ray_jobs.media.decoder_process import DecoderProcess
from ray_jobs.media.reader import ReadCost, trial_read

_TRIAL_FILES = 24
_TRIAL_S = 240

# Measured on a Zen 5 core. `benchmarks.speed` compares the estimate with a real run.
_START_S = 9.0
_MODEL_CORE_S_PER_FRAME = 0.05
_WITHOUT_VNNI = 4.0
_FIRST_VERSION_BYTES = 7_500_000
_BYTES_PER_FRAME = 2000
_CAPTIONER_START_S, _CAPTION_S = 10.0, 1.3
_BYTES_PER_FILE = 4000


def estimate(
    settings: Settings, sources: list[SourceFile], is_first_version: bool
) -> tuple[float, float]:
    """Return (seconds, bytes), with the models already compiled."""
    if not sources:
        return 0.0, 0.0
    lengths_s = np.array([max(source.duration_s, 1e-3) for source in sources])
    # Evenly through the footage, so that a long file is as likely to be tried as it is long.
    marks_s = (np.arange(_TRIAL_FILES) + 0.5) / _TRIAL_FILES * lengths_s.sum()
    chosen, weights = np.unique(np.searchsorted(lengths_s.cumsum(), marks_s), return_counts=True)
    rates = []
    parameters = ExtractionParameters.of(settings)
    with closing(DecoderProcess(settings.decode_deadline_s)) as decoder:
        for at, weight in zip(chosen, weights, strict=True):
            with suppress(Unreadable):
                limit_s = _TRIAL_S / len(chosen)
                tried: ReadCost = decoder.last(
                    trial_read, sources[at].path, parameters.settings, parameters.reader, limit_s
                )
                rates += [(tried.core_s / tried.footage_s, tried.frames / tried.footage_s)] * weight
    decode_s, frames = np.mean(rates or [(0, 0)], axis=0) * lengths_s.sum()

    frames += lengths_s.sum() / settings.idle_every_s

    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    per_frame_s = _MODEL_CORE_S_PER_FRAME * (1 if features.get("AVX512VNNI") else _WITHOUT_VNNI)
    per_frame_s *= settings.detector_pixels / PerceptionSettings().detector_pixels
    # A file is decoded on one core, and decoding a quiet stretch leaves the models waiting.
    lanes = 1 if cores() <= 4 else min(cores() // 2, len(sources))
    seconds = _START_S + decode_s / lanes + frames * per_frame_s / min(cores(), 4 * lanes)
    if settings.describe != "none" and not settings.vision:
        active_h = frames / settings.motion_fps / 3600
        rate = (
            settings.captions_per_hour
            if settings.describe == "auto"
            else 3600 / settings.keyframe_every_s
        )
        seconds += _CAPTIONER_START_S + _CAPTION_S * rate * active_h
    first = _FIRST_VERSION_BYTES if is_first_version else 0
    return seconds, first + frames * _BYTES_PER_FRAME + len(sources) * _BYTES_PER_FILE
