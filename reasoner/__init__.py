"""Answers from one version of a memory, with the frames that prove them."""

from collections.abc import Mapping
from typing import Any

from memory_schema.errors import UsageError
from memory_schema.ids import content_id
from memory_schema.snapshot import Snapshot
from reasoner import keyless
from reasoner.results import Answer, Match
from reasoner.searching import search_picture, search_text
from reasoner.tools.context import Context, OnStep, Photo, Senses
from reasoner.tools.registry import MAX_TEXT_CHARACTERS, Page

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
    def __init__(self, snapshot: Snapshot, senses: Senses) -> None:
        self.snapshot, self.senses = snapshot, senses

    def ask(self, question: str, on_step: OnStep | None = None) -> Answer:
        question, context = _accept(question), Context(self.snapshot, self.senses, on_step)
        verdict = keyless.answer(context, question)
        states = {span.source for span in verdict.evidence}
        notes = "".join(note for state, note in _SOURCE_NOTES.items() if state in states)
        facts = [*(span.fact for span in verdict.evidence), *vars(verdict).get("facts", [])]
        version = self.snapshot.version.version
        answer = Answer(
            id=content_id("answer", version, question, verdict),
            version=version,
            question=question,
            steps=context.steps,
            **vars(verdict)
            | {"text": verdict.text + notes, "facts": list(dict.fromkeys(filter(None, facts)))},
        )
        self.snapshot.ledger.versions.keep_answer(answer.id, version, answer.model_dump_json())
        return answer

    def search(self, text: str, limit: int) -> list[Match]:
        return search_text(self.snapshot, self.senses.encoder, _accept(text), limit)

    def search_by_photo(self, photo: Photo, limit: int) -> list[Match]:
        return search_picture(self.snapshot, self.senses.embed_photo(photo), limit)

    def tool(self, name: str, arguments: Mapping[str, Any]) -> Page:
        from reasoner.tools.catalogue import tool_named

        return tool_named(name).call(Context(self.snapshot, self.senses), arguments)
