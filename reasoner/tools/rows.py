"""One way to show a node of any kind."""

from typing import Any

from memory_schema.facts import Chapter, Fact, Timed
from reasoner.layers.story import children_of
from reasoner.results import Result, Span
from reasoner.retrieval.nodes import id_of, kind_of, words_of
from reasoner.tools.context import Context

_MOST_ENTITIES = 20


class Node(Result):
    id: str
    # An event's own kind, or track, entity, keyframe, caption, element, macro_event and so on.
    kind: str
    description: str
    basis: str
    confidence: float | None = None
    entities: list[str] = []
    # Of a chapter: all that it covers, and how many nodes lie directly under it.
    cameras: list[str] = []
    children: int | None = None
    # What the tool has to add, such as a score.
    model_config = Result.model_config | {"extra": "allow"}


class TimedNode(Span, Node):
    pass


def node_row(context: Context, fact: Fact, **more: Any) -> Node:
    own = vars(fact)
    fields = {
        "id": id_of(fact),
        "kind": own.get("kind") or kind_of(fact),
        "description": words_of(fact),
        "basis": "model" if "model" in own else fact.known,
        "confidence": own.get("confidence"),
        "entities": [own["entity"]]
        if "entity" in own
        else own.get("entities", [])[:_MOST_ENTITIES],
        "cameras": own["cameras"] if len(own.get("cameras", ())) > 1 else [],
        "children": len(children_of(fact)) if isinstance(fact, Chapter) else None,
        **more,
    }
    if isinstance(fact, Timed):
        return TimedNode(**context.citer.fields(fact), **fields)
    return Node(**fields)
