"""Rules for amounts and adverbials: an act's time, place, duration and manner."""

import math

from reasoner.parser.grammar.state import ParserState
from reasoner.parser.grammar.time_phrases import LENGTH, length_s, take_time
from reasoner.parser.scanner import Scanner
from reasoner.plan.acts import ENTER, EXIT, PASS, WALK, WALK_WITH
from reasoner.plan.lexicon import FRAME, GARMENTS, GROUNDS, PLACES, SHADES, VIEWS
from reasoner.plan.query import Bound, Clause

_AT = r"in|on|at|by|from|through|via|into|inside|within|of|to|across|along|down|around|near|under"
_FOOTAGE = (
    rf"(?:(?:{_AT}|during|throughout|over|for) )?(?:(?:any|one|either) of )?"
    rf"(?:(?:the|this|that|these|any|a|either|my|our) )?(?:(?:whole|entire|full) )?"
    rf"(?:{FRAME})(?: (?:'s )?(?:{FRAME}))?"
)
_COMPARISON = (
    r"(?:(no more than|(?:more|less|fewer|longer|shorter) than|over|under|above|at least|at most"
    r"|up to|exactly|only|just) )?"
)
_AS_SUBJECT = (
    r"the \S+(?: \S+)??(?: ever| first| last| still| completely)? "
    r"(?:empty|occupied|deserted|busiest|most crowded)"
)
_TIMES = {"once": 1, "twice": 2, "thrice": 3}


def _bound(comparison: str | None, value: float, step: float) -> Bound:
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
    return Bound(value, is_bare=comparison is None)


def take_amount(scan: Scanner) -> Bound | None:
    if found := scan.take(rf"{_COMPARISON}(\d{{1,9}}|one|a single)( or more)?"):
        comparison = "at least" if found[3] or found[0] == "a single " else found[1]
        return _bound(comparison, int(found[2]) if found[2].isdigit() else 1, 1)
    return Bound(2) if scan.take("multiple|several") else None


def take_footage(scan: Scanner) -> bool:
    """Take a phrase such as "in the video", which sets no condition."""
    return bool(scan.take(_FOOTAGE))


def _take_zone(state: ParserState, clause: Clause) -> bool:
    """A camera's name comes first, unless the zone's is longer, as "the gate zone" is."""
    scan, start = state.scan, state.scan.at
    camera_end = scan.at if not clause.cameras and state.take_cameras(True) else start
    scan.at = start
    scan.take("the")
    if not clause.zone and (key := state.take_name(state.words.zones)):
        scan.take("zone|area")
        if scan.at > camera_end:
            clause.zone = state.words.zones[key]
            return True
    scan.at = start
    return False


def _take_cameras(state: ParserState, clause: Clause, is_expected: bool) -> bool:
    scan = state.scan
    is_worn = scan.word in SHADES or not GARMENTS.keys().isdisjoint(scan.ahead(3)[1:])
    if clause.cameras or not (cameras := state.take_cameras(is_expected and not is_worn)):
        return False
    while joint := scan.take("or|and"):
        scan.take(_AT)
        if not (more := state.take_cameras(True)):
            scan.at = joint.start()
            break
        cameras = [*cameras, *(camera for camera in more if camera not in cameras)]
        if joint[0] == "and " and state.plan.intent == "whether":
            clause.views = math.inf
    clause.cameras = cameras
    return True


def _take_kind_of_place(scan: Scanner, clause: Clause) -> bool:
    if not (clause.ground or clause.place) and scan.take("the|a|an|this"):
        for size in (2, 1):
            if (word := " ".join(scan.ahead(size))) in GROUNDS or word in PLACES:
                scan.skip(size)
                clause.ground, clause.place = word * (word in GROUNDS), PLACES.get(word, "")
                return True
    return False


def _take_where(state: ParserState, clause: Clause, after_verb: bool) -> bool:
    scan, start = state.scan, state.scan.at
    preposition = (scan.take(_AT) or [""])[0].strip()
    is_expected = bool(preposition or after_verb or scan.peek(_AS_SUBJECT))
    is_inside = is_expected and preposition not in ("by", "near", "under")
    if (
        (is_expected and _take_zone(state, clause))
        or _take_cameras(state, clause, is_expected)
        or (is_inside and _take_kind_of_place(scan, clause))
    ):
        return True
    scan.at = start
    return False


def _take_company(state: ParserState, clause: Clause) -> bool:
    scan = state.scan
    if scan.take("one (?:at a time|by one|after (?:the other|another))"):
        clause.alone = True
        if clause.subject and not clause.subject.is_one:
            clause.subject.reference = "every"
    elif scan.take(
        r"at (?:the same (?:time|moment)(?! as )|once|(?:any )?(?:one|a single) (?:time|moment)"
        r"|a time)|in (?:one|a single|the same) (?:frame|shot)"
        r"|simultaneously|concurrently|overlap(?:s|ped|ping)?"
        rf"|shar(?:e[sd]?|ing)(?= the (?:{FRAME}) )"
    ):
        clause.at_once = True
    elif scan.take(
        "together|side by side|in pairs|as a (?:pair|couple|group)|in a group"
        "|(?:next to|beside|alongside|with) (?:each other|one another)"
    ):
        clause.act = WALK_WITH if clause.act in (WALK, PASS) else clause.act
        clause.at_once = not clause.act.mutual
    elif scan.take("alone|by (?:him|her)self|on (?:his|her|their) own"):
        clause.alone = True
    elif scan.take("(?:in )?total|in all(?= $| ,)|overall|altogether|all together|combined"):
        clause.in_total = True
    else:
        return False
    return True


def _take_measure(state: ParserState, clause: Clause) -> bool:
    scan = state.scan
    # Before a noun, "a second" is an ordinal.
    if scan.peek("a second") and state.words.is_content([*scan.ahead(3), ""][2]):
        return False
    if found := scan.take(
        rf"(?:for )?{_COMPARISON}({LENGTH})(?! (?:after|before|later|of|time) )"
        r"( or (?:more|longer))?"
    ):
        clause.lasting_s = _bound("at least" if found[3] else found[1], length_s(found[2]), 0.001)
    elif found := scan.take(
        rf"{_COMPARISON}(?:(once|twice|thrice)(?! the | an? )|(\d{{1,9}}) times)"
    ):
        clause.times = _bound(found[1], _TIMES.get(found[2]) or int(found[3]), 1)
    elif found := scan.take(
        "(?:for )?(?:the )?(?:(longest|shortest|most|least)(?: amount of)? (?:time|period|duration)"
        "|(longest|shortest|quickest|briefest)(?= $| (?:,|in|on|at|that|any\\w+|some\\w+) ))"
    ):
        clause.extreme = "longest" if (found[1] or found[2]) in ("longest", "most") else "shortest"
    elif scan.take(
        rf"(?:for |during )?(?:the (?:whole|entire) time|all the time|always|throughout(?= $| ,))"
        rf"|for the (?:whole|entire) (?:{FRAME})"
    ):
        clause.throughout = True
    elif found := scan.take(
        rf"(?:(?:{_AT}) )?(?:(both|all|every|each)(?: of)?(?: the)?(?: \d+)?|more than one"
        rf"|multiple|several|another|(?:at least )?(\d{{1,4}}))(?: different)? {VIEWS}"
        rf"|the \d+ {VIEWS} (?:both|all)"
    ):
        # "How many people were there on all cameras" means on any of them.
        if found[0].startswith("the "):
            clause.views = math.inf
        elif not found[1] or state.plan.intent == "whether" or found[1] == "both":
            clause.views = math.inf if found[1] else int(found[2] or 2)
    else:
        return False
    return True


def take_adverbial(state: ParserState, clause: Clause, after_verb: bool) -> bool:
    """`after_verb` says that a place may follow with no preposition: "entered the yard"."""
    if when := take_time(state.scan, clause.when):
        clause.when = when
        return True
    return (
        _take_company(state, clause)
        or _take_measure(state, clause)
        or _take_where(state, clause, after_verb and clause.act in (ENTER, EXIT, PASS))
        or take_footage(state.scan)
    )
