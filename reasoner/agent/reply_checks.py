"""Check a language model's answer before the user sees it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from string import ascii_uppercase as LETTERS
from typing import Any

from memory_schema.results import Span
from memory_schema.stores.bm25 import document_terms, needed_terms
from reasoner import keyless
from reasoner.agent.prompts import Claim, Reply, Ruling
from reasoner.agent.scratchpad import Scratchpad, ShownRow, as_json
from reasoner.checks.claims import FactClaim, cite, claim_faults
from reasoner.context import Context
from reasoner.llm.errors import BadReply
from reasoner.multiple_choice import is_denial
from reasoner.rendering.verdict import Verdict

# The confidence of an answer that the keyless planner could not confirm is capped here. It is not
# calibrated, since accuracy depends on the model.
_MAX_UNCONFIRMED = 0.6
_MAX_INFERRED = 0.4
_MAX_CLOSEST = 5
_CHINESE = re.compile(r"[\u3400-\u9fff]")

# In English, and in Chinese.
_FAILED = (
    "I can't tell: the model's answer did not pass its checks.",
    "无法确定：模型的回答未通过核查。",
)
_NO_ANSWER = ("I can't tell: the model reached no answer.", "无法确定：模型没有得出答案。")
_UNSURE = ("I can't tell from this footage.", "根据这些录像无法确定。")
_UNCOVERED = ("No indexed footage covers that.", "没有覆盖该时间或地点的已索引录像。")
_INFERENCE = ("This is inference, not something seen: ", "以下是推断，并非直接所见：")
_PARTIAL = (" Part of that time is not indexed.", "其中部分时间没有已索引的录像。")


class ReplyChecker:
    """Checks replies against the graph, the keyless planner and a second, judging request."""

    def __init__(
        self,
        context: Context,
        scratchpad: Scratchpad,
        question: str,
        choices: Sequence[str],
        judge: Callable[[Reply, list[Any]], Ruling],
    ) -> None:
        self._context, self._scratchpad, self._judge = context, scratchpad, judge
        self._question, self._letters = question, dict(zip(LETTERS, choices, strict=False))
        self._in_chinese = len(_CHINESE.findall(question)) > len(re.findall(r"[a-z]+", question))
        self._absence: Verdict | None = None

    def faults(self, reply: Reply) -> list[str]:
        """Return the reply's faults. Checks that need no request to the model come first."""
        if reply.status == "unsure":
            return []
        if self._letters and (reply.status != "answered" or not self._letter(reply)):
            return [f"Be answered or unsure, with value one of {', '.join(self._letters)}."]
        if reply.status == "not_covered":
            return list(self._coverage_faults(reply))
        faults = [fault for claim in reply.claims for fault in self._claim_faults(claim)]
        if self._in_chinese and not _CHINESE.search(reply.text):
            faults.append("Write text in the question's language.")
        if not reply.text.strip():
            faults.append("text is empty.")
        faults = faults or list(self._disagreements(reply))
        if self._is_denial(reply):
            return faults or list(self._denial_faults(reply))
        if not reply.claims:
            faults.append("Give claims, with the ids of the rows that show them.")
        return faults or list(self._judge_faults(reply))

    def accepted(self, reply: Reply) -> dict[str, Any]:
        if reply.status == "unsure":
            # The model's own text was not checked, so it is replaced.
            return self._unsure(_UNSURE, reply)
        if reply.status == "not_covered":
            return _fields("not_covered", _UNCOVERED[self._in_chinese])
        cited = self._cited(reply.claims)
        evidence, known = self._spans(cited), [_confidence(each.row) for each in cited]
        confidence = min([_MAX_UNCONFIRMED, *known])
        planned = (
            self._absence
            if self._is_denial(reply)
            else None
            if self._letters
            else self._keyless_verdict
        )
        if planned and (planned is self._absence or _agrees(planned, reply)):
            confidence, evidence = planned.confidence, evidence or planned.evidence
        text = (_INFERENCE[self._in_chinese] if reply.inference else "") + reply.text.strip()
        if planned and planned.missing_s:
            text += _PARTIAL[self._in_chinese]
        value = self._letter(reply) or (reply.value if reply.status == "answered" else None)
        return _fields(reply.status, text) | {
            "value": value,
            "confidence": round(min(confidence, _MAX_INFERRED if reply.inference else 1), 2),
            "evidence": evidence,
            "facts": [each.id for each in cited],
            "inference": reply.inference,
        }

    def withheld(self, reply: Reply | None) -> dict[str, Any]:
        if not self._letters and self._keyless_verdict.status == "not_covered":
            return _fields("not_covered", _UNCOVERED[self._in_chinese])
        return self._unsure(_FAILED if reply else _NO_ANSWER, reply)

    def _unsure(self, text: tuple[str, str], reply: Reply | None) -> dict[str, Any]:
        closest = self._cited([*(reply.claims if reply else ()), *self._scratchpad.clues])
        return _fields("unsure", text[self._in_chinese]) | {
            "evidence": self._spans(closest[:_MAX_CLOSEST]),
            "leaning": reply and self._letter(reply),
        }

    @cached_property
    def _keyless_verdict(self) -> Verdict:
        """The keyless planner's answer to the same question."""
        return self._ask_keyless(self._question)

    def _ask_keyless(self, question: str) -> Verdict:
        return keyless.answer(self._context.silent(), question)

    def _letter(self, reply: Reply) -> str | None:
        found = re.match(r"\W*([A-Za-z])(?:\W*$|[.):])", str(reply.value))
        return found[1].upper() if found and found[1].upper() in self._letters else None

    def _is_denial(self, reply: Reply) -> bool:
        # An inference may be a "no", but not to a question about the footage that it leaves open.
        if reply.inference and not self._keyless_verdict.is_unproven:
            return False
        if letter := self._letter(reply):
            return is_denial(self._letters[letter])
        return reply.status == "not_found" or reply.value in (False, [])

    def _cited(self, claims: Sequence[Any]) -> list[ShownRow]:
        handles = dict.fromkeys(handle for claim in claims for handle in claim.ids)
        return [self._scratchpad.shown[each] for each in handles if each in self._scratchpad.shown]

    def _spans(self, cited: list[ShownRow]) -> list[Span]:
        return [
            span
            for each in cited
            for span in ([each.span] if each.span else cite(self._context, [each.id])[:3])
        ]

    def _claim_faults(self, claim: Claim) -> Iterator[str]:
        said = as_json(claim.statement)
        unknown = [handle for handle in claim.ids if handle not in self._scratchpad.shown]
        if unknown or not claim.ids:
            yield f"{said} must cite ids from the results, which {as_json(unknown)} is not."
            return
        cited = self._cited([claim])
        words = " ".join(_words(each.row) for each in cited)
        if not needed_terms(claim.quote) <= set(document_terms(words).indices):
            yield f"The rows cited do not hold the words {as_json(claim.quote)}."
        # A result of `look_at_frames` is not in the graph, so only its row can be checked.
        if ids := [each.id for each in cited if not each.id.startswith("look-")]:
            asserted = FactClaim(
                ids, in_order=claim.link != "none", causal=claim.link == "cause", about=claim.looks
            )
            for fault in claim_faults(self._context, [asserted]):
                yield self._scratchpad.with_handles(f"{said}: {fault}")

    def _disagreements(self, reply: Reply) -> Iterator[str]:
        if self._letters or reply.inference:
            return
        own = self._keyless_verdict
        if own.status == "not_covered":
            yield f"The memory says: {own.text}"
        elif _contradicts(own, reply):
            yield f"The graph gives {as_json(own.value)} ({own.status}); look again."

    def _coverage_faults(self, reply: Reply) -> Iterator[str]:
        checked = self._ask_keyless(reply.absent) if reply.absent else self._keyless_verdict
        if "not_covered" not in (self._keyless_verdict.status, checked.status):
            yield "Nothing shows that footage is lacking. Name the time in `absent`, or be unsure."

    def _denial_faults(self, reply: Reply) -> Iterator[str]:
        """Confirm a denial with the keyless planner, which runs the absence check."""
        self._absence = self._keyless_verdict
        if _denies(self._keyless_verdict):
            return
        if self._keyless_verdict.is_unproven:
            yield f"The memory says: {self._keyless_verdict.text}"
            return
        self._absence = self._ask_keyless(reply.absent) if reply.absent else self._keyless_verdict
        if not (reply.absent and _denies(self._absence)):
            ruled_out = any(claim.quote or claim.link != "none" for claim in reply.claims)
            is_open = self._absence.status == "unsure" and not self._absence.is_unproven
            if ruled_out and is_open and (reply.value is False or self._letters):
                # A verified claim can rule something out: he left first, so she did not.
                self._absence = None
                yield from self._judge_faults(reply)
            elif reply.absent:
                yield f"That absence is not confirmed ({self._absence.status}); be unsure, or look."
            else:
                yield "Say in `absent` what you did not find."

    def _judge_faults(self, reply: Reply) -> Iterator[str]:
        """Ask the model to judge the answer from its cited rows alone, without the reasoning."""
        rows = [*self._scratchpad.summaries[-3:], *(each.row for each in self._cited(reply.claims))]
        try:
            ruling = self._judge(reply, rows)
        except BadReply:
            ruling = Ruling(reason="the check gave no ruling", supported=False)
        if not ruling.supported:
            yield f"The rows cited do not support it: {as_json(ruling.reason)}"


def _fields(status: str, text: str) -> dict[str, Any]:
    nothing: dict[str, Any] = {"value": None, "range": None, "confidence": 0.0, "evidence": []}
    return {"status": status, "text": text, **nothing}


def _words(row: Any) -> str:
    if isinstance(row, dict | list):
        return " ".join(map(_words, row.values() if isinstance(row, dict) else row))
    return str(row)


def _confidence(row: dict[str, Any]) -> float:
    return float(row.get("confidence", 1))


def _denies(verdict: Verdict) -> bool:
    return verdict.status == "not_found" or (verdict.status == "answered" and not verdict.value)


def _agrees(own: Verdict, reply: Reply) -> bool:
    if reply.status == "not_found" or reply.value in (False, []):
        return _denies(own)
    return own.status == "answered" and own.value == reply.value


def _contradicts(own: Verdict, reply: Reply) -> bool:
    """Compare only booleans, counts and absence, since different words may mean the same."""
    if own.status == "unsure" or own.inference or _agrees(own, reply):
        return False
    if _denies(own) or reply.status == "not_found":
        return True
    if own.range and isinstance(reply.value, int | float):
        return not own.range[0] <= reply.value <= own.range[1]
    return isinstance(own.value, int) and own.value != reply.value
