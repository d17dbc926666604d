"""The declaration of the `semantic_layer` stage, and the loading of its inputs."""

from memory_builder.engine.expectations import UNIQUE_ID, between
from memory_builder.engine.reader import StageReader
from memory_builder.engine.stage import HourlyStage
from memory_builder.identity.output import GLOBAL_ENTITIES
from memory_builder.statistics.output import SEMANTIC_LAYER
from memory_builder.statistics.semantic_layer import (
    SemanticInputs,
    SemanticParameters,
    build_semantic_layer,
)
from memory_builder.story.output import EPISODIC_LAYER
from memory_builder.tracks.output import VIEW_TRIPLES
from memory_schema.ledger.parts import Scope


def _load(reader: StageReader, scope: Scope, _: SemanticParameters) -> SemanticInputs:
    old = reader.current(SEMANTIC_LAYER, scope)
    return SemanticInputs(
        scope=scope,
        views=reader.in_slot(VIEW_TRIPLES, scope),
        entities=reader.current(GLOBAL_ENTITIES, scope),
        episodes=reader.current(EPISODIC_LAYER, scope),
        time_zones={device.camera: device.tz for device in reader.devices()},
        carried=reader.carried(SEMANTIC_LAYER, scope),
        known_vectors=old.sentence_vectors if old else [],
    )


SEMANTIC_LAYER_STAGE = HourlyStage(
    output=SEMANTIC_LAYER,
    description="One row is what one camera saw of one kind in one hour, or common sense.",
    version=2,
    inputs=(VIEW_TRIPLES, GLOBAL_ENTITIES, EPISODIC_LAYER),
    parameters=lambda c: SemanticParameters(c.settings.sentences),
    load=_load,
    build=build_semantic_layer,
    checks={"Statistic": [UNIQUE_ID, between("count", 1), between("total_s", 0)]},
)
