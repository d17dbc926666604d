"""The calls that read pixels: reopening a cited frame, and searching with a picture."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from memory_schema.archive_paths import printable
from memory_schema.errors import LongtakeError, UsageError
from memory_schema.settings import Settings
from memory_schema.snapshot import Snapshot
from ray_jobs.media.guard import Guard, Unreadable
from ray_jobs.media.reading import reopen
from ray_jobs.models.embedder import ImageEmbedder
from reasoner.results import Match
from reasoner.searching import search_picture


def reopen_frame(path: str, at_s: float, settings: Settings) -> np.ndarray:
    if not at_s >= 0:
        raise UsageError("The time must be 0 or later.")
    try:
        with closing(Guard(settings.decode_deadline_s)) as guard:
            return np.asarray(guard.last(reopen, path, at_s).rgb)
    except Unreadable as error:
        raise LongtakeError(f"{printable(path)}: {error}.") from None


def search_by_picture(snapshot: Snapshot, image: Path, limit: int) -> list[Match]:
    rgb = reopen_frame(str(image), 0.0, snapshot.settings)
    vectors: dict[str, Sequence[np.ndarray]] = {}
    for space in snapshot.version.spaces:
        embedder = ImageEmbedder.load(space, "cpu", 2)
        vectors[space] = embedder.embed([embedder.prepare(rgb, keep) for keep in (True, False)])
    return search_picture(snapshot, vectors, limit)
