"""Turn the drafts in the ledger into the next version, atomically."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from memory_schema.delta import compare
from memory_schema.facts import Fact
from memory_schema.folder import MemoryFolder
from memory_schema.ledger import Ledger
from memory_schema.ledger.versions import Version
from memory_schema.settings import Settings
from memory_schema.stores import DELTA_STAGE, open_stores


def publish(
    folder: MemoryFolder,
    ledger: Ledger,
    settings: Settings,
    arriving: Iterable[tuple[str, Fact]],
    *,
    reason: str,
    run_id: str = "",
    labels: Collection[str] = (),
) -> Version | None:
    """Publish the drafts' (part digest, fact) pairs. Returns None when no fact changes.

    The ledger's commit comes last and is the only thing that readers believe, so a crash at any
    earlier point leaves rows that no reader sees and that the next opening of the stores removes.
    """
    head = ledger.versions.head()
    number = head.version + 1 if head else 1
    change = compare(ledger.live, number, ledger.parts.leaving(), arriving)
    delta = change.delta
    if not delta.added and not delta.ended:
        with ledger.transaction():
            ledger.live.update([], change.live, [])
            ledger.parts.settle(number - 1)
        return None

    counts = Counter(head.counts if head else {})
    counts.update(row.label for row in delta.added)
    counts.subtract(row.label for row in delta.ended)
    spaces = {embedding.space for _, embedding in delta.added_embeddings()}
    version = Version(
        version=number,
        created_at=datetime.now(UTC),
        reason=reason,
        run_id=run_id,
        delta=folder.record.put(DELTA_STAGE, delta),
        counts=+counts,
        spaces=sorted(spaces.union(head.spaces if head else ())),
        labels=sorted({*labels, *(head.labels if head else ())}),
    )
    with open_stores(folder, ledger, settings) as stores:
        stores.graph.apply(delta)
        stores.vectors.apply(delta)
        with ledger.transaction():
            ledger.live.update(change.ended_ids, change.live, change.links)
            ledger.parts.settle(number)
            ledger.versions.add(version)
    return version
