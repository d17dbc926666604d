"""Find the occasions on which tracked people or objects perform a clause's act."""

from collections.abc import Sequence

from memory_schema.facts import Sighting
from memory_schema.text.english import counted, with_article
from reasoner.appearance.matcher import MAX_TRACKS
from reasoner.checks.denial import check_absence
from reasoner.executor import conditions, scene_search
from reasoner.executor.coreference import CoreferenceResolver
from reasoner.executor.findings import (
    Finding,
    Findings,
    Unanswerable,
    best_scores,
    entity_ids,
    in_order,
)
from reasoner.executor.occasion_reader import OccasionReader, is_stay_act
from reasoner.executor.state import ExecutorState
from reasoner.plan import acts
from reasoner.plan.lexicon import GROUNDS, MOBILE, PERSON, SMALL, Noun
from reasoner.plan.query import Clause, NounPhrase, Trait
from reasoner.scope.period import Period
from reasoner.scores import EVEN, POSSIBLE, SURE

# Labels that the detector gives in place of one another.
_CONFUSED_LABELS = [
    {"car", "truck"}, {"truck", "bus"}, {"bicycle", "motorcycle"}, {"cat", "dog"},
    {"backpack", "handbag"}, {"chair", "couch"},
]  # fmt: skip
# Two movers who are near each other this long may be walking together too slowly to be detected.
_COMPANY_S = 3.0
# Up to this many stays, entities are matched on all their stays, including those out of scope.
_MAX_FULLY_COMPARED = 100
_MAX_CANDIDATES = 300
# The number of empty intervals that get an absence check of their own. The rest are doubtful.
_MAX_EMPTY_CHECKS = 20


def _store_can_answer(clause: Clause, subject: NounPhrase) -> bool:
    """Say whether one store query can find the clause's occasions, apart from appearance."""
    narrowed = (
        subject.clauses, subject.rank is not None, clause.or_acts, clause.object,
        clause.traits, clause.beside, clause.negated, clause.zone, clause.ground, clause.anchors,
        clause.lasting_s, clause.times, clause.views, clause.alone, clause.at_once,
        clause.throughout, clause.extreme in ("most", "fewest"), clause.act is acts.RETURN,
    )  # fmt: skip
    return is_stay_act(clause.act) and not any(narrowed)


class ActionQuery:
    """Solves one clause whose subject has tracks, with weaker evidence as a fallback."""

    def __init__(
        self,
        state: ExecutorState,
        coreference: CoreferenceResolver,
        clause: Clause,
        subject: NounPhrase,
        noun: Noun,
        period: Period,
    ) -> None:
        self._state, self._coreference = state, coreference
        self._snapshot, self._period = state.snapshot, period
        self._clause, self._subject, self._noun = clause, subject, noun
        self._findings = Findings(period, caveat=clause.act.caveat)
        is_small = noun.singular.split()[-1] in SMALL and not noun.is_person
        if is_small or clause.act is acts.CARRY:
            self._findings.caveat = "small things are often missed"
        elif not MOBILE.issuperset(noun.labels):
            self._findings.caveat = "things that do not move are often missed"
        self._meant = coreference.resolve(subject, self._findings)
        self._reader = OccasionReader(state.snapshot, period, noun.labels, self._meant)

    def find(self, limit: int | None) -> Findings:
        clause, findings, meant = self._clause, self._findings, self._meant
        if clause.act is acts.EMPTY:
            narrowed = clause.traits or clause.ground or clause.beside or self._subject.traits
            if meant is not None or narrowed or not self._noun.is_person:
                why = "I can tell only whether a view or zone is empty of people"
                raise Unanswerable("unsure", why)
            findings.found = self._proven_empty(self._reader.empty(clause.zone))
            return findings
        for thing in (self._subject, clause.object) if not is_stay_act(clause.act) else ():
            if thing and self._is_undetected(thing):
                raise Unanswerable("unsure", f"the detector did not find {thing.said}")
        found = self._occasions(limit)
        number = counted(len(found), clause.act.occasion)
        number += " or more" if findings.has_more else ""
        self._state.step(f"Found {number} of {with_article(self._noun.singular)}.")
        findings.evidence_kind = findings.evidence_kind if is_stay_act(clause.act) else "actions"
        found = found or self._fallback()
        if clause.negated or not found:
            found += self._reader.unobserved_crossings(clause.act, self._state.coverage)
        if meant:
            found = [each.capped(meant.get(each.entity, EVEN)) for each in found]
        traits = [*(self._subject.traits if meant is None else ()), *clause.traits]
        found = self._match_appearance(self._apply_conditions(found), self._noun, traits)
        findings.found = [each for each in found if not each.is_lifeless]
        findings.lifeless = [f for f in found if f.is_lifeless and f.score >= SURE]
        return findings

    def _proven_empty(self, spells: list[Finding]) -> list[Finding]:
        """Mark as doubtful the empty intervals that fail the absence check."""

        def is_proven(period: Period) -> bool:
            return check_absence(self._state.context, period).status == "not_found"

        if not spells or is_proven(self._period):
            return spells
        return [
            each
            if at < _MAX_EMPTY_CHECKS
            and is_proven(self._period.narrowed(each.fact.timeline, (each.at_s, each.until_s)))
            else each.capped(EVEN)
            for at, each in enumerate(spells)
        ]

    def _is_undetected(self, thing: NounPhrase) -> bool:
        """Say whether a definite object, such as "the table", was never detected in the period."""
        if not (thing.noun and thing.is_one) or thing.noun.is_person:
            return False
        return not OccasionReader(self._snapshot, self._period, thing.noun.labels).stays(limit=1)

    def _occasions(self, limit: int | None) -> list[Finding]:
        clause, reader = self._clause, self._reader
        is_plain = _store_can_answer(clause, self._subject) and self._period.is_exact
        if limit and is_plain and not self._subject.traits:
            return self._first_stays(limit)
        is_many = limit and is_plain and self._meant is None and self._state.matcher.encoders
        if is_many and reader.count(clause.act) > MAX_TRACKS and (found := self._candidate_stays()):
            return found
        every = clause.act, *clause.or_acts
        if not self._noun.is_person and not all(map(is_stay_act, every)):
            # For animals and objects, only movement is recorded.
            every = tuple(acts.MOVE if act is acts.WALK else act for act in every)
            if any(act is not acts.MOVE and not act.relation for act in every):
                self._findings.caveat = "that is recognised only in people"
        if clause.zone and all(map(is_stay_act, every)):
            return in_order(f for act in every for f in reader.in_zone(clause.zone, act))
        found = in_order(each for act in every for each in reader.of(act))
        if clause.zone:
            return conditions.during(found, reader.triples("in_zone", [clause.zone]))
        return found

    def _first_stays(self, limit: int) -> list[Finding]:
        clause = self._clause
        by_time = "{at} DESC" if (clause.rank or 0) < 0 else "{at}"
        order = {"longest": "from_s - to_s", "shortest": "to_s - from_s"}.get(clause.extreme)
        limit += 4 * abs(clause.rank or 0)
        found = self._reader.stays(clause.act, limit, order or by_time)
        self._findings.has_more = len(found) == limit
        return found

    def _candidate_stays(self) -> list[Finding]:
        """Shortlist from too many stays to compare. An empty list means that all must be read."""
        clause, reader, matcher = self._clause, self._reader, self._state.matcher
        noun, traits = self._noun, self._subject.traits
        # A rank, an extreme or an anchor's bounds ask for the foremost stays, not the most similar.
        if clause.rank is not None or clause.extreme or self._period.bounds:
            found = self._first_stays(_MAX_CANDIDATES)
            sure = [f for f in self._match_appearance(found, noun, traits) if f.score >= SURE]
            self._findings.has_more = len(entity_ids(sure)) > abs(clause.rank or 0) + 1
            return found if self._findings.has_more else []
        among = {"label": list(noun.labels), "camera": [c.name for c in self._period.cameras]}
        if self._period.when.phrase:
            among = {"subject": reader.tracks(clause.act)}
        tracks = matcher.nearest(noun, traits, _MAX_CANDIDATES, **among)
        found = reader.stays(clause.act, tracks=tracks)
        self._findings.has_more = bool(found)
        matcher.is_partial |= bool(found)
        return found

    def _fallback(self) -> list[Finding]:
        act, reader = self._clause.act, self._reader
        if act is acts.WALK_WITH:
            near = [f for f in reader.triples("near", mutual=True) if f.stay and f.stay.moved]
            moving = set(entity_ids(near))
            close = (f for f in near if f.until_s - f.at_s >= _COMPANY_S and moving >= {*f.others})
            return [each.capped(EVEN) for each in close]
        is_posture = act.states in (("sitting",), ("lying",))
        if is_posture and self._noun.is_person and self._state.matcher.encoders:
            posture = Trait("choice", f"a person {act.states[0]}")
            found = self._match_appearance(reader.stays(), self._noun, [posture])
            return [each.capped(EVEN) for each in found if each.score >= SURE]
        if self._meant is None and not self._noun.is_person and is_stay_act(act):
            return self._mislabelled() or self._in_keyframes()
        return []

    def _mislabelled(self) -> list[Finding]:
        own, found = set(self._noun.labels), []
        if len(own) == 1 and self._state.matcher.encoders:
            [label] = own
            confused = set().union(*(pair for pair in _CONFUSED_LABELS if pair & own))
            for other in sorted(confused - own):
                stays = OccasionReader(self._snapshot, self._period, [other]).of(self._clause.act)
                trait = Trait("choice", with_article(label), values=(with_article(other),))
                fitting = self._match_appearance(stays, Noun(other, (other,)), [trait])
                found += [each for each in fitting if each.score > EVEN]
        return in_order(found)

    def _in_keyframes(self) -> list[Finding]:
        """Search the keyframes for a kind of object that was never detected on these cameras."""
        noun, matcher, findings = self._noun, self._state.matcher, self._findings
        where = "n.label IN $labels AND n.camera IN $cameras"
        values = {"labels": [*noun.labels], "cameras": [c.name for c in self._period.cameras]}
        if not matcher.encoders or self._snapshot.first(Sighting, where, **values):
            return []
        self._state.step(f"Compared whole pictures with “{noun.singular}”.")
        seen = scene_search.search_keyframes(
            self._snapshot, matcher, self._period, noun.singular, closely=False
        )
        if found := [each for each in seen.found if each.score >= scene_search.LIKELY]:
            findings.evidence_kind = "pictures"
            findings.caveat = f"the detector missed the {noun.singular}"
        return found if self._clause.act is acts.PRESENT else [f.capped(EVEN) for f in found]

    def _apply_conditions(self, found: list[Finding]) -> list[Finding]:
        clause, findings = self._clause, self._findings
        if found and clause.object:
            found = conditions.done_to(found, self._object_scores(clause.object, found))
        if found and clause.beside and clause.beside.noun:
            found = self._beside(found, clause.beside, clause.beside.noun)
        if found and clause.ground:
            findings.caveat = findings.caveat or "the ground is labelled only coarsely"
            on_it = self._reader.triples("in_region", GROUNDS[clause.ground].split())
            found = conditions.during(found, on_it, otherwise=EVEN)
        if found and clause.alone:
            everyone = OccasionReader(self._snapshot, self._period, PERSON.labels).stays()
            found = conditions.alone(found, everyone)
        return [each for each in found if each.score >= POSSIBLE]

    def _beside(self, found: list[Finding], thing: NounPhrase, noun: Noun) -> list[Finding]:
        if self._is_undetected(thing):
            guess = Trait("guess", f"next to {with_article(noun.singular)}", "around")
            return self._match_appearance(found, self._noun, [guess])
        near = self._reader.triples("near", mutual=True)
        near = conditions.done_to(near, self._object_scores(thing, near))
        # No `near` triple is recorded between two stationary objects.
        return conditions.during(found, near, otherwise=0.0 if self._noun.is_person else EVEN)

    def _object_scores(self, thing: NounPhrase, found: list[Finding]) -> dict[str, float]:
        """Score the objects of these findings against a noun phrase, by entity."""
        assert thing.noun
        if (meant := self._coreference.resolve(thing, self._findings)) is not None:
            return meant
        others = {id for each in found for id in each.others}
        stays = OccasionReader(self._snapshot, self._period, thing.noun.labels, others).stays()
        return best_scores(self._match_appearance(stays, thing.noun, thing.traits))

    def _match_appearance(
        self, found: list[Finding], noun: Noun, traits: Sequence[Trait]
    ) -> list[Finding]:
        if not (found and traits):
            return found
        stays = list({each.stay.id: each.stay for each in found if each.stay}.values())
        is_lasting = all(trait.kind in ("choice", "colour", "garment", "hint") for trait in traits)
        if is_lasting and 0 < len(stays) <= _MAX_FULLY_COMPARED and len(self._snapshot.cameras) > 1:
            every = self._snapshot.get(Sighting, entity_ids(found), "entity")
            others = every[: 5 * _MAX_FULLY_COMPARED]
            stays = list({stay.id: stay for stay in (*stays, *others)}.values())
        fits = self._state.matcher.fit(stays, noun, traits)
        said = "; ".join(trait.words for trait in traits)
        self._state.step(f"Compared the looks of {len(fits)} with: {said}.")
        if self._findings.evidence_kind == "tracks":
            self._findings.evidence_kind = "looks"
        fitted = (
            each._replace(closeness=each.closeness + fit.closeness).capped(fit.score)
            if (fit := fits.get(each.entity))
            else each.capped(EVEN)
            for each in found
        )
        return [each for each in fitted if each.score >= POSSIBLE]
