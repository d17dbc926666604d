"""The user's word on who is who."""

import sqlite3

from memory_schema.facts import Entity, Frozen


class Anchor(Frozen):
    """A box in one frame, which picks out whatever track passes through it."""

    recording: str
    media_s: float
    box_xyxy: list[float]


class Identity(Frozen):
    entity: Entity
    anchors: list[Anchor]


class Identities:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def all(self) -> list[Identity]:
        rows = self._db.execute("SELECT body FROM identities ORDER BY id")
        return [Identity.model_validate_json(body) for (body,) in rows]

    def put(self, identity: Identity) -> None:
        row = identity.entity.id, identity.model_dump_json()
        self._db.execute("INSERT OR REPLACE INTO identities VALUES (?, ?)", row)

    def remove(self, id: str) -> None:
        self._db.execute("DELETE FROM identities WHERE id = ?", (id,))
