"""Read a question into a plan. Each rule takes its words out; what is left over is reported."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from memory_schema.facts import Camera, Entity
from memory_schema.wording import COLOURS, with_article
from reasoner import lexicon
from reasoner.lexicon import FILLER, NUMBERS, ORDINALS, Noun
from reasoner.times import When, take_time

Want = Literal["whether", "count", "when", "how_long", "find"]
Action = Literal["present", "enter", "exit"]

_VISITS = r"visits|arrivals|entries|entrances|departures|exits"
_WANTS: list[tuple[str, Want]] = [
    (rf"^how (?:many times|often)|^(?=how many (?:{_VISITS}))how many", "count"),
    (
        r"^how many|^count(?: the number of)?|^(?:what (?:is|was) )?(?:the )?(?:total )?number of",
        "count",
    ),
    (r"^(?:for )?how long", "how_long"),
    (r"^when|^(?:at )?what (?:time|point|moment)", "when"),
    (r"^(?:find|search for|look for|locate|show me|show)|^(?=who\b)", "find"),
    (r"^(?:is|are|was|were|did|does|do|has|have|had|can)\b", "whether"),
]
_GO = r"(?:c[ao]mes?|coming|go(?:es|ne|ing)?|went|walk(?:s|ed|ing)?|step(?:s|ped)?|g[eo]ts?)"
_ACTIONS: list[tuple[str, Action]] = [
    (
        rf"{_GO} (?:in(?:to|side)?|by)|enter(?:s|ed|ing)?|arriv(?:e[sd]?|ing|als)|entries|entrances"
        r"|visit(?:s|ed)?|(?:show|turn)(?:s|ed|n)? up|c[ao]mes?",
        "enter",
    ),
    (
        rf"{_GO} (?:out(?:side| of)?|away)|leav(?:es?|ing)|(?<!the )left|exit(?:s|ed)?"
        r"|depart(?:s|ed|ures)?|disappear(?:s|ed)?",
        "exit",
    ),
    (r"appear(?:s|ed)?|stay(?:s|ed)?|remain(?:s|ed)?", "present"),
]
# Words for what the triples record: pattern -> (predicate, value).
_DOINGS = {
    r"walk(?:s|ed|ing)? (?:together|side by side)": ("walks_with", ""),
    r"(?:fall(?:s|en|ing)?|fell)(?: over| down)?": ("is", "falling"),
    r"fight(?:s|ing)?|fought|brawls?": ("is", "fighting"),
    r"run(?:s|ning)?|ran": ("is", "running"),
    r"(?:sit(?:s|ting)?|sat)(?: down)?": ("is", "sitting"),
    r"(?:lie|lay)s? down|lying(?: down)?": ("is", "lying"),
    r"walk(?:s|ed|ing)?": ("is", "walking"),
    r"mov(?:e[sd]?|ing)": ("is", "moving"),
}
_ATTACHED = ("in", "with", "wearing", "wears", "wear", "dressed", "carrying", "holding")
# These say how things relate, which a picture of one thing cannot settle.
_LOGIC = frozenset(
    """not no nobody none nothing never without except but or after before while when until than
    more less fewer most least same other another both each every only again together twice once his
    her their my our your what where why how whose if longest shortest next previous""".split()
)
_FRAMING = frozenset(
    "view frame picture scene shot sight video footage clip recording room area total".split()
)


@dataclass(frozen=True)
class Subject:
    noun: Noun | None
    # The whole phrase, if its looks must be matched.
    description: str = ""

    @property
    def name(self) -> str:
        return self.description or (self.noun.singular if self.noun else "something")


@dataclass(frozen=True)
class Plan:
    want: Want | None
    subject: Subject
    action: Action
    # The (predicate, value) of a triple that the subject must have.
    doing: tuple[str, str] | None
    # The entities that the question calls by name.
    named: Sequence[Entity]
    when: When
    cameras: Sequence[Camera]
    zone: str | None
    # Count stays, not distinct entities.
    each_time: bool
    ordinal: int | None
    at_least: int
    at_once: bool
    unused: list[str]

    def reading(self) -> str:
        parts = {
            "want": self.want,
            "subject": self.subject.name,
            "action": self.action,
            "doing": self.doing and " ".join(self.doing).strip(),
            "time": self.when.phrase,
            "zone": self.zone,
            "which": self.ordinal is not None and (self.ordinal + 1 or "last"),
            "at least": self.at_least > 1 and self.at_least,
            "at once": self.at_once and "yes",
        }
        return ", ".join(f"{name}: {value}" for name, value in parts.items() if value)


class _Text:
    """A question being used up. A bar stands where words were taken."""

    def __init__(self, text: str) -> None:
        self.left = text

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.search(rf"(?<![\w-])(?:{pattern})(?:(?<!\w)|(?![\w-]))", self.left):
            self.left = f"{self.left[: found.start()]} | {self.left[found.end() :]}".strip()
            self.left = " ".join(self.left.split())
        return found


def _tidy(text: str) -> str:
    text = text.casefold().replace("’", "'").replace("gray", "grey")
    text = re.sub(r"(?<=\d)\s?([ap])\.m\.?", r"\1m", text)
    return " ".join(re.sub(r'[?!"“”]|\.(?!\w)', " ", text).replace(",", " , ").split())


def read_question(
    question: str,
    cameras: Sequence[Camera],
    labels: Collection[str],
    known: Sequence[Entity] = (),
    actions: Sequence[str] = (),
) -> Plan:
    """`known` are the entities that have names, and `actions` the user's own action labels."""
    tidy = re.sub(r"^(?:please |(?:can|could) you )*(?:tell me )?", "", _tidy(question))
    when, rest = take_time(tidy)
    text = _Text(" ".join(rest.split()).lstrip("|, "))
    zone = _take_place(text, {name: name for camera in cameras for name in camera.zones})
    place = _take_place(text, {n: n.casefold() for c in cameras for n in (c.name, *c.aliases)})
    chosen = [c for c in cameras if place in (None, *map(str.casefold, (c.name, *c.aliases)))]
    chosen = [c for c in chosen if c.name.casefold() == place] or chosen
    text.left = text.left.lstrip("|, ")

    each_time = bool(re.search(_WANTS[0][0], text.left))
    want = next((want for pattern, want in _WANTS if text.take(pattern)), None)
    at_once = bool(text.take("at (?:the same time|once)|simultaneously"))
    action: Action = next((act for pattern, act in _ACTIONS if text.take(pattern)), "present")
    doings = {re.escape(label.casefold()): ("is", label) for label in actions} | _DOINGS
    doing = next((triple for pattern, triple in doings.items() if text.take(pattern)), None)
    names = sorted({entity.name for entity in known}, key=len, reverse=True)
    name = next((each for each in names if text.take(re.escape(_tidy(each)))), None)
    called = [entity for entity in known if entity.name == name]
    if text.take("(?:for )?the first time"):
        text.left += " first"
    ordinal = text.take("|".join(ORDINALS))
    least = None
    if want == "whether":
        least = text.take(rf"(more than |at least )?(\d+|{'|'.join(NUMBERS)})(?: or more)?")
    subject, unused = read_subject(text.left, labels)
    if called:
        unused += subject.name.split() if subject.noun or subject.description else []
        subject = Subject(Noun(called[0].name, tuple({entity.label for entity in called}), False))
    elif not subject.noun and not subject.description and (action != "present" or doing):
        each_time |= bool(doing)
        subject = Subject(lexicon.nouns(labels).get("person"))
    at_least = int(NUMBERS.get(least[2], least[2])) + (least[1] == "more than ") if least else 1
    return Plan(
        want=want,
        subject=subject,
        action=action,
        doing=doing,
        named=called,
        when=when,
        cameras=[camera for camera in chosen if zone in (None, *camera.zones)],
        zone=zone,
        each_time=each_time,
        ordinal=ORDINALS[ordinal[0]] if ordinal else None,
        at_least=1 if doing == ("walks_with", "") and at_least == 2 else at_least,
        at_once=at_once,
        unused=unused,
    )


def _take_place(text: _Text, places: dict[str, str]) -> str | None:
    """A name counts only where a place is expected, for a file may well be called `cat.mp4`."""
    for name in sorted(places, key=len, reverse=True):
        if name.casefold() not in text.left and not re.search(r"[\W_]", name):
            continue
        spelled = r"[\W_]+".join(map(re.escape, re.split(r"[\W_]+", name.casefold().strip())))
        here = rf"(?:the )?(?:camera )?{spelled}(?: (?:camera|cam|zone))?"
        after_verb = "|".join(
            rf"(?<={verb} ){here}"
            for verb in ("enter", "entered", "enters", "leave", "leaves", "left", "into", "visited")
        )
        not_a_place = "|".join(["of", *lexicon.GARMENTS])
        pattern = rf"(?:at|in|on|by|from|through|via) {here}(?! (?:{not_a_place})\b)|{after_verb}"
        if spelled and text.take(rf"{pattern}|camera {spelled}|{spelled} camera"):
            return places[name]
    return None


def read_subject(text: str, labels: Collection[str]) -> tuple[Subject, list[str]]:
    """Return the noun phrase in the text, and the meaningful words outside it."""
    known = lexicon.nouns(labels)
    words = re.findall(r"[^\s,]+|,", _tidy(text))
    head = next(
        (
            (at, at + size)
            for at in range(len(words))
            for size in (2, 1)
            if at + size <= len(words) and " ".join(words[at : at + size]) in known
        ),
        None,
    )
    if head is None or any(
        word in _ATTACHED or word in ("on", "of") for word in _content_before(words, head[0])
    ):
        return _scene(words)
    start, end = head
    noun = known[" ".join(words[start:end])]
    while start and _is_content(words[start - 1]):
        start -= 1
    before = words[start : head[0]]
    after, tail = _attached(words[end:])
    unused = [w for w in (*words[:start], *tail) if w not in FILLER and w not in "|,"]
    if not (before or after or noun.is_kind):
        return Subject(noun), unused
    return Subject(noun, with_article(" ".join([*before, noun.singular, *after]))), unused


def _is_content(word: str) -> bool:
    return not (word in FILLER or word in _LOGIC or word in NUMBERS or re.search(r"[|,\d']", word))


def _content_before(words: list[str], head: int) -> list[str]:
    """Return the words between an earlier, unknown noun and the head: "a sign on the van"."""
    first = next((at for at in range(head) if _is_content(words[at])), head)
    return words[first:head]


def _attached(words: list[str]) -> tuple[list[str], list[str]]:
    """Split off a phrase such as "in a red jacket" from the words after a noun."""
    skip = 0
    while skip < len(words) and words[skip] in ("|", "who", "that", "is", "was", "were", "there"):
        skip += 1
    if skip == len(words) or words[skip] not in _ATTACHED:
        return [], words
    end = kept = skip + 1
    while end < len(words) and words[end] not in _FRAMING:
        if _is_content(words[end]):
            kept = end + 1
        elif words[end] not in ("a", "an", "the", "in"):
            break
        end += 1
    if kept == skip + 1:
        return [], words
    phrase = re.sub(
        r"\bthe (\S+)", lambda m: with_article(m[1]), " ".join(words[skip:kept])
    ).split()
    # "In" describes only with clothes or a colour; "in the kitchen" names a place.
    if phrase[0] == "in" and phrase[-1] not in (*lexicon.GARMENTS, *COLOURS):
        return [], words
    if phrase[0].startswith("wear"):
        phrase[0] = "wearing"
    return phrase, words[kept:]


def _scene(words: list[str]) -> tuple[Subject, list[str]]:
    """With no known noun, the words from the first meaningful one to the last describe a view."""
    content = [at for at, word in enumerate(words) if _is_content(word)]
    logic = [w for w in words if w not in FILLER and w not in "|," and not _is_content(w)]
    if not content:
        return Subject(None), logic
    phrase = [word for word in words[content[0] : content[-1] + 1] if word not in "|,"]
    return Subject(None, " ".join(phrase)), logic
