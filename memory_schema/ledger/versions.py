"""Published versions, and the answers given from them."""

import sqlite3
from datetime import UTC, datetime

from memory_schema.facts import Frozen


class Version(Frozen):
    version: int
    created_at: datetime
    reason: str
    run_id: str
    # The digest of this version's changes in the record.
    delta: str
    # How many facts of each label the memory holds, and the vector spaces it has used.
    counts: dict[str, int]
    spaces: list[str]
    # The labels that the detectors could have given.
    labels: list[str]


class Versions:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def head(self) -> Version | None:
        return self._newest("1")

    def get(self, version: int) -> Version | None:
        return self._newest("version = ?", version)

    def at(self, moment: datetime) -> Version | None:
        return self._newest("created_at <= ?", moment.astimezone(UTC).isoformat())

    def add(self, version: Version) -> None:
        self._db.execute(
            "INSERT INTO versions VALUES (?, ?, ?, ?)",
            (
                version.version,
                version.created_at.astimezone(UTC).isoformat(),
                version.delta,
                version.model_dump_json(),
            ),
        )

    def keep_answer(self, id: str, version: int, body: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", (id, version, body))

    def _newest(self, condition: str, *values: object) -> Version | None:
        query = f"SELECT body FROM versions WHERE {condition} ORDER BY version DESC LIMIT 1"
        row = self._db.execute(query, values).fetchone()
        return Version.model_validate_json(row[0]) if row else None
