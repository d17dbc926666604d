"""Decode every frame of footage that was skipped as still, and find what moved in it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from memory_schema.geometry.intervals import Interval
from memory_schema.record.observations import Mover
from memory_schema.settings import Settings
from ray_jobs.execution.parameters import ExtractionParameters
from ray_jobs.failures import Unreadable
from ray_jobs.media.decoder_process import DecoderPool
from ray_jobs.media.reader import find_movers


def find_skipped_movers(
    pieces: Sequence[tuple[str, Interval | None]], settings: Settings
) -> Iterator[list[Mover] | None]:
    """Yield the movers of each (path, window) in turn, or None for one that cannot be read."""
    decoders = DecoderPool(settings.decode_deadline_s)
    parameters = ExtractionParameters.of(settings)

    def movers(piece: tuple[str, Interval | None]) -> list[Mover] | None:
        path, window = piece
        try:
            return list(
                decoders.last(find_movers, path, parameters.settings, parameters.reader, window)
            )
        except Unreadable:
            return None

    threads = ThreadPoolExecutor(decoders.size)
    try:
        yield from threads.map(movers, pieces)
    finally:
        threads.shutdown(cancel_futures=True)
        decoders.close()
