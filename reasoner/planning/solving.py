"""Work out a clause: who is meant, what they did, and when."""

from collections.abc import Sequence
from dataclasses import replace

from memory_schema.durations import spoken_duration
from memory_schema.facts import Camera, Sighting
from memory_schema.wording import counted, with_article
from reasoner.coverage import Covered
from reasoner.language import acts
from reasoner.language.lexicon import GROUNDS, PERSON, Noun
from reasoner.language.plans import Anchor, Clause, Thing, Trait
from reasoner.language.times import When
from reasoner.looks.encoding import POSSIBLE, SURE
from reasoner.looks.fitting import Looks
from reasoner.looks.pictures import place_leads
from reasoner.planning import conditions, scenes
from reasoner.planning.findings import EVEN, Findings, Found, Stuck, entities, in_order
from reasoner.planning.ordering import choose, relate
from reasoner.planning.period import Period, lay_out
from reasoner.planning.sources import Sources, is_of_stays
from reasoner.tools.context import Context

# Of those that fit "the man in black", the ones this much less close than the best are not meant.
_OUTDONE = 1.0
# A view is taken for a kind of place that trails the likeliest kind by less than this.
_LIKE_PLACE = -1.5


def is_plain(clause: Clause) -> bool:
    """Say whether the store alone can find the clause's occasions."""
    subject = clause.subject or Thing("", PERSON)
    narrowed = (
        subject.traits, subject.clauses, subject.rank is not None, clause.or_acts, clause.object,
        clause.traits, clause.beside, clause.negated, clause.zone, clause.ground, clause.anchors,
        clause.lasting_s, clause.times, clause.views, clause.alone, clause.at_once,
    )  # fmt: skip
    return (
        bool(subject.noun)
        and is_of_stays(clause.act)
        and clause.act is not acts.RETURN
        and not any(narrowed)
    )


class Solver:
    def __init__(self, context: Context) -> None:
        self.context, self.snapshot = context, context.snapshot
        self.looks, self.covered = Looks(context), Covered(context.snapshot)
        self._told: set[str] = set()

    def step(self, said: str) -> None:
        if said not in self._told:
            self._told.add(said)
            self.context.step(said)

    def period(self, clause: Clause, among: Sequence[Camera] | None = None) -> Period:
        cameras = list(clause.cameras or among or self.snapshot.cameras)
        cameras = [camera for camera in cameras if not clause.zone or clause.zone in camera.zones]
        if clause.place:
            cameras = self._showing(cameras, clause)
        period = lay_out(self.snapshot, self.covered, cameras, clause.when, self.context.now_s)
        if not period.watched:
            what = clause.when.phrase or "that"
            raise Stuck("not_covered", f"No indexed footage covers “{what}”", period=period)
        names = ", ".join(camera.name for camera in cameras[:8]) + " and others" * (
            len(cameras) > 8
        )
        length = "that moment" if period.watched_s < 0.1 else spoken_duration(period.watched_s)
        self.step(f"Searched {length} of indexed footage on {names}.")
        return period

    def _showing(self, cameras: list[Camera], clause: Clause) -> list[Camera]:
        # A shop is often seen from outside, and to come into that view is not to enter the shop.
        least = 0.0 if clause.place == "shop" and clause.act.instant else _LIKE_PLACE
        leads = [place_leads(self.snapshot, self.looks.spaces, c.name) for c in cameras]
        fitting = [
            c for c, own in zip(cameras, leads, strict=True) if own.get(clause.place, -99) >= least
        ]
        if not fitting:
            raise Stuck(
                "unsure", f"no camera or zone is known to show {with_article(clause.place)}"
            )
        self.step(
            f"Took “the {clause.place}” to be the view of {', '.join(c.name for c in fitting)}."
        )
        return fitting

    def solve(
        self,
        clause: Clause,
        among: Sequence[Camera] | None = None,
        limit: int | None = None,
        is_choosing: bool = False,
    ) -> Findings:
        """`limit` says that so many will do. With `is_choosing`, the nearest will be picked."""
        subject, period = clause.subject or Thing("anyone", PERSON), self.period(clause, among)
        if (
            clause.quote
            or clause.act is acts.SHOW
            or (clause.act is acts.SAY and not subject.is_one)
        ):
            findings = self._words(clause, period)
        elif not subject.noun:
            findings = self._sights(clause, subject.words, period)
        else:
            findings = self._doings(clause, subject, subject.noun, period, limit)
        if clause.place and len(period.cameras) < len(
            clause.cameras or among or self.snapshot.cameras
        ):
            findings.blind = findings.blind or f"other cameras may show the {clause.place} too"
        for anchor in clause.anchors:
            findings.found = self.anchored(findings, clause, anchor, is_choosing)
        findings.found = conditions.measured(findings, clause)
        if clause.negated:
            findings = self._the_rest(findings, clause, among)
        if clause.rank is not None or clause.extreme in ("longest", "shortest"):
            findings.found = choose(findings, clause, subject.said)
            findings.more = False
        return findings

    def _words(self, clause: Clause, period: Period) -> Findings:
        events = Sources(self.snapshot, period, ()).events(clause.act.events or acts.SHOW.events)
        self.step(f"Read {counted(len(events), 'line')} of {' or '.join(clause.act.events)}.")
        findings = Findings(
            period, scenes.quoted(events, clause.quote), blind=clause.act.blind, ground="words"
        )
        if clause.subject and clause.subject.is_one:
            findings.found = [each.doubted(EVEN) for each in findings.found]
        return findings

    def _sights(self, clause: Clause, words: str, period: Period) -> Findings:
        self.step(f"Compared whole pictures with “{words}”.")
        findings = scenes.sights(self.snapshot, self.looks, period, words)
        followed = (
            clause.object,
            clause.traits,
            clause.beside,
            clause.zone,
            clause.ground,
            clause.alone,
            clause.lasting_s,
            clause.extreme,
        )
        if clause.act not in (acts.PRESENT, acts.APPEAR) or any(followed) or clause.negated:
            raise Stuck("unsure", f"I can search for “{words}”, but not follow it", findings.found)
        return findings

    def _doings(
        self, clause: Clause, subject: Thing, noun: Noun, period: Period, limit: int | None
    ) -> Findings:
        findings = Findings(period, blind=clause.act.blind)
        meant = self.refer(subject, period, findings)
        sources = Sources(self.snapshot, period, noun.labels, meant)
        if clause.act is acts.EMPTY:
            if meant is not None or not noun.is_person:
                raise Stuck("unsure", "I can tell only whether a view is empty of people")
            findings.found = sources.empty()
            return findings
        if (
            limit
            and is_plain(clause)
            and period.is_exact
            and clause.extreme not in ("most", "fewest")
        ):
            backward = (clause.rank or 0) < 0
            order = {"longest": "from_s - to_s", "shortest": "to_s - from_s"}.get(clause.extreme)
            limit += 4 * abs(clause.rank or 0)
            found = sources.stays(clause.act, limit, order or "{at}" + " DESC" * backward)
            findings.more = len(found) == limit
        elif clause.zone and is_of_stays(clause.act):
            found = _in_zone(sources, clause)
        else:
            found = in_order(f for act in (clause.act, *clause.or_acts) for f in sources.of(act))
            if clause.zone:
                found = conditions.during(found, sources.triples("in_zone", [clause.zone]))
        self.step(
            f"Found {counted(len(found), clause.act.occasion)}{' or more' * findings.more} of {with_article(noun.singular)}."
        )
        if not is_of_stays(clause.act):
            findings.ground = "actions"
        if meant:
            found = [each.doubted(meant[each.entity]) for each in found]
        elif not found and not noun.is_person and is_of_stays(clause.act):
            found = self._overlooked(noun, period, findings, clause)
        found = self._narrow(found, clause, sources, findings)
        traits = [*(subject.traits if meant is None else ()), *clause.traits]
        found = [
            each for each in self.fitted(found, noun, traits, findings) if each.score >= POSSIBLE
        ]
        findings.found = [each for each in found if not (each.stay and each.stay.lifeless)]
        findings.lifeless = [f for f in found if f.stay and f.stay.lifeless and f.score >= SURE]
        return findings

    def _overlooked(
        self, noun: Noun, period: Period, findings: Findings, clause: Clause
    ) -> list[Found]:
        """Before it is denied, a kind of thing that was never detected is sought in whole views."""
        cameras = [camera.name for camera in period.cameras]
        where = "n.label IN $labels AND n.camera IN $cameras"
        if not self.looks.spaces or self.snapshot.first(
            Sighting, where, labels=list(noun.labels), cameras=cameras
        ):
            return []
        was = self.looks.has_borderline, self.looks.careful
        self.looks.careful = False
        seen = scenes.sights(self.snapshot, self.looks, period, noun.singular)
        self.looks.has_borderline, self.looks.careful = was
        self.step(f"Compared whole pictures with “{noun.singular}”.")
        found = [each for each in seen.found if each.score >= EVEN]
        if found:
            findings.ground, findings.blind = "pictures", f"the detector missed the {noun.singular}"
        return found if clause.act is acts.PRESENT else [each.doubted(EVEN) for each in found]

    def _narrow(
        self, found: list[Found], clause: Clause, sources: Sources, findings: Findings
    ) -> list[Found]:
        period = findings.period
        if found and clause.object:
            found = conditions.toward(found, self.scores(clause.object, period, findings, found))
        if found and clause.beside:
            near = sources.triples("near", mutual=True)
            noun = clause.beside.noun
            if (
                noun
                and not noun.is_person
                and not Sources(self.snapshot, period, noun.labels).stays(limit=1)
            ):
                guess = Trait("guess", f"next to {with_article(noun.singular)}", "around")
                found = self.fitted(
                    found, (clause.subject and clause.subject.noun) or PERSON, [guess], findings
                )
            else:
                scores = self.scores(clause.beside, period, findings, near)
                found = conditions.during(found, conditions.toward(near, scores))
        if found and clause.ground:
            findings.blind = findings.blind or "the ground is labelled only coarsely"
            on_it = sources.triples("in_region", GROUNDS[clause.ground].split())
            found = conditions.during(found, on_it, otherwise=EVEN)
        if found and clause.alone:
            found = conditions.alone(found, Sources(self.snapshot, period, PERSON.labels).stays())
        return [each for each in found if each.score >= POSSIBLE]

    def fitted(
        self, found: list[Found], noun: Noun, traits: Sequence[Trait], findings: Findings
    ) -> list[Found]:
        if not (found and traits):
            return found
        stays = list({each.stay.id: each.stay for each in found if each.stay}.values())
        fits = self.looks.fit(stays, noun, traits)
        self.step(f"Compared the looks of {len(fits)} with: {'; '.join(t.words for t in traits)}.")
        findings.ground = "looks" if findings.ground == "tracks" else findings.ground
        return [
            each._replace(closeness=each.closeness + fit.closeness).doubted(fit.score)
            if (fit := fits.get(each.entity))
            else each.doubted(EVEN)
            for each in found
        ]

    def scores(
        self, thing: Thing, period: Period, findings: Findings, found: list[Found]
    ) -> dict[str, float]:
        """Return how well the objects of what was found fit a noun phrase."""
        assert thing.noun
        if (meant := self.refer(thing, period, findings)) is not None:
            return meant
        others = {id for each in found for id in each.others}
        stays = Sources(self.snapshot, period, thing.noun.labels, others).stays()
        return {f.entity: f.score for f in self.fitted(stays, thing.noun, thing.traits, findings)}

    def refer(self, thing: Thing, period: Period, findings: Findings) -> dict[str, float] | None:
        """Return the entities that a phrase picks out, or None if any of its kind will do."""
        if thing.entities:
            return dict.fromkeys(thing.entities, 1.0)
        is_described = thing.is_one and bool(thing.traits)
        if not (is_described or thing.clauses or thing.rank is not None):
            return None
        bare = replace(thing, reference="any", rank=None, clauses=[], amount=None)
        timelines = {camera.timeline for camera in period.cameras}
        wider = [camera for camera in self.snapshot.cameras if camera.timeline in timelines]
        day = period.when.only_day
        if thing.clauses or thing.rank is not None:
            own = self._picked(thing, bare, period.cameras, day)
        else:
            own = self.solve(Clause(bare, when=period.when), period.cameras)
            if not own.sure and (period.when.phrase or len(wider) > len(period.cameras)):
                own = self.solve(Clause(bare, when=day), wider)
            if not own.found and day.day:
                own = self.solve(Clause(bare), wider)
        findings.ground = own.ground if findings.ground == "tracks" else findings.ground
        findings.facts += own.facts
        findings.orders += own.orders
        if not thing.is_one:
            findings.blind = findings.blind or own.blind
            return {each.entity: each.score for each in sorted(own.found, key=lambda f: f.score)}
        meant = self._the_one(thing, own)
        findings.facts += list(meant)
        self.step(f"Took “{thing.said}” to be {', '.join(list(meant)[:8])}.")
        return meant

    def _picked(self, thing: Thing, bare: Thing, cameras: list[Camera], day: When) -> Findings:
        """Apply the relative clauses one after another, and the rank with the last."""
        clauses = [each for each in thing.clauses if not each.subject] or [Clause()]
        kept: dict[str, float] | None = None
        for each in clauses:
            subject = (
                bare if kept is None else replace(bare, traits=[], entities=list(kept) or [""])
            )
            rank = thing.rank if each is clauses[-1] and each.rank is None else each.rank
            when = each.when if each.when.phrase else day
            own = self.solve(
                replace(each, subject=subject, rank=rank, when=when),
                cameras,
                100 if rank is not None else None,
                thing.is_one,
            )
            own.found = [f.doubted(kept[f.entity]) if kept else f for f in own.found if f.entity]
            if (
                thing.is_one
                and each.anchors
                and rank is None
                and each.anchors[0].relation != "while"
            ):
                nearest = replace(each, rank=-(each.anchors[0].relation == "before"))
                own.found = choose(own, nearest, thing.said)
            kept = {f.entity: f.score for f in own.found}
        for each in (each for each in thing.clauses if each.subject):
            excluded = self.solve(Clause(each.subject, when=day), cameras)
            own.found = _without(own.found, excluded.found)
        return own

    def _the_one(self, thing: Thing, own: Findings) -> dict[str, float]:
        best = sorted(own.sure or own.possible, key=lambda each: -each.closeness)
        if not best:
            if own.blind or own.lifeless:
                raise Stuck(
                    "unsure",
                    f"I did not find {thing.said}, but {own.blind or 'a motionless figure may be meant'}",
                    own.lifeless,
                )
            raise Stuck("not_found", f"I found no sign of {thing.said}", period=own.period)
        kept = [each for each in best if each.closeness > best[0].closeness - _OUTDONE]
        if thing.rank is not None and len(entities(kept)) > 1:
            raise Stuck("unsure", f"several are equally {thing.said}", kept)
        if own.sure:
            return {each.entity: each.score for each in sorted(kept, key=lambda each: each.score)}
        # The question says that there is one, so one that is likely and has no rival is meant.
        if (
            len(entities(kept)) > 1
            or best[0].score < EVEN
            or (not self.looks.careful and self.looks.has_borderline)
        ):
            raise Stuck("unsure", f"nothing clearly matches {thing.said}", best)
        return {best[0].entity: SURE}

    def anchored(
        self, findings: Findings, clause: Clause, anchor: Anchor, is_choosing: bool
    ) -> list[Found]:
        inner, period = anchor.clause, findings.period
        assert inner.subject
        inner = replace(inner, when=inner.when if inner.when.phrase else period.when.only_day)
        is_same = inner.subject.reference == "pronoun"
        if is_same:
            if not findings.found:
                return []
            noun = (clause.subject and clause.subject.noun) or PERSON
            inner.subject = Thing(
                inner.subject.words, noun, entities=entities(findings.found) or [""]
            )
        timelines = {camera.timeline for camera in period.cameras}
        wider = [camera for camera in self.snapshot.cameras if camera.timeline in timelines]
        # "The first woman" is the first of those that the same cameras saw.
        is_ranked = inner.rank is not None or bool(inner.subject and inner.subject.rank is not None)
        marks = self.solve(inner, period.cameras if is_ranked else wider)
        assert inner.subject
        if not marks.found and not is_same:
            what = f"that {inner.subject.said} {inner.act.past}"
            if marks.blind:
                raise Stuck("unsure", f"I found no sign {what}, but {marks.blind}", findings.found)
            raise Stuck("not_found", f"I found no sign {what}", period=marks.period)
        findings.facts += marks.facts
        findings.blind = findings.blind or (marks.blind if not marks.sure else "")
        kept = relate(findings, clause, anchor, marks.found, is_choosing)
        self.step(f"Kept the {len(kept)} that are {anchor.relation} [{inner.reading()}].")
        return kept

    def _the_rest(
        self, findings: Findings, clause: Clause, among: Sequence[Camera] | None
    ) -> Findings:
        everyone = self.solve(
            Clause(clause.subject, cameras=clause.cameras, when=clause.when), among
        )
        everyone.found = _without(everyone.found, findings.found)
        if findings.blind:
            everyone.found = [each.doubted(EVEN) for each in everyone.found]
        everyone.ground = findings.ground
        return everyone


def _without(found: list[Found], excluded: list[Found]) -> list[Found]:
    scores = {each.entity: each.score for each in sorted(excluded, key=lambda each: each.score)}
    return [
        each.doubted(EVEN) if each.entity in scores else each
        for each in found
        if scores.get(each.entity, 0) < SURE
    ]


def _in_zone(sources: Sources, clause: Clause) -> list[Found]:
    """A zone is entered and left as a view is."""
    found = []
    for each in sources.triples("in_zone", [clause.zone]):
        assert each.stay
        entered = each.stay.entered or each.at_s > each.stay.from_s + 1
        exited = each.stay.exited or each.until_s < each.stay.to_s - 1
        for act in (clause.act, *clause.or_acts):
            if act is acts.EXIT:
                own = each._replace(at_s=each.until_s) if exited else None
            elif act.instant:
                own = each._replace(until_s=each.at_s) if entered or act is acts.APPEAR else None
            else:
                own = (
                    each
                    if act not in (acts.STILL, acts.PASS) or each.stay.moved == (act is acts.PASS)
                    else None
                )
            if own and sources.period.holds(own.fact, own.at_s, own.until_s):
                found.append(own)
    return in_order(found)
