"""What both Qdrant stores share: one collection for each vector space, and one filter builder."""

import uuid
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from memory_schema.delta import FOREVER, Delta
from memory_schema.facts import Embedding
from memory_schema.ids import content_id
from memory_schema.vectors import unpack

Payload = dict[str, Any]

KEYWORD_FIELDS = ("key", "subject", "kind", "camera", "label")
INTEGER_FIELDS = ("added_in", "removed_in")

_BATCH_POINTS = 1000


class Point(NamedTuple):
    id: str
    vector: list[float]
    payload: Payload


class Hit(NamedTuple):
    subject: str
    kind: str
    label: str
    vector: np.ndarray


@dataclass(frozen=True)
class Where:
    """Payload conditions that must all hold."""

    one_of: Mapping[str, Sequence[str]] = field(default_factory=dict)
    bounds: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    def build(self, api: Any, range_type: Any) -> Any:
        """Edge and the client name their filter classes alike, all but the range."""
        must = [
            api.FieldCondition(key=key, match=api.MatchAny(any=list(values)))
            for key, values in self.one_of.items()
        ]
        must += [
            api.FieldCondition(key=key, range=range_type(**bounds))
            for key, bounds in self.bounds.items()
        ]
        return api.Filter(must=must)


class VectorStore(ABC):
    @abstractmethod
    def progress(self) -> tuple[int, int]:
        """Return the newest version written whole, and the newest one begun."""

    @abstractmethod
    def _set_progress(self, whole: int, begun: int) -> None:
        """Make every earlier write durable, and then this."""

    @abstractmethod
    def _collections(self) -> list[str]: ...

    @abstractmethod
    def _create(self, collection: str, size: int) -> None: ...

    @abstractmethod
    def _upsert(self, collection: str, points: list[Point]) -> None: ...

    @abstractmethod
    def _set_payload(self, collection: str, where: Where, payload: Payload) -> None: ...

    @abstractmethod
    def _delete(self, collection: str, where: Where) -> None: ...

    @abstractmethod
    def _nearest(self, collection: str, vector: list[float], where: Where, limit: int) -> list[Any]:
        """Return scored points that have `payload` and `vector`."""

    @abstractmethod
    def close(self) -> None: ...

    def apply(self, delta: Delta) -> None:
        self._set_progress(delta.version - 1, delta.version)
        if keys := delta.ended_keys().get(Embedding.__name__):
            for collection in self._collections():
                self._set_payload(collection, Where({"key": keys}), {"removed_in": delta.version})
        by_collection = defaultdict(list)
        for key, embedding in delta.added_embeddings():
            by_collection[content_id("space", embedding.space)].append((key, embedding))
        for collection, rows in by_collection.items():
            if collection not in self._collections():
                self._create(collection, len(unpack(rows[0][1].vector_f16)))
            for first in range(0, len(rows), _BATCH_POINTS):
                batch = rows[first : first + _BATCH_POINTS]
                self._upsert(collection, [_point(*row, delta.version) for row in batch])
        self._set_progress(delta.version, delta.version)

    def undo_after(self, version: int) -> None:
        self._set_progress(version, version + 1)
        ended_since = Where(bounds={"removed_in": {"gt": version, "lt": FOREVER}})
        for collection in self._collections():
            self._delete(collection, Where(bounds={"added_in": {"gt": version}}))
            self._set_payload(collection, ended_since, {"removed_in": FOREVER})
        self._set_progress(version, version)

    def nearest(
        self, space: str, vector: np.ndarray, version: int, limit: int, **one_of: Sequence[str]
    ) -> list[Hit]:
        collection = content_id("space", space)
        if collection not in self._collections() or not all(one_of.values()):
            return []
        where = Where(one_of, {"added_in": {"lte": version}, "removed_in": {"gt": version}})
        return [
            Hit(p.payload["subject"], p.payload["kind"], p.payload["label"], np.array(p.vector))
            for p in self._nearest(collection, vector.tolist(), where, limit)
        ]


def _point(key: str, embedding: Embedding, version: int) -> Point:
    payload = embedding.model_dump(include=set(KEYWORD_FIELDS))
    payload |= {"key": key, "added_in": version, "removed_in": FOREVER}
    id = str(uuid.uuid5(uuid.NAMESPACE_OID, key))
    return Point(id, unpack(embedding.vector_f16).tolist(), payload)
