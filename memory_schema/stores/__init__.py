"""The graph and vector stores that readers query. Both are projections of the record."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, cached_property
from typing import TypeVar

from memory_schema.delta import STAGE, Delta
from memory_schema.facts import EDGES, NODES
from memory_schema.folder import MemoryFolder
from memory_schema.ids import content_id
from memory_schema.ledger import Ledger
from memory_schema.ledger.notes import REWRITTEN_IN
from memory_schema.settings import EMBEDDED, Settings
from memory_schema.stores.graph import GraphStore
from memory_schema.stores.vectors import VectorStore

# Starts the name of the note that says what a store was filled from.
FILLED = "filled "
# An empty graph is loaded in transactions of about this many facts.
_FILL_FACTS = 50_000

StoreT = TypeVar("StoreT", GraphStore, VectorStore)


@cache
def _tables() -> str:
    fields = {label: list(node.model_fields) for label, node in NODES.items()}
    return content_id("tables", fields, EDGES)


def edition(ledger: Ledger) -> str:
    """A store of another edition has other tables, or rows since erased. It is emptied."""
    return f"{_tables()}/{ledger.notes.get(REWRITTEN_IN, 0)}"


def outdated_stores(ledger: Ledger) -> list[tuple[str, str]]:
    """Return the kind and address of each store that was filled from an earlier edition."""
    filled = ledger.notes.starting(FILLED)
    names = (name.partition(" ") for name, held in filled.items() if held != edition(ledger))
    return [(kind, address) for kind, _, address in names]


def remove_embedded(folder: MemoryFolder, kind: str) -> None:
    """The caller holds the store lock."""
    if kind == "graph":
        # The log goes first: replayed into a new database, it would bring rows back.
        for path in sorted(folder.path.glob(f"{folder.graph_path.name}*"), reverse=True):
            path.unlink()
    elif folder.vectors_path.exists():
        shutil.rmtree(folder.vectors_path)


class Stores:
    """Opens each store on first use, and brings it to the ledger's newest version."""

    def __init__(
        self, folder: MemoryFolder, ledger: Ledger, settings: Settings, stack: ExitStack
    ) -> None:
        self._folder, self.ledger, self._settings, self._stack = folder, ledger, settings, stack
        self._memory_id: str = folder.manifest()["id"]
        # What readers have worked out, by name, with the version that it is true of.
        self.recalled: dict[str, tuple[int, object]] = {}

    @cached_property
    def graph(self) -> GraphStore:
        store: GraphStore
        if self._settings.graph == EMBEDDED:
            from memory_schema.stores.ladybug import LadybugGraph, was_interrupted

            with self._renewing("graph") as outdated:
                if outdated or was_interrupted(self._folder.graph_path):
                    remove_embedded(self._folder, "graph")
            store = LadybugGraph(self._folder.graph_path, self._memory_id)
            self._stack.callback(store.close)
        else:
            from memory_schema.stores.neo4j import Neo4jGraph

            store = self._stack.enter_context(closing(Neo4jGraph(self._settings, self._memory_id)))
            with self._renewing("graph") as outdated:
                if outdated:
                    store.drop()
        if store.progress() == (0, 0):
            self._fill(store)
        return self._level(store)

    @cached_property
    def vectors(self) -> VectorStore:
        store: VectorStore
        if self._settings.vectors == EMBEDDED:
            from memory_schema.stores.qdrant_edge import EdgeVectors

            with self._renewing("vectors") as outdated:
                if outdated:
                    remove_embedded(self._folder, "vectors")
            store = self._stack.enter_context(closing(EdgeVectors(self._folder.vectors_path)))
        else:
            from memory_schema.stores.qdrant_server import ServerVectors

            store = ServerVectors(self._settings, self._memory_id)
            self._stack.callback(store.close)
            with self._renewing("vectors") as outdated:
                if outdated:
                    store.drop()
        return self._level(store)

    def discard(self) -> None:
        """Have both stores emptied and filled anew when they are next opened."""
        for kind in ("graph", "vectors"):
            if self.ledger.notes.get(self._note(kind)):
                self.ledger.notes.put(self._note(kind), "")

    def _note(self, kind: str) -> str:
        return f"{FILLED}{kind} {getattr(self._settings, kind)}"

    @contextmanager
    def _renewing(self, kind: str) -> Iterator[bool]:
        """Say whether the store must be emptied, and note it once that has been done."""
        wanted = edition(self.ledger)
        outdated = self.ledger.notes.get(self._note(kind)) != wanted
        yield outdated
        if outdated:
            self.ledger.notes.put(self._note(kind), wanted)

    def _deltas(self, after: int) -> Iterator[Delta]:
        for version in self.ledger.versions.between(after):
            yield self._folder.record.get(STAGE, version.delta, Delta)

    def _fill(self, store: GraphStore) -> None:
        ends = {row.key: delta.version for delta in self._deltas(1) for row in delta.ended}
        batch: list[Delta] = []
        for delta in self._deltas(0):
            batch.append(delta)
            if sum(len(each.added) for each in batch) >= _FILL_FACTS:
                store.fill(batch, ends)
                batch = []
        if batch:
            store.fill(batch, ends)

    def _level(self, store: StoreT) -> StoreT:
        head = self.ledger.versions.head()
        whole, begun = store.progress()
        held = min(whole, head.version if head else 0)
        if begun > held:
            store.undo_after(held)
        for delta in self._deltas(held):
            self._folder.require_room()
            store.apply(delta)
        return store


@contextmanager
def open_stores(folder: MemoryFolder, ledger: Ledger, settings: Settings) -> Iterator[Stores]:
    """Lock, open, use, close. Never hold this during inference."""
    with folder.store_lock(), ExitStack() as stack:
        yield Stores(folder, ledger, settings, stack)
