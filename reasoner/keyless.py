"""Answer a question with no language model."""

import time

from memory_schema.facts import Entity
from reasoner.answering import Judge, Verdict
from reasoner.finding import find
from reasoner.grammar import read_question
from reasoner.tools.context import Context


def answer(context: Context, question: str) -> Verdict:
    snapshot = context.snapshot
    with snapshot.reading():
        cameras, named = snapshot.cameras, snapshot.find(Entity, "n.name <> ''")
    labels, actions = snapshot.version.labels, snapshot.settings.action_labels
    plan = read_question(question, cameras, labels, named, actions)
    context.step(f"Read as {plan.reading()}.")
    findings = find(snapshot, context.senses.encoder, plan, time.time())
    for step in findings.steps:
        context.step(step)
    with snapshot.reading():
        return Judge(plan, findings, context.citer).verdict()
