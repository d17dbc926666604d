"""Decide what the findings allow to be said."""

from dataclasses import dataclass, field, replace

from memory_schema.durations import spoken_duration
from memory_schema.facts import Sighting
from memory_schema.intervals import merge, total_s
from memory_schema.wording import counted, plural, with_article
from reasoner.citing import Citer, say_when
from reasoner.counting import fewest, most_at_once, occasions
from reasoner.finding import Findings, Found
from reasoner.grammar import Plan
from reasoner.results import Span, Status, Value

MAX_EVIDENCE = 200
# How far a "no" from a detector that can miss things is to be believed.
_ABSENCE = 0.8
_ACTION_ABSENCE = 0.6
# A departure is cited from this long before it, so that the frame still shows who leaves.
_LAST_LOOK_S = 0.5

_VERBS = {"present": "was in view", "enter": "came in", "exit": "left"}
_TIMES = {"present": "stay", "enter": "arrival", "exit": "departure"}


@dataclass(frozen=True)
class Verdict:
    status: Status
    text: str
    value: Value = None
    confidence: float = 0.0
    evidence: list[Span] = field(default_factory=list)
    range: tuple[int, int] | None = None


def cannot_read(plan: Plan) -> str:
    """Return why the plan does not hold the whole question, or nothing if it does."""
    if plan.unused:
        return f"I could not use the words “{' '.join(plan.unused)}”"
    if plan.want is None:
        return "I answer how many, whether, when, how long, who and find"
    if not plan.subject.noun:
        if not plan.subject.description:
            return "the question names nothing to look for"
        plain = plan.action == "present" and not (plan.zone or plan.doing) and plan.at_least == 1
        if plan.want in ("count", "how_long") or not plain:
            return f"I can search for “{plan.subject.description}”, but not follow it"
    if (plan.at_once and plan.want != "whether") or (
        plan.ordinal is not None and plan.want in ("count", "whether")
    ):
        return "I cannot combine those conditions"
    if plan.doing and (plan.zone or plan.action != "present"):
        return "I cannot combine those conditions"
    return ""


class Judge:
    def __init__(self, plan: Plan, findings: Findings, citer: Citer) -> None:
        self._plan, self._findings, self._citer = plan, findings, citer
        subject = plan.subject
        self._thing = subject.description or with_article(subject.name)
        if plan.named:
            self._thing = subject.name
        doing = plan.doing and (plan.doing[1] or "walking with someone")
        self._verb = f"was {doing}" if doing else _VERBS[plan.action]
        self._occasion = f"{doing} spell" if doing else _TIMES[plan.action]

    def verdict(self) -> Verdict:
        plan, findings = self._plan, self._findings
        if why := cannot_read(plan):
            return self._unsure(why)
        if not findings.watched:
            return Verdict(
                "not_covered", f"No indexed footage covers {plan.when.phrase or 'that'}."
            )
        if plan.want == "whether":
            return self._whether()
        if not findings.sure:
            return self._nothing(0 if plan.want == "count" else None)
        return self._count() if plan.want == "count" else self._which()

    def _unsure(self, why: str) -> Verdict:
        closest = sorted(
            [*self._findings.sure, *self._findings.possible, *self._findings.lifeless],
            key=lambda f: -f.score,
        )
        more = " The closest moments are cited." if closest else ""
        return Verdict("unsure", f"I can't tell: {why}.{more}", evidence=self._cite(closest[:5]))

    def _answered(
        self, text: str, value: Value, basis: list[Found], evidence: list[Span]
    ) -> Verdict:
        confidence = round(sum(each.score for each in basis) / len(basis), 2)
        return Verdict("answered", text + self._gap_note(), value, confidence, evidence)

    def _gap_note(self) -> str:
        missing_s = self._findings.missing_s
        return f" {spoken_duration(missing_s)} of that time is not indexed." if missing_s else ""

    def _cite(self, found: list[Found]) -> list[Span]:
        return [self._citer.span(each.fact) for each in found[:MAX_EVIDENCE]]

    def _nothing(self, value: Value, instead: str = "") -> Verdict:
        plan, findings = self._plan, self._findings
        if findings.possible:
            return self._unsure(f"nothing clearly matches {self._thing}")
        if findings.lifeless and not instead:
            return self._unsure("the only figures there never move, so they may be mannequins")
        if not plan.subject.noun and value is False:
            return self._unsure(
                f"no picture matches “{self._thing}”, but small things escape that search"
            )
        seen = instead or f"I found no sign that {self._thing} {self._verb}"
        if plan.when.phrase and findings.missing_s:
            return Verdict("not_covered", f"{seen} in the footage there is, but{self._gap_note()}")
        spans = (self._citer.during(c.name, c.timeline, span) for c, span in findings.watched[:8])
        return Verdict(
            "not_found" if value is None else "answered",
            f"{'No. ' if value is False else ''}{seen}.{self._gap_note()}",
            value,
            _ACTION_ABSENCE if plan.doing else _ABSENCE,
            [span for span in spans if span],
        )

    def _whether(self) -> Verdict:
        plan, sure = self._plan, self._findings.sure
        together = plan.at_once or (plan.at_least > 1 and plan.when.is_point)
        basis = (
            most_at_once(sure)
            if together
            else list({f.entity or f.fact.id: f for f in sure}.values())
        )
        needed = max(plan.at_least, 2 if plan.at_once else 1)
        if len(basis) < needed:
            name = plural(plan.subject.name)
            return self._nothing(
                False, f"I found fewer than {needed} {name}{' at once' * together}" * bool(sure)
            )
        if not plan.subject.noun or plan.subject.description:
            basis = sorted(basis, key=lambda each: -each.score)
        evidence = self._cite(basis if together or plan.subject.description else sure)
        who = counted(len(basis), plan.subject.name) if needed > 1 else self._thing
        verb = self._verb.replace("was", "were" if needed > 1 else "was")
        return self._answered(
            f"Yes, {who} {verb}; see {say_when(evidence[0])}.", True, basis, evidence
        )

    def _count(self) -> Verdict:
        plan, sure = self._plan, self._findings.sure
        assert plan.subject.noun
        if self._findings.possible:
            more = len(self._findings.possible)
            return self._unsure(f"{len(sure)} clearly match {self._thing}, and {more} more may")
        if plan.each_time:
            least = count = occasions(
                sure, shared=plan.doing in (("is", "fighting"), ("walks_with", ""))
            )
            text = f"{counted(count, self._occasion)} of {self._thing}."
        else:
            count, least = len({each.entity for each in sure}), fewest(sure, self._findings.doubts)
            is_plain = self._thing in (
                plan.subject.noun.singular,
                with_article(plan.subject.noun.singular),
            )
            like = "" if is_plain else f" like {self._thing}"
            verb = self._verb.replace("was", "was" if count == 1 else "were")
            text = f"{counted(count, plan.subject.noun.singular)}{like} {verb}."
            if least < count:
                text = f"{least} to {text} Some of them may be the same."
        if lifeless := len(self._findings.lifeless):
            text += f" That leaves out {counted(lifeless, 'motionless figure')}."
        return replace(self._answered(text, count, sure, self._cite(sure)), range=(least, count))

    def _which(self) -> Verdict:
        plan, findings = self._plan, self._findings
        ordered = chosen = findings.sure
        if plan.ordinal is not None:
            if len({each.fact.timeline for each in ordered}) > 1:
                return self._unsure(
                    "these recordings share no clock, so none comes first; name a camera"
                )
            if plan.ordinal >= len(ordered):
                return self._nothing(None, f"I found only {counted(len(ordered), self._occasion)}")
            chosen = [ordered[plan.ordinal]]
            sign = -1 if plan.ordinal < 0 else 1
            if any(sign * other.at_s < sign * chosen[0].at_s for other in findings.possible):
                return self._unsure(f"a doubtful match for {self._thing} may change the order")
        elif plan.subject.description:
            chosen = sorted(ordered, key=lambda each: -each.score)
        first = chosen[0]
        evidence = self._cite(chosen)
        others = f" There {'is' if len(chosen) == 2 else 'are'} {len(chosen) - 1} more." * (
            len(chosen) > 1
        )
        if plan.want == "how_long":
            return self._how_long(chosen, evidence)
        if plan.want == "when":
            evidence = [self._moment(each) for each in chosen[:MAX_EVIDENCE]]
            text = f"{self._thing.capitalize()} {self._verb} at {say_when(evidence[0])}."
            return self._answered(
                text + others, evidence[0].time or evidence[0].start_s, [first], evidence
            )
        name = first.fact.description if isinstance(first.fact, Sighting) else plan.subject.name
        return self._answered(
            f"Found {name} at {say_when(evidence[0])}.{others}", name, [first], evidence
        )

    def _how_long(self, chosen: list[Found], evidence: list[Span]) -> Verdict:
        if len({each.entity for each in chosen}) > 1 or self._plan.when.phrase:
            return self._unsure(f"that does not pick out one stay of {self._thing}")
        seconds = round(total_s(merge((each.fact.from_s, each.fact.to_s) for each in chosen)), 1)
        text = f"{spoken_duration(seconds)}, from {say_when(evidence[0])}."
        return self._answered(text, seconds, chosen, evidence)

    def _moment(self, found: Found) -> Span:
        fact = found.fact
        if self._plan.action == "exit":
            window = max(fact.to_s - _LAST_LOOK_S, fact.from_s), fact.to_s
            return self._citer.during(fact.camera, fact.timeline, window) or self._citer.span(fact)
        return self._citer.span(fact)
