"""When, for how long, and how long between."""

from collections import defaultdict
from dataclasses import replace

from memory_schema.durations import spoken_duration
from memory_schema.intervals import Interval, clip, merge, total_s
from memory_schema.wording import counted
from reasoner.answers.case import MAX_EVIDENCE, Case
from reasoner.answers.counting import busiest
from reasoner.answers.saying import claim, more_of
from reasoner.answers.totals import MOST_READ, totals
from reasoner.citing import say_when
from reasoner.language import acts
from reasoner.language.lexicon import PERSON
from reasoner.language.plans import Clause, Thing
from reasoner.looks.encoding import SURE
from reasoner.planning.findings import Findings, Found, Stuck, crowds, entities
from reasoner.planning.ordering import each_once, length_s
from reasoner.planning.verdicts import Verdict


def foremost(case: Case, findings: Findings) -> list[Found]:
    """Return the sure occasions, each once, with the one that the question most means first."""
    clause = case.clause
    if clause.rank is not None or clause.extreme:
        return findings.sure
    every = each_once(findings.found, clause)
    relation = clause.anchors[0].relation if clause.anchors else "while"
    if relation == "while":
        return sorted((f for f in every if f.score >= SURE), key=lambda each: -each.closeness)
    every = every[::-1] if relation == "before" else every
    if every and every[0].score < SURE and findings.sure:
        raise Stuck(
            "unsure",
            "a doubtful match is nearer in time, or what it is set beside happened twice",
            every,
        )
    return [each for each in every if each.score >= SURE]


def when(case: Case) -> Verdict:
    clause = case.clause
    if clause.extreme in ("most", "fewest"):
        return busiest(case)
    if clause.at_once or (clause.subject and clause.subject.amount and not clause.act.mutual):
        return _when_so_many(case)
    findings = case.solve(limit=MAX_EVIDENCE)
    if not (chosen := foremost(case, findings)):
        return case.nothing(findings, None)
    spans = [case.moment(each) for each in chosen[:MAX_EVIDENCE]]
    more = ". There are many more" if findings.more else more_of(len(chosen))
    text = f"{case.claim} at {say_when(spans[0])}{more * (clause.rank is None)}"
    return case.answered(text, spans[0].time or spans[0].start_s, findings, chosen[:1], spans)


def _when_so_many(case: Case) -> Verdict:
    clause = case.clause
    amount = clause.subject and clause.subject.amount
    findings = case.solve(replace(clause, rank=None))
    if clause.act.instant or (amount and not amount.low):
        return case.unsure("I can say only when so many were in view at once", findings.found)
    groups = [g for g in crowds(findings.sure) if (amount.holds(len(g)) if amount else g[1:])]
    if not (crowd := next(iter(groups[clause.rank or 0 :]), None)):
        return case.nothing(findings, None, "I never found so many at once")
    span = case.during(crowd[-1], crowd[-1].at_s, min(each.until_s for each in crowd))
    text = f"{len(crowd)} were in view at once at {say_when(span)}"
    return case.answered(text, span.time or span.start_s, findings, crowd, [span], "count")


def _within(findings: Findings, found: Found) -> list[Interval]:
    span = found.fact.from_s, found.fact.from_s + length_s(found)
    if found.at_s == found.until_s or findings.period.when.is_point:
        return [span]
    return clip(findings.period.windows.get((found.fact.camera, found.fact.timeline), [span]), span)


def how_long(case: Case) -> Verdict:
    clause, subject = case.clause, case.clause.subject or Thing("", PERSON)
    if clause.is_bare and not case.plan.average:
        return _length_of_footage(case)
    is_picked = clause.rank is not None or bool(clause.extreme)
    findings = case.solve(limit=MAX_EVIDENCE if is_picked else MOST_READ * case.plan.average)
    if not findings.sure:
        return case.nothing(findings, None)
    if findings.possible and not subject.is_one:
        return case.unsure(f"it is not clear how often {case.claim}", findings.found)
    if findings.ground == "pictures":
        return case.unsure("whole pictures are too far apart to time it", findings.sure)
    chosen = findings.sure[:1] if clause.extreme else each_once(findings.sure, clause)
    occasions = counted(len(chosen), clause.act.occasion)
    if case.plan.average:
        seconds = sum(map(length_s, chosen)) / len(chosen)
        if findings.more:
            total = totals(case, findings.period)
            seconds = total.seconds / total.occasions
            occasions = counted(total.occasions, clause.act.occasion)
        text = f"{spoken_duration(seconds)} on average, over {occasions}"
        return case.answered(text, round(seconds, 1), findings, chosen)
    is_each = is_picked or clause.definite or subject.is_one or subject.plural
    is_shared = clause.act.mutual and not each_once(chosen, replace(clause, each_time=True))[1:]
    if is_each and not is_shared and len(entities(chosen)) > 1 and not clause.in_total:
        lengths = ", ".join(spoken_duration(length_s(each)) for each in chosen[:8])
        return case.unsure(f"that does not pick out one of {occasions}: {lengths}", chosen)
    spans: dict[str, list[Interval]] = defaultdict(list)
    for each in chosen:
        spans[each.fact.timeline] += _within(findings, each)
    seconds = sum(total_s(merge(own)) for own in spans.values())
    times = f", over {occasions}" * (len(chosen) > 1 and not is_shared)
    text = f"{spoken_duration(seconds)}{times}, from {say_when(case.span(chosen[0]))}"
    if (stay := chosen[0].stay) and stay is chosen[0].fact and not (stay.entered and stay.exited):
        text += ". The footage does not show both ends, so it may have been longer"
    return case.answered(text, round(seconds, 1), findings, chosen)


def _length_of_footage(case: Case) -> Verdict:
    period = case.solver.period(case.clause)
    spans: dict[str, list[Interval]] = defaultdict(list)
    for camera, span in period.watched:
        spans[camera.timeline].append(span)
    seconds = sum(total_s(merge(own)) for own in spans.values())
    cameras = counted(len(period.cameras), "camera")
    text = f"{spoken_duration(seconds)} of indexed footage, on {cameras}"
    return case.answered(text, round(seconds, 1), Findings(period), [])


def only(case: Case, clause: Clause) -> tuple[Findings, Found]:
    """Return the one occasion that the clause takes for granted."""
    findings = case.solve(clause)
    chosen = each_once(findings.sure, replace(clause, each_time=True))
    if len(chosen) == 1:
        return findings, chosen[0]
    if chosen:
        raise Stuck("unsure", f"{claim(clause)} {len(chosen)} times; say which", chosen)
    if findings.found or findings.blind:
        raise Stuck("unsure", f"it is not clear that {claim(clause)}", findings.found)
    raise Stuck("not_found", f"I found no sign that {claim(clause)}", period=findings.period)


def gap(case: Case) -> Verdict:
    """From the end of the earlier to the start of the later."""
    first, second, relation = case.plan.rival, case.clause, case.plan.aspect
    if first and relation == "before" and second.is_bare:
        findings, own = only(case, first)
        watched = findings.period.watched
        starts_s = [span[0] for camera, span in watched if camera.name == own.fact.camera]
        seconds = round(own.at_s - min(starts_s), 1)
        text = f"{spoken_duration(seconds)} into the footage, at {case.when(own)}"
        return case.answered(text, seconds, findings, [own], [case.moment(own)])
    if not (first and first.subject and second.subject):
        return case.unsure("that names only one end of the gap")
    if second.subject.reference == "pronoun":
        second = replace(second, subject=first.subject)
    elif first.subject.reference == "pronoun":
        first = replace(first, subject=second.subject)
    if first.act is acts.PRESENT and second.act.instant:
        first = replace(first, act=second.act)
    (_, own), (findings, other) = only(case, first), only(case, second)
    if own.fact.timeline != other.fact.timeline:
        return case.unsure("these recordings share no clock", [own, other])
    early, late = sorted((own, other), key=lambda each: each.at_s)
    if relation == ("after" if early is other else "before"):
        return case.unsure(f"it was not {relation} it", [early, late])
    is_brief = (first if early is own else second).act.instant
    seconds = round(max(late.at_s - (early.at_s if is_brief else early.until_s), 0), 1)
    spans = [case.moment(early), case.moment(late)]
    text = f"{spoken_duration(seconds)}, until {say_when(spans[1])}"
    return case.answered(text, seconds, findings, [early, late], spans)
