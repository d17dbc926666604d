"""Answers from one version of a memory, with the frames that prove them."""

import time
from collections.abc import Callable

from memory_schema.errors import UsageError
from memory_schema.facts import Entity
from memory_schema.ids import content_id
from memory_schema.snapshot import Snapshot
from reasoner.answering import Judge
from reasoner.citing import Citer
from reasoner.finding import find
from reasoner.grammar import read_question
from reasoner.matching import TextEncoder
from reasoner.results import Answer, Match
from reasoner.searching import search_text

MAX_TEXT_CHARACTERS = 2000

_SOURCE_NOTES = {
    "expired": " A cited file has since been overwritten.",
    "gone": " A cited file is gone.",
    "offline": " The archive of a cited file is offline.",
}


def _accept(text: str) -> str:
    if not text.strip():
        raise UsageError("The text is empty; say what to look for.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UsageError(f"The text is over the limit of {MAX_TEXT_CHARACTERS} characters.")
    return text.encode(errors="replace").decode()


class Reasoner:
    """`encoder` gives the text encoder of a vector space. It is called only when one is needed."""

    def __init__(self, snapshot: Snapshot, encoder: Callable[[str], TextEncoder]) -> None:
        self.snapshot, self._encoder = snapshot, encoder

    def ask(self, question: str) -> Answer:
        question, snapshot = _accept(question), self.snapshot
        with snapshot.reading():
            cameras, named = snapshot.cameras, snapshot.find(Entity, "n.name <> ''")
        labels, actions = snapshot.version.labels, snapshot.settings.action_labels
        plan = read_question(question, cameras, labels, named, actions)
        findings = find(snapshot, self._encoder, plan, time.time())
        with snapshot.reading():
            verdict = Judge(plan, findings, Citer(snapshot)).verdict()
        states = {span.source for span in verdict.evidence}
        notes = "".join(note for state, note in _SOURCE_NOTES.items() if state in states)
        version = snapshot.version.version
        answer = Answer(
            id=content_id("answer", version, question, verdict),
            version=version,
            question=question,
            steps=[f"Read as {plan.reading()}.", *findings.steps],
            **vars(verdict) | {"text": verdict.text + notes},
        )
        snapshot.ledger.versions.keep_answer(answer.id, version, answer.model_dump_json())
        return answer

    def search(self, text: str, limit: int) -> list[Match]:
        return search_text(self.snapshot, self._encoder, _accept(text), limit)
