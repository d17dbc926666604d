"""The worker: loads the models once, then observes stretches of files. Knows nothing of Ray."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from memory_schema.archive_paths import look_up
from memory_schema.ledger.files import Entry
from memory_schema.observations import Handover, Observed
from memory_schema.settings import Perception
from ray_jobs.media.guard import Guard, Unreadable
from ray_jobs.media.reading import Chosen, Finished, read
from ray_jobs.media.sound import Heard
from ray_jobs.models.roles import Models
from ray_jobs.models.runtimes import choose_device
from ray_jobs.observer import Observer

# Frames whose looks run at once. More keep the cores busier, but are planned on older boxes.
_BATCH = 16


class Stretch(NamedTuple):
    """Consecutive (recording id, file) of one camera, and the state that came before them."""

    files: list[tuple[str, Entry]]
    handover: Handover | None
    # Look at every sampled frame. Matching views by geometry needs paths that fine.
    dense: bool = False


class Advanced(NamedTuple):
    recording: str
    done_s: float


class Failed(NamedTuple):
    recording: str
    # None when the file changed while it was read, which is no fault.
    error: Unreadable | None


class Done(NamedTuple):
    observed: list[Observed]
    failed: list[Failed]
    labels: list[str]


class Extractor:
    def __init__(self, settings: Perception, device: str, threads: int, deadline_s: float) -> None:
        device = choose_device(device)
        self._settings = settings
        self._models = Models(settings, device, threads)
        self._detector_thread = ThreadPoolExecutor(1)
        self._guard = Guard(deadline_s)

    def ready(self) -> None:
        """Returns once the models are loaded, which tells a scheduler that this worker is up."""

    def extract(self, stretch: Stretch) -> Iterator[Advanced | Done]:
        done = Done([], [], self._models.detector.labels)
        handover = stretch.handover
        for recording, entry in stretch.files:
            observer = Observer(self._models, self._detector_thread, handover, stretch.dense)
            observed = error = None
            try:
                for item in self._observe(entry.path, observer, handover):
                    if isinstance(item, Finished):
                        observed = observer.finish(recording, item)
                    else:
                        yield Advanced(recording, item)
            except Unreadable as unreadable:
                error = unreadable
            if (now := look_up(entry.path)) and now != entry:
                observed = error = None
            handover = observed.handover if observed else None
            if observed:
                done.observed.append(observed)
            else:
                done.failed.append(Failed(recording, error))
            yield Advanced(recording, float("inf"))
        # Only the last file's state is ever needed again.
        done.observed[:-1] = [o.model_copy(update={"handover": None}) for o in done.observed[:-1]]
        yield done

    def _observe(
        self, path: str, observer: Observer, handover: Handover | None
    ) -> Iterator[float | Finished]:
        batch: list[Chosen] = []
        background = handover.background if handover else None
        for item in self._guard.stream(read, path, self._settings, background):
            if isinstance(item, Heard):
                observer.hear(item)
                continue
            if isinstance(item, Chosen):
                batch.append(item)
            if batch and (len(batch) == _BATCH or isinstance(item, Finished)):
                observer.see(batch)
                yield batch[-1].sample.at_s
                batch = []
            if isinstance(item, Finished) or not (batch or isinstance(item, Chosen)):
                yield item

    def close(self) -> None:
        self._guard.close()
        self._detector_thread.shutdown(cancel_futures=True)
