"""One writing run: the memory that it has locked, its request, and its report."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from filelock import Timeout
from pydantic import BaseModel, ConfigDict

from memory_builder.engine.dataset import WHOLE, Dataset
from memory_builder.engine.reader import StageReader
from memory_schema.filesystem.archive_files import printable
from memory_schema.folder import MemoryFolder
from memory_schema.folder.progress import ProgressWriter, read_progress
from memory_schema.ledger import Ledger
from memory_schema.ledger.files import IntakeProblem
from memory_schema.ledger.parts import Scope
from memory_schema.ledger.recordings import Device
from memory_schema.record import PartT
from memory_schema.settings import Settings, packs
from memory_schema.settings.packs.schema import Pack

log = logging.getLogger("longtake")

# Told what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, float, float], None]


class IndexRequest(BaseModel):
    """What one run of the index job is asked to do. It is also the job's configuration."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    paths: list[str] = []
    """Files, folders or URLs. Left out: every folder that was indexed before."""
    synced: bool = False
    camera: str | None = None
    """The camera of these files."""
    use_mtime: bool = False
    """Files with no clock ended when they were last modified."""
    new_pattern: bool = False
    """The `pattern` setting is not the one that the files were named by."""
    tz: str | None = None
    """Unlike the remembered zone, this also corrects files indexed before."""
    perceive: bool = True
    """False for a correction, which reads no file and must not set off inference."""
    in_batches: bool = False
    """Take in only the newest batch of a large number of new files."""
    paced: bool = False
    """Observe only the newest footage, about as much as takes `publish_every_s`."""
    reason: str = "index"

    @property
    def retries_failures(self) -> bool:
        """A watch's ticks come too often to try again what has not changed."""
        return self.perceive and self.reason != "watch"


class FileProblem(BaseModel):
    file: str
    reason: str


@dataclass
class RunOutcome:
    """What a run has to tell its caller, besides what it put in the memory."""

    indexed: int = 0
    unchanged: int = 0
    # The recordings that this run entered, as against those left over from an earlier one.
    entered: set[str] = field(default_factory=set)
    # The recordings that failed during this command, which are not tried twice in it.
    quarantined: set[str] = field(default_factory=set)
    problems: dict[str, IntakeProblem] = field(default_factory=dict)
    # The devices that the run's files belong to. Unchanged files count only where the request
    # is about them too: when it is synced, or changes their zone.
    devices: set[str] = field(default_factory=set)
    # Footage was left for another run.
    backlog: bool = False
    notes: list[str] = field(default_factory=list)
    offsets: list[dict[str, Any]] = field(default_factory=list)

    def files(self, state: str) -> list[FileProblem]:
        found = sorted(each for each in self.problems.items() if each[1].state == state)
        return [FileProblem(file=printable(path), reason=why.reason) for path, why in found]


@dataclass(frozen=True)
class Configuration:
    """All that a stage's parameters are made from."""

    settings: Settings
    packs: list[Pack]
    devices: list[Device]


class Workspace:
    """The writer's handle on a memory. The engine and the driver stages hold it."""

    def __init__(
        self,
        folder: MemoryFolder,
        ledger: Ledger,
        settings: Settings,
        progress: Progress = lambda *_: None,
    ) -> None:
        self.folder, self.ledger, self.settings, self.progress = folder, ledger, settings, progress
        self.request = IndexRequest()
        self.outcome = RunOutcome()
        self.read = lru_cache(maxsize=32)(folder.record.get)
        self.reader = StageReader(folder, ledger, self.read, self.outcome.notes)
        # What a driver stage leaves for later ones of the same run, by its name.
        self.loop_state: dict[str, Any] = {}

    def configuration(self) -> Configuration:
        installed = packs.installed(self.folder.path)
        return Configuration(self.settings, installed, self.ledger.recordings.devices())

    def put(self, dataset: Dataset[PartT], part: PartT | None, scope: Scope = WHOLE) -> None:
        """Replace a small part that belongs to no hour. Its types are all the check it needs."""
        ledger, name = self.ledger, dataset.name
        digest = self.folder.record.put(name, part) if part else None
        if digest != ledger.parts.current(name, scope):
            with ledger.transaction():
                ledger.parts.replace(name, scope, digest)
                ledger.parts.mark_checked(name)

    def report(self, path: str, problem: IntakeProblem) -> None:
        self.ledger.files.set_problem(path, problem)
        self.outcome.problems[path] = problem


@contextmanager
def open_workspace(
    folder: MemoryFolder, flags: Mapping[str, Any], progress: Progress = lambda *_: None
) -> Iterator[Workspace]:
    folder.settings(flags)
    folder.create()
    lock = folder.writer_lock()
    try:
        lock.acquire(blocking=False)
    except Timeout:
        other = read_progress(folder)
        doing = f" (process {other.pid}: {other.doing})" if other else ""
        log.info("Another run is writing to %s%s; waiting for it to finish.", folder.path, doing)
        lock.acquire()
    try:
        folder.upgrade_format()
        with (
            closing(Ledger(folder.ledger_path)) as ledger,
            closing(ProgressWriter(folder)) as progress_file,
        ):

            def tell(doing: str, done: float, total: float) -> None:
                progress_file.show(doing, done, total)
                progress(doing, done, total)

            progress_file.show("Starting", 0, 0)
            yield Workspace(folder, ledger, folder.settings(flags), tell)
    finally:
        lock.release()
