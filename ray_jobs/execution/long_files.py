"""Split a long file into pieces for several workers, and join their observations again."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from memory_schema.geometry.intervals import SEAM_S, merge
from memory_schema.record.observations import Observations, SyncSignals
from ray_jobs.execution.jobs import (
    ExtractionJob,
    ExtractionProgress,
    ExtractionResult,
    ExtractionUpdate,
)
from ray_jobs.media.reader import FilePiece, ReaderParameters, sound_only_gap

Engine = Callable[[list[ExtractionJob]], Iterator[ExtractionUpdate]]


@dataclass(frozen=True)
class LongFileParameters:
    # A file of twice this length is split. Raising it leaves workers idle; lowering it restarts
    # the background and the tracklets more often.
    piece_s: int = 300
    # Raising it follows a change of the view's regions later.
    regions_every_s: int = 3600
    # Pieces further apart are read again in one pass. Raising it leaves holes unreported.
    max_seam_s: float = SEAM_S
    # Decoded intervals this close are joined. Raising it calls skipped frames examined.
    examined_join_s: float = 0.01


def is_long(duration_s: float, parameters: LongFileParameters) -> bool:
    return duration_s >= 2 * parameters.piece_s


def split_job(
    job: ExtractionJob, lengths_s: Mapping[str, float], parameters: LongFileParameters
) -> list[ExtractionJob]:
    """A long file must be alone in its job."""
    if not is_long(length_s := lengths_s[job.files[0][0]], parameters):
        return [job]
    piece_s = parameters.piece_s
    edges_s = [*range(0, int(length_s) - piece_s + 1, piece_s), float("inf")]
    pictures = [
        job._replace(piece=window, regions=window[0] % parameters.regions_every_s < piece_s)
        for window in pairwise(edges_s)
    ]
    return [job._replace(piece="sound"), *pictures]


def run_in_pieces(
    engine: Engine,
    jobs: list[ExtractionJob],
    lengths_s: Mapping[str, float],
    parameters: LongFileParameters,
    reader: ReaderParameters,
) -> Iterator[ExtractionUpdate]:
    """Report on whole files. One whose pieces do not fit together is read again in one pass."""
    split = [each for job in jobs for each in split_job(job, lengths_s, parameters)]
    wanted = Counter(job.files[0][0] for job in split)
    reached_s: dict[str, dict[FilePiece, float]] = {}
    pieces: dict[str, dict[FilePiece, Observations | None]] = {}
    irregular = set()
    for update in engine(split):
        if (piece := update.piece) is None:
            yield update
        elif isinstance(update, ExtractionProgress):
            if piece != "sound":
                own = reached_s.setdefault(update.recording, {})
                own[piece] = min(update.done_s, piece[1], lengths_s[update.recording]) - piece[0]
                yield ExtractionProgress(update.recording, sum(own.values()))
        else:
            recording = (update.observed or update.failed)[0].recording
            seen = pieces.setdefault(recording, {})
            seen[piece] = next(iter(update.observed), None)
            if len(seen) == wanted[recording]:
                if whole := _join(pieces.pop(recording), lengths_s[recording], parameters, reader):
                    yield ExtractionResult([whole], [], update.labels)
                else:
                    irregular.add(recording)
    if irregular:
        yield from engine([job for job in jobs if job.files[0][0] in irregular])


def _join(
    results: dict[FilePiece, Observations | None],
    length_s: float,
    parameters: LongFileParameters,
    reader: ReaderParameters,
) -> Observations | None:
    sound = results.pop("sound")
    pieces = [piece for _, piece in sorted(results.items()) if piece and not piece.reading.damage]
    if not sound or len(pieces) < len(results):
        return None
    summaries, sound_end_s = [piece.reading for piece in pieces], sound.reading.duration_s
    seams_s = [b.samples[0].at_s - a.reading.pictured_s for a, b in pairwise(pieces)]
    pictured_s = summaries[-1].pictured_s
    ends_early = max(pictured_s, sound_end_s) < length_s - parameters.max_seam_s
    if ends_early or max(map(abs, seams_s)) > parameters.max_seam_s:
        return None
    sound_only = sound_only_gap(pictured_s, sound_end_s, reader)
    examined = [span for each in summaries for span in each.examined]
    lengths_s = [piece.reading.pictured_s - piece.samples[0].at_s for piece in pieces]
    reading = summaries[0].model_copy(
        update={
            "duration_s": sound_end_s if sound_only else pictured_s,
            "pictured_s": pictured_s,
            "frame_rate": fmean([each.frame_rate for each in summaries], lengths_s),
            "gaps": [*(gap for each in summaries for gap in each.gaps), *sound_only],
            "examined": merge(examined, parameters.examined_join_s),
            "clarity": round(fmean([each.clarity for each in summaries], lengths_s), 2),
            "cues": sound.reading.cues,
            "signals": SyncSignals(
                motion_times_s=[at_s for r in summaries for at_s in r.signals.motion_times_s],
                motion=b"".join(each.signals.motion for each in summaries),
                loudness=sound.reading.signals.loudness,
            ),
        }
    )
    tables = {
        name: [row for piece in pieces for row in getattr(piece, name)]
        for name in ("samples", "tracklets", "scenes", "crops", "clips", "movers", "views")
    }
    return sound.model_copy(update={"reading": reading, **tables})
