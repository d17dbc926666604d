"""Open a reasoner on one version, with the models it needs handed in. Imports no Dagster."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any

from memory_schema.folder import MemoryFolder
from memory_schema.ledger import Ledger
from memory_schema.pinning import pin_version
from memory_schema.snapshot import Snapshot
from reasoner import Reasoner
from reasoner.matching import TextEncoder


@lru_cache(maxsize=2)
def text_encoder(space: str) -> TextEncoder:
    from ray_jobs.models.embedder import TextEmbedder

    return TextEmbedder(space)


class Reader:
    def __init__(self, folder: MemoryFolder, flags: Mapping[str, Any]) -> None:
        self.folder, self._flags = folder, flags

    @contextmanager
    def open(self, as_of: int | str | datetime | None = None) -> Iterator[Reasoner]:
        self.folder.manifest()
        settings = self.folder.settings(self._flags)
        with closing(Ledger(self.folder.ledger_path)) as ledger:
            version = pin_version(ledger.versions, as_of, settings.tz)
            yield Reasoner(Snapshot(self.folder, ledger, settings, version), text_encoder)
