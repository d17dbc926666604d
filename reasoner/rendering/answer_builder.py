"""The operations that every answer handler uses: solve, cite, answer, abstain and deny."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from memory_schema.facts import Event, Sighting
from memory_schema.results import Span, Value
from memory_schema.text.durations import format_duration
from memory_schema.text.english import sentence, with_article
from reasoner.checks.denial import AbsenceCheck, check_absence
from reasoner.citations import format_when
from reasoner.executor.findings import Finding, Findings, Unanswerable
from reasoner.executor.solver import ClauseSolver
from reasoner.plan.query import Clause, QueryPlan
from reasoner.plan.validation import labels_of
from reasoner.rendering.clause_text import statement, subject_text
from reasoner.rendering.verdict import Verdict
from reasoner.scope.period import Period

MAX_EVIDENCE = 200
PARTIAL_SEARCH = "only the likeliest tracks were compared; name a camera or a day"
# A departure is cited from this long before it, so that the frame still shows who leaves.
_EXIT_LEAD_S = 0.5
_MAX_CLOSEST = 5
# The score of an answer that rests on no single match, such as the number of cameras.
_DEFAULT_SCORE = 0.9


class AnswerBuilder:
    """Builds the verdict for one query plan."""

    def __init__(self, solver: ClauseSolver, plan: QueryPlan) -> None:
        self.solver, self.plan, self.clause = solver, plan, plan.clause
        self.context, self.snapshot = solver.context, solver.snapshot
        self.citer, self.matcher = solver.context.citer, solver.state.matcher
        self.subject, self.statement = subject_text(plan.clause), statement(plan.clause)
        self.labels = labels_of(plan.clause, plan.rival)

    def solve(self, clause: Clause | None = None, limit: int | None = None) -> Findings:
        is_choosing = self.plan.intent not in ("whether", "count", "camera_count")
        return self.solver.solve(clause or self.clause, None, limit, is_choosing)

    @cached_property
    def _names(self) -> dict[str, str]:
        return {each.id: each.name for each in self.snapshot.named}

    def name(self, found: Finding) -> str:
        if found.stay:
            return self._names.get(found.entity) or found.stay.description
        return found.fact.description if isinstance(found.fact, Event) else self.subject

    def name_with_article(self, found: Finding) -> str:
        """Return the name with its article, if it takes one."""
        is_thing = found.stay and found.entity not in self._names
        return with_article(self.name(found)) if is_thing else self.name(found)

    def span(self, found: Finding) -> Span:
        fact = found.fact
        if not fact.recording:
            span = self.citer.during(fact.camera, fact.timeline, (fact.from_s, fact.to_s))
            assert span
            return span
        return self.citer.span(fact)

    def cite(self, found: Sequence[Finding]) -> list[Span]:
        once = {(each.fact.id, each.fact.from_s): each for each in found}
        return [self.span(each) for each in list(once.values())[:MAX_EVIDENCE]]

    def cite_part(self, found: Finding, start_s: float, end_s: float) -> Span:
        """Cite a part of a finding, in the file that holds that part."""
        fact, own = found.fact, self.span(found)
        if not (part := self.citer.part(fact, (start_s, end_s))):
            return own
        return part.model_copy(update={"fact": own.fact, "tracks": own.tracks})

    def cite_moment(self, found: Finding) -> Span:
        if found.fact.from_s < found.fact.to_s <= found.at_s:
            start_s = max(found.at_s - _EXIT_LEAD_S, found.fact.from_s)
            return self.cite_part(found, start_s, found.at_s)
        return self.span(found)

    def when_text(self, found: Finding) -> str:
        return format_when(self.cite_moment(found))

    def who_and_when(self, found: Finding) -> str:
        return f"{self.name_with_article(found)}, at {self.when_text(found)}"

    def cite_period(self, period: Period) -> list[Span]:
        spans = (self.citer.during(c.name, c.timeline, span) for c, span in period.watched[:8])
        return [span for span in spans if span]

    def stays_of(self, entities: Sequence[str]) -> list[Sighting]:
        return self.snapshot.get(Sighting, entities, "entity")

    def answered(
        self,
        text: str,
        value: Value,
        findings: Findings,
        basis: Sequence[Finding],
        evidence: list[Span] | None = None,
        kind: str = "",
    ) -> Verdict:
        evidence = self.cite(basis) if evidence is None else evidence
        facts = [*dict.fromkeys([*findings.facts, *(f.entity for f in basis)])][:MAX_EVIDENCE]
        cited = {*(span.fact for span in evidence), *facts}
        return Verdict(
            "answered",
            sentence(text) + _gap_note(findings.period),
            value,
            evidence=evidence or self.cite_period(findings.period),
            facts=facts,
            orders=[pair for pair in findings.orders if cited.issuperset(pair)][:MAX_EVIDENCE],
            missing_s=findings.period.missing_s,
            kind=kind or findings.evidence_kind,
            score=sum(each.score for each in basis) / len(basis) if basis else _DEFAULT_SCORE,
        )

    def unsure(self, why: str, closest: Iterable[Finding] = ()) -> Verdict:
        best = sorted(closest, key=lambda each: (-each.score, -each.closeness))[:_MAX_CLOSEST]
        more = " The closest moments are cited." if best else ""
        return Verdict("unsure", f"I can't tell: {why}.{more}", evidence=self.cite(best))

    def unless_complete(self, findings: Findings, seen: str = "") -> Verdict | None:
        """Return an abstention if there may be more than the sure findings, and else None."""
        more = f"I found {'no more signs' if findings.found else 'no sign'} that {self.statement}"
        return self._unsure_of_findings(findings) or unproven_denial(
            seen or more, check_absence(self.context, findings.period, self.labels), findings.period
        )

    def _unsure_of_findings(self, findings: Findings) -> Verdict | None:
        if findings.possible:
            return self.unsure(f"it is not clear whether {self.statement}", findings.found)
        if self.matcher.is_partial:
            return self.unsure(PARTIAL_SEARCH, findings.found)
        if findings.caveat:
            seen = "no more signs" if findings.found else "no sign"
            why = f"I found {seen} that {self.statement}, but {findings.caveat}"
            return self.unsure(why, findings.found)
        return None

    def deny(self, findings: Findings, value: Value, instead: str = "") -> Verdict:
        """Answer that nothing was found, unless a doubt or the absence check forbids it."""
        if doubt := self._unsure_of_findings(findings):
            return doubt
        if findings.lifeless and not instead:
            why = "the only figures there never move, so they may be mannequins"
            return self.unsure(why, findings.lifeless)
        seen = instead or f"I found no sign that {self.statement}"
        verdict = self.deny_in_period(seen, findings.period, value, findings.sure)
        if verdict.status in ("not_covered", "unsure"):
            return verdict
        kind = f"no {findings.evidence_kind}"
        return replace(verdict, kind=kind, facts=findings.facts[:MAX_EVIDENCE])

    def deny_in_period(
        self, seen: str, period: Period, value: Value, cited: Sequence[Finding] = ()
    ) -> Verdict:
        absence = check_absence(self.context, period, self.labels)
        return unproven_denial(seen, absence, period) or Verdict(
            "not_found" if value is None else "answered",
            f"{'No. ' if value is False else ''}{sentence(seen)}{_gap_note(period)}",
            value,
            evidence=self.cite(cited) or self.cite_period(period),
            missing_s=period.missing_s,
            kind="no looks",
            score=absence.score,
        )

    def unanswerable(self, error: Unanswerable) -> Verdict:
        if error.status == "not_covered":
            return Verdict("not_covered", f"{error.why}.")
        if error.status == "unsure" or not error.period:
            return self.unsure(error.why, error.closest)
        if self.matcher.is_partial:
            return self.unsure(f"{error.why} among the likeliest tracks; name a camera or a day")
        return self.deny_in_period(error.why, error.period, None, error.closest)


def unproven_denial(seen: str, absence: AbsenceCheck, period: Period) -> Verdict | None:
    if absence.status == "not_found":
        return None
    text = f"{seen}, but {absence.why}."
    text = f"I can't tell: {text}" if absence.status == "unsure" else text
    return Verdict(
        absence.status,
        text,
        evidence=absence.evidence,
        missing_s=period.missing_s,
        is_unproven=True,
    )


def _gap_note(period: Period) -> str:
    missing_s = period.missing_s
    return f" {format_duration(missing_s)} of that time is not indexed." if missing_s else ""
