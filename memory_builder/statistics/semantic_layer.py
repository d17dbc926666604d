"""Build one hour's statistics, which add up over any longer period, and its sentence vectors."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import combinations
from typing import NamedTuple
from zoneinfo import ZoneInfo

from memory_builder.identity.output import GlobalEntities
from memory_builder.statistics.output import LastSeen, SemanticLayer
from memory_builder.statistics.sentence_vectors import sentence_vectors
from memory_builder.story.output import EpisodicLayer
from memory_builder.tracks.appearance import LifelessParameters, lifeless_ids
from memory_builder.tracks.output import ViewTriples
from memory_schema.facts import WALL, Embedding, Event, Sighting, Statistic
from memory_schema.facts.ids import content_id
from memory_schema.facts.semantic import ROUTE_S, duration_bucket
from memory_schema.geometry.intervals import TOGETHER_S, max_concurrent
from memory_schema.ledger.parts import SLOT_S, Scope

_SOCIAL_KINDS = ("walk_together", "meeting", "conversation", "handover")


@dataclass(frozen=True)
class SemanticParameters:
    # The `sentences` setting.
    sentence_model: str
    lifeless: LifelessParameters = field(default_factory=LifelessParameters)
    # An entity seen this soon after it left another view came from there. Raising it counts
    # separate visits as routes.
    max_route_s: float = ROUTE_S
    # A shorter overlap is one track handing over to the next. Raising it undercounts crowds.
    together_s: float = TOGETHER_S
    # A larger group gives no pairs of companions. Raising it adds rows with its square.
    max_companions: int = 8


@dataclass(frozen=True)
class SemanticInputs:
    scope: Scope
    views: list[ViewTriples]
    entities: GlobalEntities | None
    episodes: EpisodicLayer | None
    # By camera. A change of zone marks that camera's hours stale, so it is in no recipe.
    time_zones: Mapping[str, str]
    carried: list[LastSeen]
    # This hour's sentence vectors as they were last built, which need no inference again.
    known_vectors: list[Embedding]


class _Occurrence(NamedTuple):
    camera: str
    time_s: float
    kind: str
    subject: str = ""
    object: str = ""
    seconds: float = 0.0


def build_semantic_layer(inputs: SemanticInputs, params: SemanticParameters) -> SemanticLayer:
    scope, episodes = inputs.scope, inputs.episodes
    sightings = [s for s in inputs.entities.sightings if not s.lifeless] if inputs.entities else []
    last_seen = {each.entity: each for each in inputs.carried}
    found = [each for view in inputs.views for each in _in_view(view, scope, params)]
    found += _of_sightings(sightings, last_seen, params)
    found += _of_events(episodes.events if episodes else [], last_seen, params)
    since_s = scope.window[1] - params.max_route_s
    facts = episodes.facts() if episodes else []
    return SemanticLayer(
        statistics=list(_statistics(found, inputs)),
        sentence_vectors=sentence_vectors(params.sentence_model, facts, inputs.known_vectors),
        open=[each for _, each in sorted(last_seen.items()) if each.to_s > since_s],
    )


def _statistics(occurrences: list[_Occurrence], inputs: SemanticInputs) -> Iterator[Statistic]:
    scope = inputs.scope
    lengths_s: dict[tuple[str, float, str, str, str], list[float]] = defaultdict(list)
    for each in occurrences:
        hour_s = float(each.time_s // SLOT_S * SLOT_S)
        lengths_s[each.camera, hour_s, each.kind, each.subject, each.object].append(each.seconds)
    places = {
        view.camera: place
        for view in inputs.views
        for place, _ in Counter(f.place for f in view.keyframes if f.place).most_common(1)
    }
    for key, own in sorted(lengths_s.items()):
        camera, hour_s, kind, subject, object = key
        local = datetime.fromtimestamp(hour_s, ZoneInfo(inputs.time_zones.get(camera, "UTC")))
        yield Statistic.model_validate(
            {
                "id": content_id("statistic", scope, key),
                "camera": camera,
                "timeline": scope.timeline,
                "from_s": hour_s,
                "hour": local.hour if scope.timeline == WALL else -1,
                "weekday": local.weekday() if scope.timeline == WALL else -1,
                "place": places.get(camera, ""),
                "kind": kind,
                "subject": subject,
                "object": object,
                "count": len(own),
                "total_s": round(sum(own), 2),
            }
        )


def _in_view(view: ViewTriples, scope: Scope, params: SemanticParameters) -> Iterator[_Occurrence]:
    start_s, end_s = scope.window
    occurrence = partial(_Occurrence, view.camera, start_s)
    if watched_s := sum(c.to_s - c.from_s for c in view.coverage if c.state == "indexed"):
        yield occurrence("watched", seconds=watched_s)
    lifeless = lifeless_ids((*view.stays, *view.open), params.lifeless)
    paths = sorted((p for p in view.paths if p.track not in lifeless), key=lambda p: p.times_s[0])
    spans = defaultdict(list)
    for at, first in enumerate(paths):
        left_s = min(first.to_s, end_s)
        spans[first.label].append((first.times_s[0], left_s))
        yield occurrence("contains", first.label, seconds=left_s - first.times_s[0])
        for second in paths[at + 1 :]:
            if second.times_s[0] >= left_s:
                break
            one, other = sorted((first.label, second.label))
            yield occurrence("together", one, other, min(left_s, second.to_s) - second.times_s[0])
    for label, own in spans.items():
        yield occurrence("crowd", label, str(max_concurrent(own, params.together_s)))
    labels = {path.track: path.label for path in paths}
    for triple in view.triples:
        if triple.predicate == "in_zone" and (label := labels.get(triple.subject, "")):
            yield occurrence("zone", label, triple.value, triple.to_s - triple.from_s)


def _of_sightings(
    sightings: list[Sighting], last_seen: dict[str, LastSeen], params: SemanticParameters
) -> Iterator[_Occurrence]:
    """Also brings `last_seen` up to date."""
    for each in sorted(sightings, key=lambda each: (each.from_s, each.id)):
        if each.entered or each.exited:
            length_s = each.to_s - each.from_s
            bucket = str(duration_bucket(length_s))
            yield _Occurrence(each.camera, each.from_s, "stay", each.label, bucket, length_s)
        last = last_seen.get(each.entity)
        if (
            last
            and last.camera != each.camera
            and 0 <= (way_s := each.from_s - last.to_s) <= params.max_route_s
        ):
            yield _Occurrence(each.camera, each.from_s, "route", each.label, last.camera, way_s)
        if last is None or each.to_s > last.to_s:
            last_seen[each.entity] = LastSeen(**each.model_dump(include=set(LastSeen.model_fields)))


def _of_events(
    events: list[Event], last_seen: Mapping[str, LastSeen], params: SemanticParameters
) -> Iterator[_Occurrence]:
    labels = {entity: each.label for entity, each in last_seen.items()}
    for each in events:
        length_s = each.to_s - each.from_s
        actor = next((labels[entity] for entity in each.subjects if entity in labels), "")
        yield _Occurrence(each.camera, each.from_s, "happens", each.kind, actor, length_s)
        people = sorted(e for e in each.entities if labels.get(e, "person") == "person")
        if each.kind in _SOCIAL_KINDS and len(people) <= params.max_companions:
            for one, other in combinations(people, 2):
                yield _Occurrence(each.camera, each.from_s, "company", one, other, length_s)
