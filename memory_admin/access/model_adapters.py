"""Adapt the models and decoders of ray_jobs to the reasoner. Each loads on first use."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING

import numpy as np

from memory_builder.text_encoders import sentence_encoder, text_encoder
from memory_schema.errors import LongtakeError, UsageError
from memory_schema.facts import Sighting
from memory_schema.filesystem.archive_files import printable
from memory_schema.geometry.intervals import Interval
from memory_schema.record.observations import Mover
from memory_schema.results import Span
from memory_schema.settings import OFF, Settings
from memory_schema.snapshot import Snapshot
from ray_jobs.models.backends.lazy_loader import lazy_loader
from reasoner.context import Photo

if TYPE_CHECKING:
    from ray_jobs.models.captioner import Captioner
    from ray_jobs.models.embedder import ImageEmbedder, TextEmbedder

_LOOK_TOKENS = 60


@lazy_loader
def _image_encoder(space: str) -> "ImageEmbedder":
    from ray_jobs.models.embedder import ImageEmbedder

    return ImageEmbedder.load(space, "cpu", 2)


@lazy_loader
def _captioner(model: str, device: str) -> "Captioner":
    from ray_jobs.models.backends.weights import pin
    from ray_jobs.models.captioner import Captioner

    return Captioner(pin("captioner", model), device)


def reopen_frames(
    path: str, times_s: Sequence[float], settings: Settings, name: str = ""
) -> list[np.ndarray]:
    from ray_jobs.failures import Unreadable
    from ray_jobs.media.decoder_process import DecoderProcess
    from ray_jobs.media.reader import reopen_frame

    if not all(at_s >= 0 for at_s in times_s):
        raise UsageError("The time must be 0 or later.")
    try:
        with closing(DecoderProcess(settings.decode_deadline_s)) as decoder:
            return [np.asarray(decoder.last(reopen_frame, path, at_s).rgb) for at_s in times_s]
    except Unreadable as error:
        raise LongtakeError(f"{name or printable(path)}: {error}.") from None


class ModelAdapters:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._settings = snapshot, snapshot.settings

    def encoder(self, space: str) -> "TextEmbedder":
        return text_encoder(space)

    def embed_sentences(self, space: str, texts: Sequence[str]) -> list[np.ndarray]:
        self._snapshot.release()
        return sentence_encoder(space).embed(texts)

    def embed_photo(self, photo: Photo) -> dict[str, Sequence[np.ndarray]]:
        self._snapshot.release()
        if isinstance(photo, bytes):
            with NamedTemporaryFile() as file:
                file.write(photo)
                file.flush()
                [rgb] = reopen_frames(file.name, [0.0], self._settings, "The picture")
        else:
            [rgb] = reopen_frames(photo, [0.0], self._settings)
        vectors: dict[str, Sequence[np.ndarray]] = {}
        for space in self._snapshot.version.spaces:
            model = _image_encoder(space)
            vectors[space] = model.embed([model.prepare(rgb, keep) for keep in (True, False)])
        return vectors

    def embed_pictures(self, space: str, pictures: Sequence[np.ndarray]) -> np.ndarray:
        model = _image_encoder(space)
        return np.array(model.embed([model.prepare(rgb, True) for rgb in pictures]))

    def frames(self, span: Span, times_s: Sequence[float]) -> list[np.ndarray]:
        self._snapshot.release()
        if span.source != "present":
            raise LongtakeError(f"The footage cited from {span.file} is {span.source}.")
        for mask in self._snapshot.ledger.masks.of(span.recording):
            if any(mask.start_s <= at_s <= mask.end_s for at_s in times_s):
                raise LongtakeError("Something in that footage was erased, so it is not reopened.")
        return reopen_frames(span.file, times_s, self._settings)

    def path(self, stay: Sighting, window: Interval) -> tuple[np.ndarray, np.ndarray]:
        from memory_builder.tracks.path_reader import PathReader

        return PathReader(self._snapshot).of(stay, window)

    def movers(self, pieces: Sequence[tuple[str, Interval | None]]) -> Iterator[list[Mover] | None]:
        from memory_admin.access.skipped_footage import find_skipped_movers

        self._snapshot.release()
        return find_skipped_movers(pieces, self._settings)

    def look(self, pictures: Sequence[np.ndarray], question: str) -> str:
        self._snapshot.release()
        settings = self._settings
        if not settings.vision:
            if settings.captioner == OFF:
                raise UsageError("Inspecting frames needs a model; set `vision` or `captioner`.")
            captioner = _captioner(settings.captioner, settings.device)
            return captioner.ask([pictures], question, _LOOK_TOKENS)[0]

        from reasoner.llm.endpoint import Endpoint, ask_model, connect, jpeg

        # Ask for brevity instead of a low token limit: a model may reason before it answers.
        question += " Answer in at most two sentences."
        endpoint = Endpoint(settings.vision, settings.vision_model, settings.vision_api_key)
        model = connect(endpoint, self._snapshot.folder.output_path, "look", settings.llm_timeout_s)
        return ask_model(model, [*map(jpeg, pictures), question], str, max_tokens=2000).output
