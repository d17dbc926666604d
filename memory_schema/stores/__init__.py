"""The graph and vector stores that readers query. Both are projections of the record."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from typing import TypeVar

from memory_schema.delta import Delta
from memory_schema.folder import MemoryFolder
from memory_schema.ledger import Ledger
from memory_schema.settings import EMBEDDED, Settings
from memory_schema.stores.graph import GraphStore
from memory_schema.stores.vectors import VectorStore

DELTA_STAGE = "memory_version"

StoreT = TypeVar("StoreT", GraphStore, VectorStore)


class Stores:
    """Opens each store on first use, and brings it to the ledger's newest version."""

    def __init__(
        self, folder: MemoryFolder, ledger: Ledger, settings: Settings, stack: ExitStack
    ) -> None:
        self._folder, self._ledger, self._settings, self._stack = folder, ledger, settings, stack
        self._memory_id: str = folder.manifest()["id"]

    @cached_property
    def graph(self) -> GraphStore:
        store: GraphStore
        if self._settings.graph == EMBEDDED:
            from memory_schema.stores.ladybug import LadybugGraph

            store = LadybugGraph(self._folder.path / "graph.lbug", self._memory_id)
        else:
            from memory_schema.stores.neo4j import Neo4jGraph

            store = Neo4jGraph(self._settings, self._memory_id)
        return self._level(store)

    @cached_property
    def vectors(self) -> VectorStore:
        store: VectorStore
        if self._settings.vectors == EMBEDDED:
            from memory_schema.stores.qdrant_edge import EdgeVectors

            store = EdgeVectors(self._folder.path / "vectors")
        else:
            from memory_schema.stores.qdrant_server import ServerVectors

            store = ServerVectors(self._settings, self._memory_id)
        return self._level(store)

    def _level(self, store: StoreT) -> StoreT:
        self._stack.enter_context(closing(store))
        head = self._ledger.versions.head()
        wanted = head.version if head else 0
        whole, begun = store.progress()
        held = min(whole, wanted)
        if begun > held:
            store.undo_after(held)
        for number in range(held + 1, wanted + 1):
            version = self._ledger.versions.get(number)
            assert version is not None
            store.apply(self._folder.record.get(DELTA_STAGE, version.delta, Delta))
        return store


@contextmanager
def open_stores(folder: MemoryFolder, ledger: Ledger, settings: Settings) -> Iterator[Stores]:
    """Lock, open, use, close. Never hold this during inference."""
    with folder.store_lock(), ExitStack() as stack:
        yield Stores(folder, ledger, settings, stack)
