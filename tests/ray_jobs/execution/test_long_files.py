"""Long files are read in pieces. The decoder is real; the models would add nothing here."""

from itertools import pairwise

import numpy as np
import pytest

from memory_schema.filesystem.archive_files import stat_file
from memory_schema.record.observations import Observations
from memory_schema.settings import PerceptionSettings, Settings
from ray_jobs.execution import long_files
from ray_jobs.execution.cluster import PoolSize, size_pool
from ray_jobs.execution.jobs import (
    ExtractionJob,
    ExtractionProgress,
    ExtractionResult,
    FailedRecording,
)
from ray_jobs.execution.long_files import LongFileParameters
from ray_jobs.failures import Unreadable
from ray_jobs.media.reader import ReaderParameters, SelectedFrame, read_media
from testkit import clips

SHORT_PIECES = LongFileParameters(piece_s=7)


def observe(path, piece):
    items = list(read_media(str(path), PerceptionSettings(), ReaderParameters(), None, piece))
    empty = {name: [] for name in ("tracklets", "scenes", "crops", "clips", "speech")}
    samples = [each.sample for each in items if isinstance(each, SelectedFrame)]
    return Observations(
        recording="a", reading=items[-1].summary, samples=samples, end_state=None, **empty
    )


def in_pieces(path, length_s):
    """Return what is told of the file, and the pieces in which it was read."""
    pieces = []

    def engine(jobs):
        for job in reversed(jobs):
            pieces.append(job.piece)
            yield ExtractionProgress("a", np.inf, job.piece)
            try:
                yield ExtractionResult([observe(path, job.piece)], [], [], job.piece)
            except Unreadable as error:
                yield ExtractionResult([], [FailedRecording("a", error)], [], job.piece)

    updates = list(
        long_files.run_in_pieces(
            engine,
            [ExtractionJob([("a", stat_file(str(path)))], None)],
            {"a": length_s},
            SHORT_PIECES,
            ReaderParameters(),
        )
    )
    [done] = [each for each in updates if isinstance(each, ExtractionResult)]
    return done.observed[0], pieces


@pytest.mark.parametrize(
    ("suffix", "options"),
    [("mp4", {"bf": "0"}), ("mkv", {"bf": "3"}), ("mp4", {"bf": "3", "x264-params": "open-gop=1"})],
)
def test_the_pieces_together_show_what_one_pass_does(tmp_path, suffix, options):
    path = clips.write(
        tmp_path / f"a.{suffix}",
        clips.room(30, mover=(5, 18)),
        sound=clips.clatter(34, 0),
        options={"g": "16", **options},
    )
    (joined, pieces), whole = in_pieces(path, 34), observe(path, None)
    assert len(pieces) == 5
    assert None not in pieces
    same = {"duration_s", "pictured_s", "gaps", "damage", "width_px"}
    assert joined.reading.model_dump(include=same) == whole.reading.model_dump(include=same)
    assert joined.reading.signals.loudness == whole.reading.signals.loudness != b""
    assert joined.reading.frame_rate == pytest.approx(10)
    assert all(a.at_s < b.at_s for a, b in pairwise(joined.samples))
    own, all_ = (
        {(s.at_s, s.checksum) for s in o.samples if 5 < s.at_s < 18} for o in (joined, whole)
    )
    # A seam costs the frames that lean on the next piece's keyframe.
    assert len(all_ - own) <= (6 if "x264-params" in options else 0)


def test_a_silent_file_is_read_in_pieces_too(tmp_path):
    joined, pieces = in_pieces(clips.write(tmp_path / "a.mp4", clips.room(15)), 15)
    assert (len(pieces), joined.reading.duration_s, joined.reading.gaps) == (3, 15, [])


@pytest.mark.parametrize("fault", ["no index", "a hole", "damage", "truncated"])
def test_a_file_whose_pieces_do_not_fit_is_read_again_whole(tmp_path, fault):
    times_s = np.arange(200) / 10 + 30 * (fault == "a hole") * (np.arange(200) >= 60)
    suffix = {"no index": "ts", "truncated": "mkv"}.get(fault, "mp4")
    path = clips.write(tmp_path / f"a.{suffix}", clips.room(20, mover=(0, 20)), times_s=times_s)
    content, middle = bytearray(path.read_bytes()), path.stat().st_size // 2
    if fault == "damage":
        content[middle : middle + middle // 4] = bytes(middle // 4)
    path.write_bytes(content[: int(1.7 * middle)] if fault == "truncated" else content)
    joined, pieces = in_pieces(path, times_s[-1])
    assert pieces[-1] is None
    assert joined == observe(path, None)


@pytest.mark.parametrize(
    ("resources", "flags", "pool"),
    [
        ({"CPU": 16}, {}, PoolSize(8, 2, 0)),
        ({"CPU": 16, "memory": 5e9}, {}, PoolSize(3, 2, 0)),
        ({"CPU": 64, "GPU": 1}, {}, PoolSize(8, 2, 0.125)),
        ({"CPU": 16, "GPU": 2}, {"workers": 11}, PoolSize(11, 1, 0.1666)),
        ({"CPU": 16, "GPU": 2}, {"device": "cpu"}, PoolSize(8, 2, 0)),
    ],
)
def test_workers_fit_the_cluster_and_share_its_gpus(resources, flags, pool):
    assert size_pool(Settings(**flags), {"memory": 1e12} | resources, 100) == pool
