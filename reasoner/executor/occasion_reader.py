"""Read the occasions of an act from the graph, within a period."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from memory_schema.facts import Event, Sighting, Timed, Triple
from memory_schema.geometry.intervals import SEAM_S, clip, merge, subtract
from memory_schema.snapshot import Snapshot
from reasoner.executor.findings import Finding, in_order
from reasoner.plan import acts
from reasoner.plan.acts import ActType
from reasoner.scope.coverage import CoverageIndex
from reasoner.scope.period import Period
from reasoner.scores import EVEN, SURE

# Act -> the condition on a stay, and the fields at which the act begins and ends.
_STAY_ACTS = {
    acts.PRESENT: ("true", "from_s", "to_s"),
    acts.VISIT: ("(n.entered OR n.moved)", "from_s", "to_s"),
    acts.APPEAR: ("true", "from_s", "from_s"),
    acts.ENTER: ("n.entered", "from_s", "from_s"),
    acts.RETURN: ("n.entered", "from_s", "from_s"),
    acts.EXIT: ("n.exited", "to_s", "to_s"),
    acts.LAST_SEEN: ("true", "to_s", "to_s"),
    acts.PASS: ("n.moved", "from_s", "to_s"),
    acts.STILL: ("NOT n.moved", "from_s", "to_s"),
}
# Beyond this many ids, reading the whole period and filtering here is quicker than listing them.
_MAX_IDS_IN_QUERY, _MAX_KEY_LOOKUPS = 500, 5000
_MAX_ENTITY_TERMS = 16
# A shorter gap between two stays is taken for a tracking dropout.
_MIN_EMPTY_S = 0.6
# A stay that begins or ends this far inside the footage is not cut off by its start or end.
_IN_VIEW_S = 0.5
MAX_UNOBSERVED = 300
_MIN_RULE_CONFIDENCE = 0.45
_DOWN = ("sitting", "lying", "falling")


def _rule_score(confidence: float) -> float:
    """Map the confidence of a rule, which has passed its own threshold, to a match score."""
    return round(SURE + (1 - SURE) * confidence, 3) if confidence >= _MIN_RULE_CONFIDENCE else EVEN


def is_stay_act(act: ActType) -> bool:
    return act in _STAY_ACTS


def event_finding(event: Timed) -> Finding:
    """Wrap an event or a chapter as a finding with no entity."""
    score = _rule_score(getattr(event, "confidence", 1.0))
    return Finding(event, "", score, event.from_s, event.to_s)


class OccasionReader:
    """Reads the occasions of tracks with these labels, optionally only of these entities."""

    def __init__(
        self,
        snapshot: Snapshot,
        period: Period,
        labels: Sequence[str],
        entities: Collection[str] | None = None,
    ) -> None:
        self._snapshot, self.period = snapshot, period
        self._labels, self._entities = list(labels), entities

    def stays_where(self, act: ActType) -> tuple[str, dict[str, Any]]:
        condition, start, end = _STAY_ACTS[act]
        during, values = self.period.where(start, end)
        values["labels"] = self._labels
        if self._entities is not None and len(self._entities) <= _MAX_IDS_IN_QUERY:
            condition += " AND n.entity IN $entities"
            values["entities"] = sorted(self._entities) or [""]
        return f"n.label IN $labels AND {condition} AND {during}", values

    def of_entities(self, entities: Collection[str]) -> "OccasionReader":
        return OccasionReader(self._snapshot, self.period, self._labels, entities)

    def tracks(self, act: ActType) -> list[str]:
        where, values = self.stays_where(act)
        rows = self._snapshot.select(Sighting, where, "collect(n.track) AS tracks", **values)
        return list(rows[0]["tracks"] or [])

    def count(self, act: ActType) -> int:
        where, values = self.stays_where(act)
        [row] = self._snapshot.select(Sighting, where, "count(*) AS stays", **values)
        return int(row["stays"])

    def stays(
        self,
        act: ActType = acts.PRESENT,
        limit: int | None = None,
        order: str = "",
        tracks: Sequence[str] | None = None,
        condition: str = "",
    ) -> list[Finding]:
        (where, values), (_, start, end) = self.stays_where(act), _STAY_ACTS[act]
        if condition:
            where += f" AND {condition}"
        if tracks is not None:
            where, values["tracks"] = f"{where} AND n.track IN $tracks", list(tracks) or [""]
        order = order.format(at=start) or start
        stays = self._snapshot.find_ordered(Sighting, where, order, limit, values)
        found = (
            Finding(
                stay, stay.entity, stay.confidence, getattr(stay, start), getattr(stay, end), stay
            )
            for stay in stays
            if self._entities is None or stay.entity in self._entities
        )
        return in_order(f for f in found if self.period.overlaps(f.fact, f.at_s, f.until_s))

    def unobserved_crossings(self, act: ActType, coverage: CoverageIndex) -> list[Finding]:
        """Return, as doubtful, stays that begin or end mid-footage with no entry or exit seen."""
        if act not in (acts.ENTER, acts.EXIT, acts.PASS, acts.VISIT):
            return []
        end, by_s = (acts.LAST_SEEN, _IN_VIEW_S) if act is acts.EXIT else (acts.APPEAR, -_IN_VIEW_S)
        unseen = f"NOT {_STAY_ACTS[act][0]} AND (n.moved OR n.label = 'person') AND NOT n.lifeless"
        pictured = {(c.name, c.timeline): coverage.pictured(c) for c in self.period.cameras}
        return [
            each.capped(EVEN)
            for each in self.stays(end, MAX_UNOBSERVED, condition=unseen)
            for at_s in [each.at_s + by_s]
            if clip(pictured[each.fact.camera, each.fact.timeline], (at_s, at_s + 1e-3))
        ]

    def of(self, act: ActType) -> list[Finding]:
        if act is acts.RETURN:
            return self._returns()
        if act is acts.RISE:
            return self._rises()
        if is_stay_act(act):
            return self.stays(act)
        found = self._events(act) if act.events else []
        if act.states:
            found += self.triples("is", act.states)
        if act.relation:
            found += self.triples(act.relation, mutual=act.mutual)
        return in_order(found)

    def by_track(self, tracks: Collection[str]) -> dict[str, Sighting]:
        if len(tracks) <= _MAX_KEY_LOOKUPS:
            return {stay.track: stay for stay in self._snapshot.get(Sighting, tracks, "track")}
        where, values = self.period.where()
        return {stay.track: stay for stay in self._snapshot.find(Sighting, where, **values)}

    def _is_meant(self, stay: Sighting) -> bool:
        return stay.label in self._labels and (
            self._entities is None or stay.entity in self._entities
        )

    def _own_tracks(self) -> list[str] | None:
        if self._entities is None or len(self._entities) > _MAX_IDS_IN_QUERY:
            return None
        return [each.stay.track for each in self.stays() if each.stay] or [""]

    def triples(
        self, predicate: str, meant: Sequence[str] = (), mutual: bool = False
    ) -> list[Finding]:
        where, values = self.period.where()
        where += " AND n.predicate = $predicate"
        values["predicate"] = predicate
        if meant:
            where += " AND n.value IN $meant"
            values["meant"] = list(meant)
        if tracks := self._own_tracks():
            where += " AND (n.subject IN $tracks OR n.object IN $tracks)"
            values["tracks"] = tracks
        triples = self._snapshot.find(Triple, where, **values)
        stays = self.by_track({track for t in triples for track in (t.subject, t.object) if track})
        found: list[Finding] = []
        latest: dict[tuple[str, str], int] = {}
        for triple in triples:
            ends = triple.subject, triple.object
            for own, other in (ends, ends[::-1]) if mutual else (ends,):
                if not (stay := stays.get(own)) or not self._is_meant(stay):
                    continue
                at = latest.get((own, other))
                # Triples are cut at the hour, so adjacent ones are joined again.
                if at is not None and triple.from_s - found[at].until_s < SEAM_S:
                    to_s = max(triple.to_s, found[at].until_s)
                    longer = found[at].fact.model_copy(update={"to_s": to_s})
                    found[at] = found[at]._replace(fact=longer, until_s=to_s)
                    continue
                latest[own, other] = len(found)
                others = (stays[other].entity,) if other in stays else ()
                score = _rule_score(triple.confidence)
                found.append(
                    Finding(triple, stay.entity, score, triple.from_s, triple.to_s, stay, others)
                )
        return [each for each in found if self.period.overlaps(each.fact, each.at_s, each.until_s)]

    def events(self, kinds: Sequence[str] = ()) -> list[Event]:
        where, values = self.period.where(shared=True)
        if kinds:
            where, values["kinds"] = f"n.kind IN $kinds AND {where}", list(kinds)
        if self._entities and len(self._entities) <= _MAX_ENTITY_TERMS:
            named = {f"entity{at}": id for at, id in enumerate(sorted(self._entities))}
            where += f" AND ({' OR '.join(f'${name} IN n.entities' for name in named)})"
            values |= named
        events = self._snapshot.find(Event, where, **values)
        return [each for each in events if self.period.overlaps(each, each.from_s, each.to_s)]

    def _events(self, act: ActType) -> list[Finding]:
        events = self.events(act.events)
        stays = self.by_track({track for event in events for track in event.tracks})
        found = []
        for event in events:
            score = _rule_score(event.confidence)
            cast = {stays[t].entity: stays[t] for t in reversed(event.tracks) if t in stays}
            actors = event.entities if act.mutual else event.subjects or event.entities
            for entity in actors:
                if entity in cast and self._is_meant(cast[entity]):
                    others = tuple(each for each in event.entities if each != entity)
                    span = event.from_s, event.to_s
                    found.append(Finding(event, entity, score, *span, cast[entity], others))
            # People in a fight often cannot be separated, so its event may have no entities.
            if not event.entities and self._entities is None and "person" in self._labels:
                found.append(event_finding(event))
        return found

    def in_zone(self, zone: str, act: ActType) -> list[Finding]:
        """Return the occasions of an act, with the zone in the place of the camera's view."""
        found = []
        for each in self.triples("in_zone", [zone]):
            assert each.stay
            happens = {
                acts.ENTER: each.stay.entered or each.at_s > each.stay.from_s + 1,
                acts.EXIT: each.stay.exited or each.until_s < each.stay.to_s - 1,
                acts.PASS: each.stay.moved,
                acts.STILL: not each.stay.moved,
            }
            if happens.get(act, True):
                at_s = each.until_s if act in (acts.EXIT, acts.LAST_SEEN) else each.at_s
                found.append(each._replace(at_s=at_s, until_s=at_s) if act.instant else each)
        return [each for each in found if self.period.overlaps(each.fact, each.at_s, each.until_s)]

    def _returns(self) -> list[Finding]:
        arrivals = self.stays(acts.RETURN)
        stays = defaultdict(list)
        for stay in self._snapshot.get(Sighting, (each.entity for each in arrivals), "entity"):
            stays[stay.entity].append((stay.from_s, stay.to_s))
        starts = {id: {a for a, _ in merge(own, SEAM_S)[1:]} for id, own in stays.items()}
        return [each for each in arrivals if each.at_s in starts[each.entity]]

    def _rises(self) -> list[Finding]:
        down = self.triples("is", _DOWN)
        since_s = {each.entity: each.at_s for each in reversed(down)}
        up = self.triples("is", ("standing", "walking", "running")) if down else []
        return [each for each in up if each.at_s > since_s.get(each.entity, float("inf")) + 1]

    def empty(self, zone: str) -> list[Finding]:
        """Return the intervals in which no camera of the period sees a matching track."""
        busy, watched = defaultdict(list), defaultdict(list)
        for each in self.triples("in_zone", [zone]) if zone else self.stays():
            if each.stay and not each.stay.lifeless:
                busy[each.fact.timeline].append((each.at_s, each.until_s))
        for camera, span in self.period.watched:
            watched[camera.timeline].append((span, camera.name))
        found = []
        for timeline, own in watched.items():
            for start_s, end_s in merge((span for span, _ in own), 0.01):
                for gap in subtract((start_s, end_s), busy[timeline]):
                    if gap[1] - gap[0] >= min(_MIN_EMPTY_S, end_s - start_s):
                        name = next(name for (a, b), name in own if a - 0.01 <= gap[0] <= b)
                        where = {"camera": name, "timeline": timeline, "recording": ""}
                        blank = Timed(id="", media_s=0, from_s=gap[0], to_s=gap[1], **where)
                        found.append(Finding(blank, "", 0.9, *gap))
        return in_order(found)
