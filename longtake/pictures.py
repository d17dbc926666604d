"""Reopen a cited frame."""

import numpy as np

from memory_schema.settings import Settings
from orchestration.senses import reopen_frames


def reopen_frame(path: str, at_s: float, settings: Settings) -> np.ndarray:
    return reopen_frames(path, [at_s], settings)[0]
