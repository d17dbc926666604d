"""Whom a noun phrase means: "the woman in red", "the second visitor", "the man who fell"."""

from dataclasses import replace
from typing import TYPE_CHECKING

from reasoner.language.plans import Clause, Thing
from reasoner.looks.encoding import SURE
from reasoner.planning.findings import EVEN, Findings, Stuck, entities, scores_of, without
from reasoner.planning.ordering import choose
from reasoner.planning.period import Period

if TYPE_CHECKING:
    from reasoner.planning.solving import Solver

# Of those that fit "the man in black", the ones this much less close than the best are not meant.
_OUTDONE = 1.0
_ENOUGH = 100


def refer(solver: "Solver", thing: Thing, findings: Findings) -> dict[str, float] | None:
    """Return the entities that a phrase picks out, or None if any of its kind will do."""
    if thing.entities:
        return dict.fromkeys(thing.entities, 1.0)
    bare = replace(thing, reference="any", rank=None, clauses=[], amount=None)
    if thing.clauses or thing.rank is not None:
        own = _picked(solver, thing, bare, findings.period)
    elif thing.is_one and thing.traits:
        own = _described(solver, bare, findings.period)
    else:
        return None
    findings.ground = own.ground if findings.ground == "tracks" else findings.ground
    findings.facts += own.facts
    findings.orders += own.orders
    if not thing.is_one:
        findings.blind = findings.blind or own.blind
        return scores_of(own.found)
    meant = _the_one(solver, thing, own)
    findings.facts += list(meant)
    solver.step(f"Took “{thing.said}” to be {', '.join(list(meant)[:8])}.")
    return meant


def _described(solver: "Solver", bare: Thing, period: Period) -> Findings:
    """Look where and when the question asks, and only then further off."""
    wider, day = solver.around(period), period.when.only_day
    own = solver.solve(Clause(bare, when=period.when), period.cameras, _ENOUGH)
    if not own.sure and (period.when.phrase or len(wider) > len(period.cameras)):
        own = solver.solve(Clause(bare, when=day), wider, _ENOUGH)
    return solver.solve(Clause(bare), wider, _ENOUGH) if day.day and not own.found else own


def _picked(solver: "Solver", thing: Thing, bare: Thing, period: Period) -> Findings:
    """Apply the relative clauses one after another, and the rank with the last."""
    day = period.when.only_day
    clauses = [each for each in thing.clauses if not each.subject] or [Clause()]
    kept: dict[str, float] | None = None
    for each in clauses:
        subject = bare if kept is None else replace(bare, traits=[], entities=[*kept] or [""])
        rank = thing.rank if each is clauses[-1] and each.rank is None else each.rank
        step = replace(
            each, subject=subject, rank=rank, when=each.when if each.when.phrase else day
        )
        own = solver.solve(step, period.cameras, None if rank is None else _ENOUGH, thing.is_one)
        own.found = [f.doubted(kept[f.entity]) if kept else f for f in own.found if f.entity]
        # "The person who came in after her" is the next one.
        if thing.is_one and each.anchors and rank is None and each.anchors[0].relation != "while":
            nearest = replace(each, rank=-(each.anchors[0].relation == "before"))
            own.found = choose(own, nearest, thing.said)
        kept = scores_of(own.found)
    for each in (each for each in thing.clauses if each.subject):
        excluded = solver.solve(Clause(each.subject, when=day), period.cameras)
        own.found = without(own.found, excluded.found)
    return own


def _the_one(solver: "Solver", thing: Thing, own: Findings) -> dict[str, float]:
    best = sorted((f for f in own.sure or own.possible if f.entity), key=lambda f: -f.closeness)
    if not best:
        if why := own.blind or "a motionless figure may be meant" * bool(own.lifeless):
            raise Stuck("unsure", f"I cannot follow {thing.said}: {why}", own.found or own.lifeless)
        raise Stuck("not_found", f"I found no sign of {thing.said}", period=own.period)
    kept = [each for each in best if each.closeness > best[0].closeness - _OUTDONE]
    if thing.rank is not None and len(entities(kept)) > 1:
        raise Stuck("unsure", f"several are equally {thing.said}", kept)
    if own.sure:
        return scores_of(kept)
    # The question says that there is one, so one that is likely and has no rival is meant.
    is_unchecked = solver.looks.has_borderline and not solver.looks.careful
    if len(entities(kept)) > 1 or best[0].score <= EVEN or is_unchecked:
        raise Stuck("unsure", f"nothing clearly matches {thing.said}", best)
    return {best[0].entity: SURE}
