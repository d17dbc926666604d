"""Answer "how many": entities, occasions, cameras, and the most or fewest at once."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from memory_schema.facts import WALL, PossiblySame
from memory_schema.results import Span
from memory_schema.text.english import counted
from reasoner.checks.denial import describe_blind_spot, likely_blind_spots, unseen_time
from reasoner.citations import format_when
from reasoner.executor.conditions import cameras_of
from reasoner.executor.findings import (
    Finding,
    Findings,
    count_if_merged,
    crowds,
    entity_ids,
    first_per_entity,
    most_seen_together,
)
from reasoner.executor.occasion_reader import MAX_UNOBSERVED, OccasionReader
from reasoner.executor.temporal_order import merged_occasions
from reasoner.plan import acts
from reasoner.plan.lexicon import PERSON
from reasoner.plan.query import Clause, NounPhrase
from reasoner.rendering.answer_builder import MAX_EVIDENCE, PARTIAL_SEARCH, AnswerBuilder
from reasoner.rendering.clause_text import statement
from reasoner.rendering.totals import MAX_STAYS_READ, most_crowded, stay_totals
from reasoner.rendering.verdict import Verdict

# Arrivals within this time count as simultaneous.
_TOGETHER_S = 2.0
# A shorter lull is taken for a tracking dropout.
_LULL_S = 1.0
# With this many blind spots for each thing counted, no count or range is given. Raising it gives
# counts of views in which more is missed.
_MAX_MISSED_SHARE = 0.5


def tally(found: list[Finding], clause: Clause) -> tuple[int, list[Finding]]:
    """Count entities, occasions or the peak, as the clause asks, with one finding for each."""
    if clause.at_once or clause.extreme == "most":
        if clause.act.instant:
            found = [each._replace(until_s=each.at_s + _TOGETHER_S) for each in found]
        basis = max(crowds(found), key=len, default=[])
    elif clause.each_time or clause.act is acts.EMPTY:
        basis = merged_occasions(found, replace(clause, each_time=True))
    else:
        basis = first_per_entity(found)
    return len(basis), basis


def count(builder: AnswerBuilder) -> Verdict:
    clause = builder.clause
    subject = clause.subject or NounPhrase("people", PERSON, plural=True)
    if clause.extreme == "fewest":
        return _fewest_at_once(builder)
    is_peak = clause.at_once or clause.extreme == "most"
    findings = most_crowded(builder) if is_peak else builder.solve(limit=MAX_STAYS_READ)
    if not subject.noun or (findings.evidence_kind == "pictures" and findings.found):
        why = f"I can search for “{subject.words}”, but not count it"
        return builder.unsure(why, findings.found)
    if not findings.sure:
        return builder.deny(findings, 0)
    if builder.matcher.is_partial:
        return builder.unsure(PARTIAL_SEARCH, findings.found)
    (number, basis), most = tally(findings.sure, clause), tally(findings.found, clause)[0]
    missed = likely_blind_spots(builder.context, findings.period, builder.labels)
    if len(missed) >= _MAX_MISSED_SHARE * number:
        spans = [*map(builder.citer.span, missed)]
        at_least = f"{number} or more" if findings.has_more else number
        why = f"I count {at_least}, but {describe_blind_spot(missed[0])}"
        return replace(builder.unsure(f"{why} at {format_when(spans[0])}"), evidence=spans)
    if unseen := unseen_time(builder.context, findings.period, builder.labels):
        findings.caveat = findings.caveat or unseen.why
    if most != number:
        why = f"{number} clearly match, and {most - number} more may"
        return replace(
            builder.unsure(why, findings.found),
            range=_count_range(builder, findings, most, most + len(missed)),
        )
    if builder.plan.asks_object:
        if not (number := len({id for each in findings.sure for id in each.others})):
            return builder.unsure("the moments are there, but not what it was done to", basis)
        return builder.answered(f"{number}: {builder.statement}", number, findings, findings.sure)
    if not (clause.each_time or clause.act is acts.EMPTY or all(each.entity for each in basis)):
        return builder.unsure("those who took part could not be told apart", basis)
    if findings.has_more:
        total = stay_totals(builder, findings.period)
        number = total.occasions if clause.each_time else total.things
    least, evidence, things = number, None, counted(number, subject.noun.singular)
    if clause.at_once or clause.extreme:
        evidence = _crowd_spans(builder, basis)
        text = f"{things} at once, at {format_when(evidence[0])}"
    elif clause.each_time or clause.act is acts.EMPTY:
        text = f"{builder.statement} {counted(number, 'time')}"
    else:
        own = [t.words for t in subject.traits if t.words != subject.noun.kind and t.kind != "hint"]
        said = f"{things} ({'; '.join(own)})" if own else things
        text = statement(replace(clause, subject=replace(subject, said=said, plural=number != 1)))
        if number > 1 and not findings.has_more:
            doubts = builder.snapshot.get(PossiblySame, entity_ids(findings.sure), "entities")
            least = count_if_merged(findings.sure, doubts)
        if most_seen_together(findings.sure) < number:
            text += ", unless some were counted twice"
        if crossing := _half_in_view(findings):
            least = min(least, number - crossing)
            text += f". Of them, {crossing} had only just come or would leave at once"
    if findings.lifeless:
        figures = counted(len(entity_ids(findings.lifeless)), "motionless figure")
        text += f". That leaves out {figures}"
    if missed:
        text += f". There may be more, since {describe_blind_spot(missed[0])}"
    elif findings.caveat:
        text += f". There may be more, since {findings.caveat}"
    kind = "count" if findings.evidence_kind == "tracks" else ""
    verdict = builder.answered(text, number, findings, basis[:MAX_EVIDENCE], evidence, kind)
    # Each further stay is another chance of a split or missed track.
    score = verdict.score ** min(number, 100) * ((least + 1) / (number + len(missed) + 1)) ** 3
    return replace(
        verdict, range=_count_range(builder, findings, least, number + len(missed)), score=score
    )


def _count_range(
    builder: AnswerBuilder, findings: Findings, least: int, most: int
) -> tuple[int, int] | None:
    """Widen the range by motionless figures and unobserved crossings. None if it has no end."""
    if findings.caveat:
        return None
    clause = builder.clause
    reader = OccasionReader(builder.snapshot, findings.period, builder.labels)
    unobserved = reader.unobserved_crossings(clause.act, builder.solver.state.coverage)
    if len(unobserved) == MAX_UNOBSERVED:
        return None
    is_whole = not (findings.has_more and clause.each_time)
    least = min(least, lower_bound(findings, clause)) if is_whole else least
    return least, most + len(entity_ids(findings.lifeless)) + len(unobserved)


def lower_bound(findings: Findings, clause: Clause) -> int:
    """Return the count if every thing that could have been counted twice was."""
    is_of_things = not (clause.at_once or clause.extreme or clause.each_time)
    return most_seen_together(findings.sure) if is_of_things else tally(findings.sure, clause)[0]


def _half_in_view(findings: Findings) -> int:
    """Return how many are half in the picture at the one moment that is asked about."""
    moments_s = {c.name: a for c, (a, b) in findings.period.watched if b - a < _LULL_S / 2}
    return sum(
        (stay.entered and at_s - stay.from_s < _LULL_S)
        or (stay.exited and stay.to_s - at_s < _LULL_S)
        for each in first_per_entity(findings.sure)
        if (stay := each.stay) and (at_s := moments_s.get(stay.camera)) is not None
    )


def _crowd_spans(builder: AnswerBuilder, crowd: list[Finding]) -> list[Span]:
    start_s, end_s = max(each.at_s for each in crowd), min(each.until_s for each in crowd)
    return [builder.cite_part(each, start_s, max(start_s, end_s)) for each in crowd[:MAX_EVIDENCE]]


def _fewest_at_once(builder: AnswerBuilder) -> Verdict:
    findings = builder.solve()
    if doubt := builder.unless_complete(findings):
        return doubt
    if len({camera.name for camera, _ in findings.period.watched}) > 1:
        return builder.unsure("the fewest in view differs from camera to camera; name one")
    lulls, sure = [], findings.sure
    for camera, (start_s, end_s) in findings.period.watched:
        own = [each for each in sure if each.at_s < end_s and each.until_s > start_s]
        steps = [(max(each.at_s, start_s), 1) for each in own]
        steps += [(min(each.until_s, end_s), -1) for each in own]
        level, since_s = 0, start_s
        for at_s, change in sorted([*steps, (end_s, 0)]):
            is_brief = at_s - since_s < min(_LULL_S, end_s - start_s)
            lulls.append((is_brief, level, since_s, at_s, camera))
            level, since_s = level + change, at_s
    _, level, start_s, end_s, camera = min(lulls, key=lambda lull: lull[:3])
    span = builder.citer.during(camera.name, camera.timeline, (start_s, end_s))
    assert span
    value = level if builder.plan.intent == "count" else span.time or span.start_s
    text = f"{level} at the fewest, at {format_when(span)}"
    return builder.answered(text, value, findings, [], [span], "count")


def busiest(builder: AnswerBuilder) -> Verdict:
    """Say when the most were in view, or which hour or day saw the most."""
    clause, unit = builder.clause, builder.plan.aspect
    if clause.extreme == "fewest" and unit not in ("day", "hour"):
        return _fewest_at_once(builder)
    findings = builder.solve() if unit in ("day", "hour") else most_crowded(builder)
    if not findings.sure:
        return builder.deny(findings, None)
    if unit not in ("day", "hour"):
        number, crowd = tally(findings.sure, clause)
        spans = _crowd_spans(builder, crowd)
        text = f"At {format_when(spans[0])}, with {number} at once"
        value = spans[0].time or spans[0].start_s
        return builder.answered(text, value, findings, crowd, spans, "count")
    zones = {c.name: ZoneInfo(c.tz) for c in findings.period.cameras if c.timeline == WALL}
    form = "%Y-%m-%d" if unit == "day" else "%H:00"
    dated = [
        (datetime.fromtimestamp(each.at_s, zones[each.fact.camera]).strftime(form), each)
        for each in merged_occasions(findings.sure, clause)
        if each.fact.timeline == WALL
    ]
    if not dated or clause.extreme == "fewest":
        why = "I rank only the busiest hour or day" if dated else "this footage has no clock"
        return builder.unsure(why, findings.sure)
    best, number = Counter(name for name, _ in dated).most_common(1)[0]
    basis = [each for name, each in dated if name == best][:MAX_EVIDENCE]
    text = f"{best}, with {counted(number, clause.act.occasion)}"
    return builder.answered(text, best, findings, basis, kind="count")


def cameras(builder: AnswerBuilder) -> Verdict:
    """Say which cameras saw it, how many did, or which saw the most."""
    clause, is_count = replace(builder.clause, extreme=""), builder.plan.intent == "camera_count"
    if clause.is_bare and not builder.clause.extreme:
        period = builder.solver.period(clause)
        names = list(dict.fromkeys(camera.name for camera, _ in period.watched))
        text = f"{counted(len(names), 'camera')}: {', '.join(names[:20])}"
        return builder.answered(text, len(names) if is_count else names, Findings(period), [])
    findings = builder.solve(clause)
    if not (sure := findings.sure):
        return builder.deny(findings, 0 if is_count else None)
    names = cameras_of(sure)
    missed = likely_blind_spots(builder.context, findings.period, builder.labels)
    if {*cameras_of(findings.possible), *(spot.camera for spot in missed)} - set(names):
        return builder.unsure(f"{', '.join(names[:20])} did, and others may have", findings.found)
    if builder.clause.extreme == "fewest" and (doubt := builder.unless_complete(findings)):
        return doubt
    if builder.clause.extreme in ("most", "fewest"):
        counts = {
            camera.name: tally([f for f in sure if f.fact.camera == camera.name], clause)[0]
            for camera in findings.period.cameras
        }
        best = (max if builder.clause.extreme == "most" else min)(counts.values())
        names = [name for name, total in counts.items() if total == best]
        basis = [each for each in sure if each.fact.camera in names]
        text = f"{' and '.join(names[:20])}, with {best}"
        value = names if names[1:] else names[0]
        return builder.answered(text, value, findings, basis, kind="count")
    firsts = {each.fact.camera: each for each in reversed(sure)}
    text = f"{builder.statement} on {counted(len(names), 'camera')}: {', '.join(names[:20])}"
    basis = [*(firsts[name] for name in names if name in firsts), *sure]
    return builder.answered(text, len(names) if is_count else names, findings, basis)
