"""Make the facts of one macro event: its node, and the stored parts of its subgraph."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

from memory_builder.events.event_candidates import EventCandidate
from memory_builder.model_descriptions import VlmSegment
from memory_builder.phrases import shortened
from memory_builder.story.gist import Gist, Highlight
from memory_builder.story.summaries import MacroSummary
from memory_schema.facts import Basis, Element, Family, Frozen, MacroEvent, Relation
from memory_schema.facts.base import formerly
from memory_schema.facts.episodic import ElementKind
from memory_schema.facts.ids import content_id
from memory_schema.geometry.intervals import Interval
from memory_schema.text.english import counted


@dataclass(frozen=True)
class MacroEventParameters:
    # Nothing checks what a vision model asserts. Raising this lets its claims outrank rules.
    model_confidence: float = 0.5
    # Raising them lets a model's actions and titles displace other highlights.
    model_action_interest: float = 0.2
    model_title_interest: float = 0.5
    # Raising it keeps more of a long text on screen.
    max_text_characters: int = 200


class PlacedSegment(Frozen):
    """A vision model's segment, with the time on the timeline at which its file starts."""

    camera: str
    zero_s: float
    segment: Annotated[VlmSegment, formerly("account")]

    @property
    def span(self) -> Interval:
        start_s, end_s = self.segment.start_s, self.segment.end_s
        return round(self.zero_s + start_s, 4), round(self.zero_s + end_s, 4)

    def actions(self, params: MacroEventParameters) -> list[EventCandidate]:
        return [
            EventCandidate(
                id=content_id("event", "action", self.camera, self.span, at),
                kind="action",
                basis="model",
                cameras=[self.camera],
                from_s=round(self.zero_s + action.start_s, 4),
                to_s=round(self.zero_s + action.end_s, 4),
                says=action.text,
                verbatim=True,
                confidence=params.model_confidence,
                interest=params.model_action_interest,
            )
            for at, action in enumerate(self.segment.actions)
        ]


class MacroEventRows(NamedTuple):
    node: MacroEvent
    gist: Gist
    elements: list[Element]
    relations: list[Relation]


def macro_event_rows(
    by_rule: MacroSummary,
    by_model: PlacedSegment | None,
    cut: str,
    position: Mapping[str, Any],
    params: MacroEventParameters,
) -> MacroEventRows:
    start_s, end_s = by_rule.span
    inner = [each for each in by_rule.events if each.from_s >= start_s - 1e-3]
    active = [each for each in by_rule.intervals if each.is_activity]
    gist = by_rule.gist
    if by_model:
        title = Highlight(text=by_model.segment.title, interest=params.model_title_interest)
        gist = gist.model_copy(update={"notes": [title]})
    node = MacroEvent(
        id=content_id("macro", position["recording"], position["media_s"]),
        basis="model" if by_model else "rule",
        title=by_model.segment.title if by_model else by_rule.title(),
        summary=by_model.segment.summary if by_model else by_rule.summary(),
        cameras=sorted({position["camera"], *(each.camera for each in active)}),
        events=[each.id for each in inner],
        tracks=sorted({s.track for s in active if s.track}.union(*(e.tracks for e in inner))),
        place=gist.place,
        cut=cut,
        to_s=round(end_s, 4),
        **position,
    )
    elements, relations = list(_elements(node, by_rule, params)), list(_order(node, inner))
    relations += [
        _relation(node, "temporal_causal", cause.event, cause.relation, each.id, each.confidence)
        for each in by_rule.events
        for cause in each.reasons
    ]
    if by_model:
        things = [
            _element(node, t.kind, t.name, [t.track] if t.track in node.tracks else [], "model")
            for t in by_model.segment.elements
        ]
        ends = [*(thing.id for thing in things), *(each.id for each in by_model.actions(params))]
        elements += things
        for link in by_model.segment.relations:
            triple = ends[link.source], link.predicate, ends[link.target]
            relations.append(
                _relation(node, link.family, *triple, params.model_confidence, "model")
            )
    return MacroEventRows(
        node,
        gist,
        [*{e.id: e for e in elements}.values()],
        [*{r.id: r for r in relations}.values()],
    )


def _element(
    node: MacroEvent, kind: ElementKind, name: str, tracks: list[str], basis: Basis = "rule"
) -> Element:
    id = content_id("element", node.id, kind, name, tracks, basis)
    return Element(id=id, macro_event=node.id, kind=kind, name=name, tracks=tracks, basis=basis)


def _relation(
    node: MacroEvent,
    family: Family,
    source: str,
    predicate: str,
    target: str,
    confidence: float,
    basis: Basis = "rule",
) -> Relation:
    return Relation(
        id=content_id("relation", node.id, source, predicate, target, basis),
        macro_event=node.id,
        family=family,
        source=source,
        predicate=predicate,
        target=target,
        confidence=confidence,
        basis=basis,
    )


def _elements(
    node: MacroEvent, summary: MacroSummary, params: MacroEventParameters
) -> Iterator[Element]:
    if node.place:
        yield _element(node, "place", node.place, node.tracks, "model")
    for event in (event for event in summary.events if event.mutual):
        if (people := len({summary.participants[track].who for track in event.tracks})) > 1:
            yield _element(node, "group", counted(people, "person"), sorted(event.tracks))
    for sign in (each for each in summary.intervals if each.kind == "sign"):
        text = shortened(sign.text, params.max_text_characters)
        yield _element(node, "text", text, [], "observed")


def _order(node: MacroEvent, events: list[EventCandidate]) -> Iterator[Relation]:
    """Link each event to the next of the same track. This says nothing of causes."""
    threads: dict[str, list[EventCandidate]] = {}
    for each in sorted(events, key=lambda each: (*each.span, each.id)):
        for track in (each.tracks or [each.kind]) if each.kind not in ("visit", "text") else ():
            threads.setdefault(track, []).append(each)
    for first, second in (pair for thread in threads.values() for pair in pairwise(thread)):
        order = "before" if first.to_s <= second.from_s else "overlaps"
        basis: Basis = "model" if first.basis == "model" else "observed"
        yield _relation(node, "temporal_causal", first.id, order, second.id, 1.0, basis)
