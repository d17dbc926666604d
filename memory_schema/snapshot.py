"""One pinned version of a memory, as readers see it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from memory_schema.facts import Camera, Fact
from memory_schema.folder import MemoryFolder
from memory_schema.ledger import Ledger
from memory_schema.ledger.versions import Version
from memory_schema.settings import Settings
from memory_schema.stores import Stores, open_stores
from memory_schema.stores.graph import Row
from memory_schema.stores.vectors import Hit

FactT = TypeVar("FactT", bound=Fact)


class Snapshot:
    """Later versions never change what this one reads, so it holds the stores only briefly."""

    def __init__(
        self, folder: MemoryFolder, ledger: Ledger, settings: Settings, version: Version
    ) -> None:
        self.folder, self.ledger, self.settings, self.version = folder, ledger, settings, version
        self._held: Stores | None = None

    @contextmanager
    def reading(self) -> Iterator[Stores]:
        """Keep the stores open over several reads."""
        with ExitStack() as stack:
            if self._held is None:
                self._held = stack.enter_context(
                    open_stores(self.folder, self.ledger, self.settings)
                )
                stack.callback(setattr, self, "_held", None)
            yield self._held

    def select(self, node: type[Fact], where: str, returning: str, **values: Any) -> list[Row]:
        """Match this version's nodes as `n`. Only code writes Cypher; text goes in `values`."""
        with self.reading() as stores:
            return stores.graph.query(
                f"MATCH (n:{node.__name__} {{memory: $memory}}) WHERE n.added_in <= $version "
                f"AND n.removed_in > $version AND ({where}) RETURN {returning}",
                version=self.version.version,
                **values,
            )

    def find(self, node: type[FactT], where: str = "true", **values: Any) -> list[FactT]:
        """Return the matching facts, in order of time where they have one."""
        return self._facts(node, where, "", values)

    def first(self, node: type[FactT], where: str = "true", **values: Any) -> FactT | None:
        return next(iter(self._facts(node, where, " LIMIT 1", values)), None)

    def _facts(self, node: type[FactT], where: str, limit: str, values: Row) -> list[FactT]:
        fields = ", ".join(f"n.`{name}` AS `{name}`" for name in node.model_fields)
        order = "from_s, id" if "from_s" in node.model_fields else "id"
        rows = self.select(node, where, f"{fields} ORDER BY {order}{limit}", **values)
        return [node.model_validate(row) for row in rows]

    def nearest(
        self, space: str, vector: np.ndarray, limit: int, **one_of: Sequence[str]
    ) -> list[Hit]:
        with self.reading() as stores:
            return stores.vectors.nearest(space, vector, self.version.version, limit, **one_of)

    @cached_property
    def cameras(self) -> list[Camera]:
        return sorted(self.find(Camera), key=lambda camera: camera.name)
