"""Answer "what happened" and "what changed"."""

from dataclasses import replace

from memory_schema.facts import Event, MacroEvent, Root, SuperEvent, Timed
from reasoner.citations import format_when
from reasoner.executor.findings import Finding, Findings, entity_ids, in_order
from reasoner.executor.occasion_reader import OccasionReader, event_finding
from reasoner.executor.period_comparison import compare
from reasoner.plan import acts
from reasoner.plan.time_spec import TimeMark, TimeSpec
from reasoner.rendering.answer_builder import MAX_EVIDENCE, AnswerBuilder, unproven_denial
from reasoner.rendering.answers.times import single_occasion
from reasoner.rendering.verdict import Verdict
from reasoner.scope.period import Period

MAX_NARRATED = 8
# What happens "after" something, or leads to it, lies within this long.
SOON_S = 120.0
_STATES = ("walking", "running", "standing", "sitting", "lying", "bending")
# These repeat what other events say.
_REDUNDANT_KINDS = ["visit", "text", "action"]


def event_text(found: Finding) -> str:
    fact = found.fact
    if isinstance(fact, Event):
        return f"“{fact.description}” is said" if fact.kind == "speech" else fact.description
    return getattr(fact, "summary", "").rstrip(".") or f"is {getattr(fact, 'value', 'in view')}"


def narrate(builder: AnswerBuilder, found: list[Finding]) -> str:
    lines = [
        f"{format_when(builder.span(each))}: {event_text(each)}." for each in found[:MAX_NARRATED]
    ]
    if len(found) > MAX_NARRATED:
        lines.append(f"And {len(found) - MAX_NARRATED} more.")
    return " ".join(lines)


def near(
    builder: AnswerBuilder, mark: Finding, start_s: float, end_s: float, limit: int = MAX_NARRATED
) -> list[Finding]:
    """Return the events that begin in a window, on the mark's camera or entity, nearest first."""
    where = (
        "n.timeline = $timeline AND n.from_s >= $start AND n.from_s <= $stop "
        "AND NOT n.kind IN $silent AND ($camera IN n.cameras OR $entity IN n.entities)"
    )
    values = {"start": float(start_s), "stop": float(end_s), "silent": _REDUNDANT_KINDS}
    values |= {"timeline": mark.fact.timeline, "camera": mark.fact.camera, "entity": mark.entity}
    order = "from_s DESC" if end_s <= mark.at_s else "from_s"
    return [*map(event_finding, builder.snapshot.find_ordered(Event, where, order, limit, values))]


def happened(builder: AnswerBuilder) -> Verdict:
    clause = builder.clause
    if clause.subject and clause.subject.noun:
        return _actions_of_subject(builder)
    if clause.subject or clause.act is not acts.PRESENT or clause.traits:
        return builder.unsure(f"I cannot follow {builder.subject}")
    findings = Findings(builder.solver.period(replace(clause, when=clause.when.widened(2.0))))
    if clause.anchors:
        _, mark = single_occasion(builder, clause.anchors[0].clause)
        findings.facts.append(mark.fact.id)
        window = {
            "after": (mark.at_s + 0.01, mark.until_s + SOON_S),
            "before": (mark.at_s - SOON_S, mark.at_s - 1),
            "while": (mark.at_s, mark.until_s + 1),
        }
        found = near(builder, mark, *window[clause.anchors[0].relation])
    else:
        found = _finest_events(builder, findings.period)
    found = found if clause.rank is None else found[max(clause.rank, 0) :][:1]
    if not found:
        return builder.deny_in_period("I recognised no event then", findings.period, None)
    is_whole = not (clause.when.phrase or clause.cameras or clause.anchors)
    root = builder.snapshot.first(Root) if is_whole and len(found) > MAX_NARRATED else None
    text = root.summary if root else narrate(builder, found)
    return builder.answered(text, [*map(event_text, found)], findings, found, kind="actions")


def _finest_events(builder: AnswerBuilder, period: Period) -> list[Finding]:
    """Return events, macro events or super events: the finest level short enough to list."""
    (where, values), rank = period.where(shared=True), builder.clause.rank
    silent = "['text', 'action']" if period.when.is_point else "['text', 'action', 'visit']"
    levels: list[tuple[type[Timed], str]] = [
        (Event, f"NOT n.kind IN {silent} AND {where}"),
        (MacroEvent, where),
        (SuperEvent, where),
    ]
    found: list[Finding] = []
    for node, own in levels:
        order = "from_s DESC" if rank == -1 else "from_s"
        facts = builder.snapshot.find_ordered(node, own, order, MAX_EVIDENCE, values)
        found = [event_finding(f) for f in facts if period.overlaps(f, f.from_s, f.to_s)] or found
        if 0 < len(found) <= 2 * MAX_NARRATED or rank is not None:
            break
    return found


def _actions_of_subject(builder: AnswerBuilder) -> Verdict:
    clause, is_one = builder.clause, bool(builder.clause.subject and builder.clause.subject.is_one)
    own = replace(clause, anchors=[], rank=None if is_one else clause.rank)
    findings = builder.solve(own, MAX_EVIDENCE)
    if not (ids := entity_ids(findings.sure)):
        return builder.deny(findings, None)
    if len(ids) > (1 if is_one else MAX_NARRATED):
        return builder.unsure(f"{len(ids)} fit “{builder.subject}”", findings.sure)
    labels = list({each.stay.label for each in findings.sure if each.stay})
    reader = OccasionReader(builder.snapshot, findings.period, labels, ids)
    events = [event for event in reader.events() if event.kind not in _REDUNDANT_KINDS]
    doings = [
        event_finding(e)._replace(entity=id) for e in events for id in ids if id in e.entities
    ]
    doings += reader.triples("is", [*_STATES, *builder.snapshot.settings.action_labels])
    findings.found = in_order(doings)
    for anchor in clause.anchors:
        later = replace(clause, act=acts.APPEAR)
        findings.found = builder.solver.apply_anchor(findings, later, anchor, True)
    if not (found := list({each.fact.id: each for each in findings.sure}.values())):
        return builder.unsure(f"I recognised nothing that {builder.subject} did then")
    value = list(dict.fromkeys(map(event_text, found)))
    text = f"{builder.subject}: {narrate(builder, found)}"
    return builder.answered(text, value, findings, found, kind="actions")


def changed(builder: AnswerBuilder) -> Verdict:
    first, second = builder.clause, builder.plan.rival
    if first.subject or (second and second.subject):
        return builder.unsure("I compare periods, and not things")
    if not second and first.when.phrase:
        return builder.unsure("that names one period; name two, as in “between Monday and Tuesday”")
    if not second:
        first, second = (
            replace(
                first,
                when=TimeSpec(name, TimeMark(0, origin=share), TimeMark(0, origin=share + 0.5)),
            )
            for name, share in (("the first half", 0), ("the second half", 0.5))
        )
    cameras = first.cameras or second.cameras
    periods = [
        builder.solver.period(replace(c, cameras=c.cameras or cameras)) for c in (first, second)
    ]
    rows, absence = compare(builder.context, *periods)
    seen = "I found something in only one of the periods"
    if absence and (doubt := unproven_denial(seen, absence, periods[0])):
        return doubt
    rows = [row for row in rows if row.is_notable]
    lines = [f"{row.what}: {row.first} against {row.second}" for row in rows[:MAX_NARRATED]]
    names = " and ".join(period.when.phrase or period.cameras[0].name for period in periods)
    for period in periods if not lines else ():
        if doubt := builder.unless_complete(Findings(period), "I found no clear difference"):
            return doubt
    text = f"Between {names}: {'; '.join(lines) or 'no clear difference'}"
    spans = [span for period in periods for span in builder.cite_period(period)[:2]]
    findings = Findings(replace(periods[0], missing_s=sum(p.missing_s for p in periods)))
    return builder.answered(text, lines, findings, [], spans, "count")
