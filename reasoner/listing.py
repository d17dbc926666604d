"""List what one version holds."""

from collections import defaultdict

from memory_schema.errors import UsageError
from memory_schema.facts import EVENT_KINDS, Entity, Event, PossiblySame, Sighting, Triple
from memory_schema.snapshot import Snapshot
from reasoner.citing import Citer
from reasoner.lexicon import nouns
from reasoner.results import Doubt, EntityResult, EntitySighting, EventResult, TripleResult


def labels_for(snapshot: Snapshot, label: str | None) -> list[str]:
    if label is None:
        return snapshot.version.labels
    known = {word.casefold(): noun for word, noun in nouns(snapshot.version.labels).items()}
    noun = known.get(label.strip().casefold())
    if noun is None or noun.is_kind:
        raise UsageError(f"The detector has no label {label!r}; try `longtake search {label}`.")
    return list(noun.labels)


def entities(snapshot: Snapshot, label: str | None) -> list[EntityResult]:
    """Return the entities in the order of their first sightings."""
    where, labels = "n.label IN $labels", labels_for(snapshot, label)
    with snapshot.reading():
        cite = Citer(snapshot).fields
        found = {entity.id: entity for entity in snapshot.find(Entity, where, labels=labels)}
        sightings = snapshot.find(Sighting, where, labels=labels)
        doubts = snapshot.find(PossiblySame)
    stays = defaultdict(list)
    others: dict[str, dict[str, Doubt]] = defaultdict(dict)
    for doubt in sorted(doubts, key=lambda doubt: doubt.confidence):
        for own, other in (doubt.entities, doubt.entities[::-1]):
            others[own][other] = Doubt(entity=other, basis=doubt.basis, confidence=doubt.confidence)
    for sighting in sightings:
        link = sighting.model_dump(include={"track", "link_basis", "link_track", "link_confidence"})
        stays[sighting.entity].append(EntitySighting(**cite(sighting), **link))
    return [
        EntityResult(
            **dict(found[id]), possibly_same=list(others[id].values()), sightings=stays[id]
        )
        for id in stays
        if id in found
    ]


def events(snapshot: Snapshot, kind: str | None) -> list[EventResult]:
    kinds = list(EVENT_KINDS) if kind is None else [kind.strip().lower()]
    if kinds[0] not in EVENT_KINDS:
        raise UsageError(
            f"There are no events of kind {kind!r}; the kinds are {', '.join(EVENT_KINDS)}."
        )
    with snapshot.reading():
        cite = Citer(snapshot).fields
        found = snapshot.find(Event, "n.kind IN $kinds", kinds=kinds)
    shown = {"id", "kind", "entities", "description", "language", "confidence"}
    return [EventResult(**cite(event), **event.model_dump(include=shown)) for event in found]


def triples(snapshot: Snapshot, predicate: str | None) -> list[TripleResult]:
    wanted = "_".join((predicate or "").lower().split())
    with snapshot.reading():
        cite = Citer(snapshot).fields
        found = snapshot.find(Triple, "$wanted = '' OR n.predicate = $wanted", wanted=wanted)
        stays = {sighting.track: sighting for sighting in snapshot.find(Sighting)}
    results = []
    for triple in found:
        subject, other = stays[triple.subject], stays.get(triple.object)
        words = subject.description, triple.predicate, other.description if other else triple.value
        results.append(
            TripleResult(
                **cite(triple),
                subject=subject.entity,
                predicate=triple.predicate,
                object=other and other.entity,
                value=triple.value or None,
                description=" | ".join(words),
                confidence=triple.confidence,
            )
        )
    return results
