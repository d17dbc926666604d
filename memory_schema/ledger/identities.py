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
    # The entities that the user has said this one is not.
    apart_from: list[str] = []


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

    def follow(self, old: str, new: str) -> None:
        """Move anchors to the recording that replaces theirs, as when a file has grown."""
        query = "SELECT body FROM identities WHERE instr(body, ?)"
        for (body,) in self._db.execute(query, (old,)).fetchall():
            identity = Identity.model_validate_json(body)
            anchors = [
                each.model_copy(update={"recording": new}) if each.recording == old else each
                for each in identity.anchors
            ]
            self.put(identity.model_copy(update={"anchors": anchors}))
