"""The `global_entities` stage: decide which tracks, in any view, are one person or thing."""

from memory_schema.facts import Entity, Frozen, Sighting
from memory_schema.ids import content_id
from memory_schema.intervals import overlap_s
from memory_schema.ledger.parts import Scope
from memory_schema.vectors import unpack
from orchestration.stages import views
from orchestration.stages.fold import HourPart, Stage
from orchestration.stages.trails import Stay
from orchestration.workspace import Workspace

_SAME_VECTOR = 0.95
_SAME_COLOURS = 0.9
_REMEMBER_S = 1800


class Member(Frozen):
    entity: str
    camera: str
    stay: Stay


class GlobalEntities(HourPart):
    entities: list[Entity]
    sightings: list[Sighting]
    open: list[Member] = []


def build(workspace: Workspace, scope: Scope, carried: list[Member]) -> GlobalEntities:
    members, entities, sightings = list(carried), [], []
    stays = [(p.camera, s) for p in views.STAGE.in_slot(workspace, scope) for s in p.stays]
    for camera, stay in sorted(stays, key=lambda row: (row[1].from_s, row[1].id)):
        window = stay.from_s, stay.to_s
        barred = {
            m.entity
            for m in members
            if m.camera == camera and overlap_s(window, (m.stay.from_s, m.stay.to_s))
        }
        likeness, entity = max(
            ((_likeness(stay, m.stay), m.entity) for m in members if m.entity not in barred),
            default=(0.0, ""),
        )
        basis = "appearance"
        if likeness < _SAME_VECTOR:
            likeness, entity, basis = 1.0, content_id("entity", stay.id), "first"
            entities.append(Entity(id=entity, label=stay.label, description=stay.label))
        members.append(Member(entity=entity, camera=camera, stay=stay))
        shared = {"from_s", "to_s", "recording", "media_s", "moved", "entered", "exited"}
        sightings.append(
            Sighting(
                id=content_id("sighting", stay.id),
                track=stay.id,
                entity=entity,
                camera=camera,
                timeline=scope.timeline,
                label=stay.label,
                description=stay.label,
                confidence=round(stay.score, 2),
                link_basis=basis,
                link_confidence=round(likeness, 2),
                **stay.model_dump(include=shared),
            )
        )
    recent = [m for m in members if m.stay.to_s > scope.window[1] - _REMEMBER_S]
    return GlobalEntities(entities=entities, sightings=sightings, open=recent)


STAGE = Stage("global_entities", 1, GlobalEntities, build)


def _likeness(a: Stay, b: Stay) -> float:
    if a.label != b.label or a.space != b.space or not (a.vector_f16 and b.vector_f16):
        return 0.0
    if unpack(a.colours_f16) @ unpack(b.colours_f16) < _SAME_COLOURS:
        return 0.0
    return float(unpack(a.vector_f16) @ unpack(b.vector_f16))
