"""The Python interface. The command line is a thin layer on it."""

import os
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from longtake.reports import CameraStatus, IndexReport, Status
from memory_schema.durations import parse_duration_s
from memory_schema.errors import LongtakeError, UsageError
from memory_schema.folder import MemoryFolder
from memory_schema.intervals import total_s
from memory_schema.settings import MODEL_ROLES
from orchestration.reading import Reader
from reasoner import listing
from reasoner.citing import wall_time
from reasoner.coverage import Covered
from reasoner.results import (
    Answer,
    CameraCoverage,
    EntityResult,
    EventResult,
    Match,
    Span,
    TripleResult,
)

if TYPE_CHECKING:
    import numpy as np

    from orchestration.archive.rehearsal import DryRun
    from orchestration.entity_corrections import EntityCorrections
    from orchestration.workspace import Workspace

DEFAULT_FOLDER = ".longtake"
MAX_RESULTS = 1000
_MAX_OFFSET_S = 100 * 365 * 86400

AsOf = int | str | datetime | None
Location = str | os.PathLike[str]


class Memory:
    """A memory in a folder. Keyword arguments are settings, and outrank all other sources.

    >>> memory = Memory("archive.memory")
    >>> memory.index("/mnt/recorder", tz="Europe/Berlin")
    >>> memory.ask("How many times did someone come in?").value
    """

    def __init__(self, folder: Location | None = None, **settings: Any) -> None:
        path = folder or os.environ.get("LONGTAKE_MEMORY") or DEFAULT_FOLDER
        self._folder = MemoryFolder(Path(path))
        self._flags = settings
        self._reader = Reader(self._folder, settings)

    @property
    def path(self) -> Path:
        return self._folder.path

    def index(
        self,
        *paths: Location | Sequence[Location],
        tz: str | None = None,
        synced: bool = False,
        camera: str | None = None,
        use_mtime: bool = False,
        progress: Callable[[str, float, float], None] = lambda *_: None,
    ) -> IndexReport:
        """Index what is new under these files, folders or URLs, and publish it as a version.

        `progress` is called with what is being done, how much is done, and how much there is.
        """
        from longtake import writing

        flags = self._flags | ({"tz": tz} if tz else {})
        request = writing.request(self._folder, flags, paths, synced, camera, use_mtime)
        return writing.index(self._folder, flags, request, progress)

    def dry_run(
        self,
        *paths: Location | Sequence[Location],
        tz: str | None = None,
        synced: bool = False,
        camera: str | None = None,
        use_mtime: bool = False,
    ) -> "DryRun":
        """Say what `index` would find and cost. Runs no model and writes nothing."""
        from longtake import writing

        flags = self._flags | ({"tz": tz} if tz else {})
        request = writing.request(self._folder, flags, paths, synced, camera, use_mtime)
        return writing.dry_run(self._folder, flags, request)

    def clock(
        self,
        camera: str,
        *,
        offset: float | str | None = None,
        since: str | datetime | None = None,
        start: str | datetime | None = None,
    ) -> IndexReport:
        """Add `offset` to a camera's clock, or give `start` to footage that has none."""
        from orchestration.corrections import correct_clock

        if offset is None and (start is None or since is not None):
            raise UsageError("Give --offset, such as -7m, or --start for footage without a clock.")
        try:
            offset_s = parse_duration_s(offset) if isinstance(offset, str) else offset
        except ValueError as error:
            raise UsageError(f"--offset: {error}.") from None
        if offset_s is not None and not abs(offset_s) <= _MAX_OFFSET_S:
            raise UsageError("--offset is over the limit of 100 years.")
        since_text, start_text = (None if given is None else str(given) for given in (since, start))
        return self._correct(
            f"clock of {camera}",
            lambda held: correct_clock(held, camera, offset_s, since_text, start_text),
        )

    def name(self, entity: str, name: str) -> IndexReport:
        """Name an entity, given by its id, the start of its id, or its name."""
        return self._correct_entities("name", lambda corrections: corrections.name(entity, name))

    def merge(self, *entities: str) -> IndexReport:
        """Make these entities one, under the first one's id."""
        return self._correct_entities("merge", lambda corrections: corrections.merge(entities))

    def split(self, entity: str, *tracks: str) -> IndexReport:
        """Move these tracks to a new entity; with none, give each sighting an entity of its own."""
        return self._correct_entities(
            "split", lambda corrections: corrections.split(entity, tracks)
        )

    def _correct_entities(
        self, verb: str, record: Callable[["EntityCorrections"], None]
    ) -> IndexReport:
        from orchestration.entity_corrections import EntityCorrections

        return self._correct(f"entity {verb}", lambda held: record(EntityCorrections(held)))

    def _correct(self, reason: str, record: Callable[["Workspace"], None]) -> IndexReport:
        from longtake import writing

        return writing.correct(self._folder, self._flags, reason, record)

    def ask(self, question: str, *, as_of: AsOf = None) -> Answer:
        with self._reader.open(as_of) as reasoner:
            return reasoner.ask(question)

    def ask_all(self, questions: Sequence[str], *, as_of: AsOf = None) -> list[Answer]:
        """Answer the questions against one version, as a run of the Dagster job `reasoner`."""
        from orchestration.running import run_reasoner

        with self._reader.open(as_of) as reasoner:
            version = str(reasoner.snapshot.version.version)
        return [Answer(**each) for each in run_reasoner(self._reader, list(questions), version)]

    def search(
        self,
        text: str | None = None,
        *,
        image: Location | None = None,
        limit: int = 20,
        as_of: AsOf = None,
    ) -> list[Match]:
        """Return the best matches. The list is empty when nothing is a plausible match."""
        if (text is None) == (image is None):
            raise UsageError("Give either words to search for or --image.")
        if not 1 <= limit <= MAX_RESULTS:
            raise UsageError(f"--limit must be from 1 to {MAX_RESULTS}.")
        with self._reader.open(as_of) as reasoner:
            if text is not None:
                return reasoner.search(text, limit)
            from longtake.pictures import search_by_picture

            return search_by_picture(reasoner.snapshot, Path(image or ""), limit)

    def entities(self, label: str | None = None, *, as_of: AsOf = None) -> list[EntityResult]:
        with self._reader.open(as_of) as reasoner:
            return listing.entities(reasoner.snapshot, label)

    def events(self, kind: str | None = None, *, as_of: AsOf = None) -> list[EventResult]:
        with self._reader.open(as_of) as reasoner:
            return listing.events(reasoner.snapshot, kind)

    def triples(self, predicate: str | None = None, *, as_of: AsOf = None) -> list[TripleResult]:
        with self._reader.open(as_of) as reasoner:
            return listing.triples(reasoner.snapshot, predicate)

    def coverage(self, *, as_of: AsOf = None) -> list[CameraCoverage]:
        with self._reader.open(as_of) as reasoner, reasoner.snapshot.reading():
            return Covered(reasoner.snapshot).report()

    def frame(self, cited: Span | Location, at_s: float | None = None) -> "np.ndarray":
        """Return the upright RGB picture at the start of a span, or at a second of a file."""
        from longtake.pictures import reopen_frame

        if isinstance(cited, Span):
            if cited.source != "present":
                raise LongtakeError(f"The footage cited from {cited.file} is {cited.source}.")
            return self.frame(cited.file, cited.start_s if at_s is None else at_s)
        return reopen_frame(os.fspath(cited), at_s or 0.0, self._folder.settings(self._flags))

    def export_mot(
        self,
        label: str | None = None,
        *,
        camera: str | None = None,
        by_entity: bool = False,
        as_of: AsOf = None,
    ) -> Iterator[str]:
        """Yield MOTChallenge rows: one for each track and source frame, in source pixels."""
        from orchestration.exporting import mot_rows

        with self._reader.open(as_of) as reasoner:
            labels = listing.labels_for(reasoner.snapshot, label)
            yield from mot_rows(reasoner.snapshot, labels, camera, by_entity)

    def status(self, *, as_of: AsOf = None) -> Status:
        with self._reader.open(as_of) as reasoner, reasoner.snapshot.reading():
            snapshot, cameras = reasoner.snapshot, []
            covered, settings = Covered(snapshot), snapshot.settings
            for camera in snapshot.cameras:
                extent = covered.extent(camera)
                cameras.append(
                    CameraStatus(
                        start=extent and wall_time(camera, extent[0]),
                        end=extent and wall_time(camera, extent[1]),
                        indexed_s=round(total_s(covered.indexed(camera)), 2),
                        **camera.model_dump(include={"name", "aliases", "tz", "offset_s"}),
                    )
                )
            manifest, head = self._folder.manifest(), snapshot.ledger.versions.head()
            return Status(
                memory=str(self.path),
                format=manifest["format"],
                newest_version=(head or snapshot.version).version,
                cameras=cameras,
                models={r: manifest["remembered"].get(r, "") for r in MODEL_ROLES},
                **settings.model_dump(include={"graph", "vectors"}),
                **snapshot.version.model_dump(
                    include={"version", "created_at", "reason", "counts"}
                ),
            )
