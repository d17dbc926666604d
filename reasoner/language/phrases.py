"""The grammar of noun phrases: "the second woman in a red jacket", "more than two cars"."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from memory_schema.wording import plural, with_article
from reasoner.language.acts import STILL, Act
from reasoner.language.attire import adjective_traits, take_attire
from reasoner.language.lexicon import (
    AUXILIARIES,
    FRAME,
    ORDINALS,
    PERSON,
    PORTABLE,
    PREPOSITIONS,
    SHADES,
    SMALL,
    Noun,
)
from reasoner.language.plans import Bound, Clause, Thing, Trait
from reasoner.language.scanning import Scanner
from reasoner.language.state import State
from reasoner.language.time_phrases import take_time
from reasoner.language.times import When

_NUMBER = r"(\d{1,9}|one|a single)"
_MOST_WORDS = 6
_HANDLING = (
    r"(?:carr(?:y|ies|ied|ying)|hold(?:s|ing)?|held|bring(?:s|ing)?|brought|us(?:e[sd]?|ing)"
    r"|push(?:es|ed|ing)?|pull(?:s|ed|ing)?|wheel(?:s|ed|ing)?|rid(?:es?|ing)|rode)"
)
_WEARING = r"(?:wear(?:s|ing)?|wore|worn|dress(?:ed)? in|clad in)"
_HAVING = r"(?:ha(?:s|ve|d|ving)(?: got)?(?: on)?)"


@dataclass
class Happening:
    """A noun phrase that names an act: "the second visit"."""

    act: Act
    rank: int | None
    definite: bool
    amount: Bound | None
    extreme: Literal["longest", "shortest", ""]


def bound(comparison: str | None, value: float, step: float) -> Bound:
    """`step` is the least that "more" can add."""
    match comparison:
        case "more than" | "over" | "longer than" | "above":
            return Bound(value + step)
        case "less than" | "fewer than" | "under" | "shorter than":
            return Bound(0, value - step)
        case "at most" | "no more than" | "up to":
            return Bound(0, value)
        case "exactly" | "only" | "just":
            return Bound(value, value)
    return Bound(value, math.inf, is_bare=comparison is None)


COMPARISON = (
    r"(?:(no more than|(?:more|less|fewer|longer|shorter) than|over|under|above|at least|at most"
    r"|up to|exactly|only|just) )?"
)


def take_amount(scan: Scanner) -> Bound | None:
    if found := scan.take(rf"{COMPARISON}{_NUMBER}( or more)?"):
        value = int(found[2]) if found[2].isdigit() else 1
        return bound("at least" if found[3] or found[2] == "a single" else found[1], value, 1)
    if found := scan.take("(?:a )?(?:(?:pair|couple)|(group|crowd)) of|multiple|several"):
        return Bound(3 if found[1] else 2)
    return None


def _take_rank(scan: Scanner) -> int | None:
    if found := scan.take(r"(second|third|next)[- ](?:to[- ]|from[- ])?last"):
        return -3 if found[1] == "third" else -2
    if found := scan.take(rf"(?:very )?({'|'.join(ORDINALS)})|([1-9]\d{{0,5}})(?:st|nd|rd|th)"):
        return ORDINALS[found[1]] if found[1] else int(found[2]) - 1
    return -1 if scan.take("most recent") else None


def _take_determiners(scan: Scanner) -> Thing:
    thing = Thing("")
    scan.take("(?:any|one|some|either) of(?= the )")
    if scan.take("(?:all|each)(?: of)?(?: the)?|every") or scan.peek("every(?:one|body)"):
        thing.reference, thing.plural = "every", True
    elif scan.take("the|this|that|these|those|his|her|their|its"):
        thing.reference = "the"
    elif not scan.peek("no more than") and scan.take("no"):
        thing.reference = "none"
    elif not scan.peek("an? (?:single|pair|couple|group|crowd)"):
        scan.take("an?|any|some")
    thing.other = bool(scan.take("another|other"))
    thing.rank = _take_rank(scan)
    if not (thing.reference == "the" or thing.rank is not None) or not scan.peek("ones?"):
        thing.amount = take_amount(scan)
    scan.take("different|distinct|separate|unique")
    return thing


def _noun_at(state: State, words: list[str]) -> tuple[Noun, int] | None:
    for size in (3, 2, 1):
        if len(words) >= size and (noun := state.words.nouns.get(" ".join(words[:size]))):
            return noun, size
    return None


def take_phrase(state: State) -> Thing | Happening | None:
    start = state.scan.at
    if isinstance(phrase := _take_phrase(state), Thing):
        phrase.said = phrase.words if phrase.entities else state.scan.since(start)
    return phrase


def _take_phrase(state: State) -> Thing | Happening | None:
    scan, start = state.scan, state.scan.at
    is_possessive = scan.word == "her" and state.words.is_content(scan.ahead(2)[-1])
    if not is_possessive and (found := scan.take("he|she|him|her|they|them")):
        return Thing(found[0].strip(), PERSON, reference="pronoun")
    if scan.take("nobody"):
        return take_modifiers(state, Thing("anyone", PERSON, reference="none"))
    thing = _take_determiners(scan)
    extreme = scan.take("longest|shortest|briefest|quickest")
    determined, run, head = scan.at > start, list[str](), ""
    while len(run) < _MOST_WORDS and not head:
        ahead = scan.ahead(5)
        word, noun = scan.word, _noun_at(state, ahead)
        if not run and (name := state.take_name(state.words.named)):
            called = state.words.named[name]
            labels = tuple(sorted({entity.label for entity in called}))
            ids = [entity.id for entity in called]
            state.latest = Thing(
                called[0].name, Noun(called[0].name, labels), [], "the", entities=ids
            )
            return state.latest
        verb = state.words.verbs.starting(ahead)
        before_noun = bool(_noun_at(state, ahead[noun[1] if noun else 1 :]))
        if noun and not (before_noun and (word in SHADES or word in ("male", "female", "adult"))):
            thing.noun, head = noun[0], scan.skip(noun[1])
        elif (
            (act := state.words.verbs.nouns.get(word))
            and not run
            and (determined or not verb or (word.endswith("s") and not state.latest))
        ):
            scan.skip()
            longest = extreme and ("longest" if extreme[0] == "longest " else "shortest")
            is_one = thing.reference == "the" and not word.endswith("s")
            return Happening(act, thing.rank, is_one, thing.amount, longest or "")
        elif word in ("one", "ones") and (determined or run or thing.clauses):
            head = scan.skip()
            thing.noun = state.latest.noun if state.latest else PERSON
        elif word in ("parked", "stationary") or (verb and word.endswith("ing") and before_noun):
            if not (determined or run or not state.latest or scan.ahead(2)[-1] == "ones"):
                break
            thing.clauses.append(Clause(act=verb[0] if verb else STILL))
            scan.skip()
        elif state.words.is_content(word) and not _ends_phrase(state, bool(verb), determined, run):
            run.append(scan.skip())
        else:
            break
    if not head and run:
        head = run.pop()
        thing.noun = _guess_noun(state, head)
    elif not head and (thing.rank is not None or thing.reference == "every") and scan.word != ",":
        thing.noun = state.latest.noun if state.latest else PERSON
    elif not head:
        scan.at = start
        return None
    if extreme:
        state.plan.unused.append(extreme[0].strip())
    thing.words = " ".join([*run, head]).strip() or "one"
    singular = thing.noun.singular if thing.noun else ""
    thing.plural |= head in ("ones", plural(singular)) or (head.endswith("s") and head != singular)
    if not thing.noun:
        return _take_scene(state, thing)
    thing.traits = adjective_traits(run, thing.noun.is_person)
    state.latest = thing
    return take_modifiers(state, thing)


def _ends_phrase(state: State, is_verb: bool, determined: bool, run: list[str]) -> bool:
    scan, start = state.scan, state.scan.at
    is_time = take_time(scan, When())
    scan.at = start
    if is_time or scan.peek(f"{_WEARING}|{_HANDLING}|first|last|anywhere|empty"):
        return True
    # Straight after "the", a word that could be a verb is a noun: "the park".
    return (is_verb and (bool(run) or not determined)) or (
        bool(run)
        and scan.word.endswith("ing")
        and determined
        and scan.word not in ("building", "ceiling")
    )


def _guess_noun(state: State, word: str) -> Noun | None:
    singular = word[:-1] if word.endswith("s") and not word.endswith("ss") else word
    if not word.isascii() or not (
        label := state.words.meanings.label(singular, state.words.labels)
    ):
        return None
    state.plan.glosses.append(f"“{word}” as a kind of {label}")
    return Noun(singular, (label,), with_article(singular))


def take_description(state: State) -> str:
    """Take the words that could go on describing a picture, up to a time, a camera or logic."""
    scan, start, end = state.scan, state.scan.at, state.scan.at
    while not scan.done:
        at, word = scan.at, scan.word
        is_setting = take_time(scan, When()) or (
            scan.take("in|on|at|of|from|by")
            and (
                state.take_cameras(True)
                or scan.take(rf"(?:(?:any|all) of )?(?:(?:the|this|any|a) )?(?:{FRAME})")
            )
        )
        scan.at = at
        is_verb = state.words.verbs.starting(scan.ahead()) and not word.endswith("ing")
        after_article = re.search(r"\b(?:an?|the) $", scan.text[start:at])
        if is_setting or (is_verb and not after_article) or word in ORDINALS or word == "anywhere":
            break
        if state.words.is_content(word):
            scan.skip()
            end = scan.at
        elif word in PREPOSITIONS or scan.peek(r"an?|the|and|his|her|its|their|'s|some|\d+"):
            scan.skip()
        else:
            break
    scan.at = end
    return scan.since(start)


def _take_scene(state: State, thing: Thing) -> Thing:
    thing.words = f"{thing.words} {take_description(state)}".strip()
    return thing


def take_handled(state: State, verb: str) -> list[Trait]:
    """Read what is carried, pushed or ridden."""
    scan, start = state.scan, state.scan.at
    scan.take("an?|the|any|some|his|her|their")
    words: list[str] = []
    labels: tuple[str, ...] = ()
    while len(words) < 3 and not labels and state.words.is_content(scan.word):
        if (noun := _noun_at(state, scan.ahead(3))) and scan.word not in SHADES:
            words.append(scan.skip(noun[1]))
            labels = noun[0].labels
        elif words and _ends_phrase(
            state, bool(state.words.verbs.starting(scan.ahead())), True, words
        ):
            break
        else:
            words.append(scan.skip())
    if not words or "person" in labels or (verb == "with" and not set(labels) <= PORTABLE):
        scan.at = start
        return []
    doing = {"wit": "with", "rid": "riding", "rod": "riding", "pus": "pushing", "pul": "pulling"}
    doing |= {"whe": "pushing", "wea": "wearing", "wor": "wearing", "dre": "wearing"}
    thing = " ".join(words)
    thing = thing if thing.endswith(("s", "thing")) else with_article(thing)
    is_small = words[-1] in SMALL or words[-1].removesuffix("s") in SMALL
    said = f"{doing.get(verb[:3], 'using' if verb[:2] == 'us' else 'carrying')} {thing}"
    return [
        Trait("guess" if is_small else "detail", said, "whole", labels if len(words) == 1 else ())
    ]


def take_looks(state: State) -> list[Trait]:
    """Read one phrase about looks: "in red", "with a beard", "wore a hat", "riding a bike"."""
    scan, start = state.scan, state.scan.at
    traits: list[Trait] = []
    if found := scan.take(f"{_WEARING}|with|{_HAVING}|in"):
        traits = take_attire(state)
        if traits and found[0].startswith("ha") and scan.peek("on") and not scan.peek("on the"):
            scan.take(rf"on(?= $| ,| (?:at|in|when|{'|'.join(AUXILIARIES)}) )")
        if not traits and found[0] != "in " and not found[0].startswith("ha"):
            traits = take_handled(state, found[0].strip())
        elif not traits and found[0] != "in " and scan.peek("an?"):
            traits = (
                take_handled(state, "with")
                if scan.ahead(2)[-1] not in state.words.verbs.nouns
                else []
            )
    elif found := scan.take(_HANDLING):
        traits = take_handled(state, found[0])
    elif scan.take("on(?= an? (?:bike|bicycle|motorbike|motorcycle|scooter|skateboard|horse) )"):
        traits = take_handled(state, "riding")
    if not traits:
        scan.at = start
    return traits


def take_modifiers(state: State, thing: Thing) -> Thing:
    scan = state.scan
    thing.other |= bool(scan.take("else"))
    if thing.noun and thing.noun.kind:
        is_guessed = thing.noun.singular not in state.words.nouns
        noun = Trait("guess", f"that is {thing.noun.kind}")
        thing.traits.insert(0, noun if is_guessed else Trait("choice", thing.noun.kind))
    while thing.noun and thing.noun.is_person:
        start = scan.at
        marked = scan.take("(?:and )?(?:who|that)(?: is| was| are| were)?|and")
        # A verb is the clause's own, unless a relative pronoun ties it to the noun.
        if (marked or scan.peek(r"in|with|on|dressed|\w+ing")) and (traits := take_looks(state)):
            # "Was the first person wearing black?" asks it; it does not say who is meant.
            is_said = (
                state.plan.want == "whether"
                and not marked
                and scan.text[start:].split()[0] not in ("in", "with", "on")
            )
            if not (is_said and thing.is_one and scan.done):
                thing.traits += traits
                continue
        scan.at = start
        break
    return thing
