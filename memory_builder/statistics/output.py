"""The stored output of the `semantic_layer` stage."""

from typing import Annotated

from memory_builder.engine.dataset import Dataset, HourPart
from memory_schema.facts import Embedding, Frozen, Statistic
from memory_schema.facts.base import formerly


class LastSeen(Frozen):
    """Where an entity was last seen."""

    entity: str
    label: str
    camera: str
    to_s: float


class SemanticLayer(HourPart):
    statistics: list[Statistic]
    sentence_vectors: Annotated[list[Embedding], formerly("meanings")]
    open: list[LastSeen] = []


SEMANTIC_LAYER = Dataset("semantic_layer", SemanticLayer)
