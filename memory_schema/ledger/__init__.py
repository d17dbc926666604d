"""The SQLite ledger: files, clocks, parts of the record, versions and answers."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory_schema.ledger.files import Files
from memory_schema.ledger.identities import Identities
from memory_schema.ledger.live import LiveFacts
from memory_schema.ledger.parts import Parts
from memory_schema.ledger.recordings import Recordings
from memory_schema.ledger.versions import Versions


class Ledger:
    def __init__(self, path: Path | str) -> None:
        self._db = sqlite3.connect(path, timeout=600, isolation_level=None, check_same_thread=False)
        if self._db.execute("PRAGMA user_version").fetchone()[0] == 0:
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.executescript((Path(__file__).parent / "schema.sql").read_text())
        self.versions = Versions(self._db)
        self.files = Files(self._db)
        self.recordings = Recordings(self._db)
        self.identities = Identities(self._db)
        self.parts = Parts(self._db)
        self.live = LiveFacts(self._db)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def scratch_copy(self) -> "Ledger":
        """Return a copy in memory, on which a run can be rehearsed."""
        copy = Ledger(":memory:")
        self._db.backup(copy._db)
        return copy

    def close(self) -> None:
        self._db.close()
