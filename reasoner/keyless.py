"""Answer a question without a language model: parse, execute, render and verify."""

from collections.abc import Callable
from dataclasses import replace

from reasoner.checks.claims import FactClaim, claim_faults, span_faults
from reasoner.context import Context
from reasoner.executor.findings import Unanswerable, entity_ids
from reasoner.executor.occasion_reader import OccasionReader
from reasoner.executor.solver import ClauseSolver
from reasoner.parser.question import parse_question
from reasoner.parser.vocabulary import load_vocabulary
from reasoner.plan import acts
from reasoner.plan.query import Intent
from reasoner.plan.validation import ignored_conditions
from reasoner.rendering.answer_builder import AnswerBuilder
from reasoner.rendering.answers import (
    counts,
    decisions,
    descriptions,
    inferences,
    narratives,
    quotations,
    subjects,
    times,
)
from reasoner.rendering.calibration import confidence
from reasoner.rendering.verdict import Verdict

_MAX_PRONOUN_CANDIDATES = 50

_HANDLERS: dict[Intent, Callable[[AnswerBuilder], Verdict]] = {
    "whether": decisions.whether,
    "count": counts.count,
    "cameras": counts.cameras,
    "camera_count": counts.cameras,
    "when": times.when,
    "how_long": times.how_long,
    "gap": times.gap,
    "who": subjects.who,
    "find": subjects.find,
    "where": subjects.where,
    "name": subjects.name,
    "which_way": subjects.which_way,
    "colour": descriptions.colour,
    "looks": descriptions.looks,
    "place": descriptions.place,
    "said": quotations.said_or_written,
    "text": quotations.said_or_written,
    "happened": narratives.happened,
    "why": inferences.why,
    "follows": inferences.follows,
    "changed": narratives.changed,
    "unusual": inferences.unusual,
    "inference": inferences.speculation,
}


def answer(context: Context, question: str) -> Verdict:
    with context.snapshot.reading():
        solver = ClauseSolver(context)
        plan = parse_question(question, load_vocabulary(context))
        plan.unused += ignored_conditions(plan)
        context.step(f"Read as {plan.reading()}.")
        builder = AnswerBuilder(solver, plan)
        verdict = _dispatch(builder)
        # Reopening frames takes seconds, so it is done only when it could change the answer.
        could_change = verdict.status == "unsure" and builder.matcher.has_borderline
        if could_change and not _is_beyond_grammar(builder):
            builder.matcher.checks_frames = True
            verdict = _dispatch(builder)
        if verdict.status == "answered" and not verdict.kind.startswith("no "):
            verdict = _ambiguous_pronoun(builder) or verdict
        if verdict.status == "answered":
            verdict = _verified(context, verdict)
    sureness = confidence(verdict.kind, verdict.score) if verdict.kind else 0.0
    return replace(verdict, reading=plan.reading(), confidence=sureness)


def _is_beyond_grammar(builder: AnswerBuilder) -> bool:
    plan = builder.plan
    is_scene_search = plan.intent == "find" and plan.scene
    return plan.intent == "inference" or (bool(plan.unused) and not is_scene_search)


def _dispatch(builder: AnswerBuilder) -> Verdict:
    plan = builder.plan
    try:
        if plan.intent == "inference":
            return inferences.speculation(builder)
        if _is_beyond_grammar(builder):
            why = f"I could not use the words “{' '.join(plan.unused)}”"
            return builder.unsure(why, inferences.closest_findings(builder))
        if plan.unbound and plan.unbound is not plan.clause.subject:
            return builder.unsure(f"the question does not say who “{plan.unbound.said}” is")
        if plan.rival and plan.intent in ("whether", "who"):
            return decisions.compare(builder)
        return _HANDLERS[plan.intent](builder)
    except Unanswerable as error:
        return builder.unanswerable(error)


def _ambiguous_pronoun(builder: AnswerBuilder) -> Verdict | None:
    """Abstain if a pronoun has no antecedent and more than one entity could be meant."""
    pronoun, clause = builder.plan.unbound, builder.clause
    if not (pronoun and pronoun.noun):
        return None
    if pronoun.said == "they" and clause.act.mutual:
        # Whoever met, talked or fought is who is meant.
        return None
    period = builder.solver.period(clause)
    act = acts.PRESENT if pronoun.noun.is_person else acts.PASS
    reader = OccasionReader(builder.snapshot, period, pronoun.noun.labels)
    stays = reader.stays(act, _MAX_PRONOUN_CANDIDATES)
    if len(entity_ids(living := [each for each in stays if not each.is_lifeless])) < 2:
        return None
    return builder.unsure(f"“{pronoun.said}” may mean any of several; describe which", living)


def _verified(context: Context, verdict: Verdict) -> Verdict:
    cited = [*(span.fact for span in verdict.evidence), *verdict.facts]
    claims = [FactClaim([id for id in cited if id])]
    claims += [FactClaim(pair, in_order=True) for pair in verdict.orders]
    faults = claim_faults(context, claims) + span_faults(context.snapshot, verdict.evidence)
    if faults:
        context.step(f"Withheld “{verdict.text}”")
        return Verdict("unsure", f"I can't tell: my answer failed its check. {faults[0]}")
    context.step("Looked the cited facts up again, and they hold.")
    return verdict
