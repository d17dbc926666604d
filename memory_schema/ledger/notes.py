"""A key-value table for small state that outlives a run, and its well-known keys."""

import json
import sqlite3
from typing import Any

# The newest version that rewrote earlier ones. What was derived before it must not be kept.
REWRITTEN_IN = "rewritten in"
# The fields of the next version that a command has set before running the stages.
INTENT = "intent"
# Present from the commit of an `erase` or `forget` until the replaced files are deleted.
SWEEP = "sweep"
# Whether the last index run left footage for the next, or was killed while it had some.
BACKLOG = "backlog"
# Whether some recording is still to be observed by the current models, as its file was offline.
UNREAD = "unread"
# The recordings that a rollback took out. Their files count as new again.
WITHDRAWN = "withdrawn"
# The backups and evidence bundles that were written.
COPIES = "copies"
# Prefix of the notes of what moved in a piece of a file, once every frame was decoded.
EXAMINED = "examined "


class NoteTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, name: str, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else default

    def starting(self, prefix: str) -> dict[str, Any]:
        query = "SELECT name, value FROM notes WHERE name BETWEEN ?1 AND ?1 || char(0x10FFFF)"
        rows = self._db.execute(query, (prefix,))
        return {name.removeprefix(prefix): json.loads(value) for name, value in rows}

    def put(self, name: str, value: Any) -> None:
        self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def remove(self, name: str) -> None:
        self._db.execute("DELETE FROM notes WHERE name = ?", (name,))

    def remove_starting(self, prefix: str) -> None:
        query = "DELETE FROM notes WHERE name >= ?1 AND name < ?1 || char(0x10FFFF)"
        self._db.execute(query, (prefix,))
