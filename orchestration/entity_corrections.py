"""The user's word on who is who. Each call records it, and the next run applies it."""

from collections.abc import Sequence
from itertools import combinations

from memory_schema.errors import LongtakeError, UsageError
from memory_schema.facts import Entity, PossiblySame, Sighting
from memory_schema.ids import content_id
from memory_schema.intervals import seen_together
from memory_schema.ledger.identities import Identity
from memory_schema.ledger.parts import SLOT_S, scopes_over
from memory_schema.pinning import pin_version
from memory_schema.snapshot import Snapshot
from orchestration.stages import entities, identities
from orchestration.workspace import Workspace

MAX_NAME_CHARACTERS = 200

Group = tuple[Entity, list[Sighting]]


def tidy_name(name: str) -> str:
    name = " ".join(name.encode(errors="replace").decode().split())
    if len(name) > MAX_NAME_CHARACTERS:
        raise UsageError(f"The name is over the limit of {MAX_NAME_CHARACTERS} characters.")
    return name


def find_entity(snapshot: Snapshot, reference: str) -> Group:
    """Take an id, the start of one, or a name."""
    text = reference.encode(errors="replace").decode().strip().lower()
    where = "n.id STARTS WITH $id OR lower(n.name) = $name"
    with snapshot.reading():
        found = snapshot.find(Entity, where, id=f"entity-{text.removeprefix('entity-')}", name=text)
        if len(found) != 1 or not text:
            cause = f"{len(found)} entities fit" if found else "No entity fits"
            raise UsageError(f"{cause} {reference!r}; take an id from `longtake entities`.")
        return found[0], snapshot.find(Sighting, "n.entity = $id", id=found[0].id)


class EntityCorrections:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        if workspace.ledger.parts.drafts():
            raise LongtakeError("An earlier run did not finish; run `longtake index` again first.")
        head = pin_version(workspace.ledger.versions, None, None)
        self._snapshot = Snapshot(workspace.folder, workspace.ledger, workspace.settings, head)

    def name(self, reference: str, name: str) -> None:
        name = tidy_name(name)
        entity, sightings = self._find(reference)
        self._record([], [(entity.model_copy(update={"name": name}), sightings)])

    def merge(self, references: Sequence[str]) -> None:
        found = list(
            {entity.id: (entity, own) for entity, own in map(self._find, references)}.values()
        )
        if len(found) < 2:
            raise UsageError("Give two or more different entities to merge.")
        sightings = [sighting for _, own in found for sighting in own]
        if len({sighting.label == "person" for sighting in sightings}) > 1:
            raise UsageError("A person cannot be merged with a thing.")
        for (first, own), (second, others) in combinations(found, 2):
            if seen_together((s.presence for s in own), [s.presence for s in others]):
                raise UsageError(
                    f"{first.id} and {second.id} are seen together in one view, so they cannot "
                    "be one; split off the wrong sighting first."
                )
        name = next((entity.name for entity, _ in found if entity.name), "")
        merged = found[0][0].model_copy(update={"name": name})
        self._record([entity.id for entity, _ in found[1:]], [(merged, sightings)])

    def split(self, reference: str, tracks: Sequence[str]) -> None:
        """Move the tracks to one new entity; with none named, give each sighting its own."""
        entity, sightings = self._find(reference)
        if unknown := set(tracks) - {sighting.track for sighting in sightings}:
            raise UsageError(f"{entity.id} has no track {min(unknown)}; see `longtake entities`.")
        moving = [s for s in sightings if s.track in tracks] or sightings[1:]
        staying = [sighting for sighting in sightings if sighting not in moving]
        if not (moving and staying):
            raise UsageError("A split must leave at least one sighting on each side.")
        groups = [(entity, staying)]
        for own in [moving] if tracks else [[sighting] for sighting in moving]:
            id = content_id("entity", "split", own[0].track, self._snapshot.version.version)
            groups.append((Entity(id=id, label=own[0].label, description=own[0].description), own))
        self._record([], groups, apart=True)

    def accept(self, first: str, second: str) -> None:
        self._doubted(first, second)
        self.merge([first, second])

    def reject(self, first: str, second: str) -> None:
        self._record([], self._doubted(first, second), apart=True)

    def _doubted(self, *references: str) -> list[Group]:
        pair = [self._find(reference) for reference in references]
        ids = sorted(entity.id for entity, _ in pair)
        doubts = self._snapshot.find(PossiblySame, "$id IN n.entities", id=ids[0])
        if all(doubt.entities != ids for doubt in doubts):
            raise UsageError(
                f"{ids[0]} and {ids[1]} are not a doubtful match; see `possibly_same` in "
                "`longtake entities --json`."
            )
        return pair

    def _find(self, reference: str) -> Group:
        return find_entity(self._snapshot, reference)

    def _record(self, absorbed: list[str], groups: list[Group], apart: bool = False) -> None:
        """Pin each group's sightings to its entity. With `apart`, no two groups are the same."""
        workspace, ledger = self._workspace, self._workspace.ledger
        known = ledger.identities.all()
        with ledger.transaction():
            for id in absorbed:
                ledger.identities.remove(id)
            for entity, sightings in groups:
                own = {entity.id, *absorbed}
                others = {other.id for other, _ in groups if apart}
                for each in known:
                    if each.entity.id in own:
                        others.update(each.apart_from)
                    elif own.intersection(each.apart_from):
                        others.add(each.entity.id)
                anchors = [
                    identities.anchor_of(workspace, s.timeline, s.camera, s.track, s.from_s)
                    for s in sightings
                ]
                identity = Identity(entity=entity, anchors=anchors, apart_from=sorted(others - own))
                ledger.identities.put(identity)
                for s in sightings:
                    # A sighting is published in the hour in which it ends, or in the next.
                    hours = scopes_over(s.timeline, s.to_s - SLOT_S, s.to_s + SLOT_S)
                    ledger.parts.mark_stale(entities.STAGE.name, hours)
