"""The grammar of what surrounds an act: its time, place, length and manner."""

import math

from reasoner.language.acts import ENTER, EXIT, PASS, WALK, WALK_WITH
from reasoner.language.lexicon import FRAME, GARMENTS, GROUNDS, PLACES, SHADES
from reasoner.language.phrases import COMPARISON, bound
from reasoner.language.plans import Clause
from reasoner.language.state import State
from reasoner.language.time_phrases import LENGTH, length_s, take_time

_AT = r"in|on|at|by|from|through|via|into|inside|within|of|to|across|along|down|around|near|under"
_VIEWS = r"(?:cameras?|cams?|views?|angles?|feeds?|videos?|clips?|recordings?)"
_WHOLE = (
    rf"(?:(?:{_AT}|during|throughout|over|for) )?(?:(?:any|one|either) of )?"
    rf"(?:(?:the|this|that|these|any|a|either|my|our) )?(?:(?:whole|entire|full) )?"
    rf"(?:{FRAME})(?: 's (?:{FRAME}))?"
)
_TIMES = {"once": 1, "twice": 2, "thrice": 3}


def _take_where(state: State, clause: Clause, after_verb: bool) -> bool:
    scan, start = state.scan, state.scan.at
    preposition = scan.take(_AT)
    is_expected = bool(preposition) or after_verb
    if clause.cameras is None and is_expected and not clause.zone:
        at = scan.at
        scan.take("the")
        if key := state.take_name(state.words.zones):
            scan.take("zone|area")
            clause.zone = state.words.zones[key]
            return True
        scan.at = at
    at = scan.at
    is_colour = scan.word in SHADES or scan.ahead(3)[-1:] in ([g] for g in GARMENTS)
    if clause.cameras is None and (cameras := state.take_cameras(is_expected and not is_colour)):
        clause.cameras = cameras
        while joint := scan.take("or|and"):
            scan.take(_AT)
            if not (more := state.take_cameras(True)):
                scan.at = joint.start()
                break
            clause.cameras = [*clause.cameras, *more]
            # To have come in here and there is to have come in at either.
            if joint[0] == "and " and state.plan.want == "whether":
                clause.views = math.inf
        return True
    scan.at = at
    if is_expected and not (preposition and preposition[0] in ("by ", "near ", "under ")):
        if scan.take("the|a|an|this") and not (clause.ground or clause.place):
            for size in (2, 1):
                word = " ".join(scan.ahead(size))
                if word in GROUNDS or word in PLACES:
                    scan.skip(size)
                    clause.ground, clause.place = word * (word in GROUNDS), PLACES.get(word, "")
                    return True
    scan.at = start
    return False


def _take_manner(state: State, clause: Clause) -> bool:
    scan = state.scan
    if not scan.peek("at the same time as") and scan.take(
        r"at (?:the same (?:time|moment)|once|(?:any )?one (?:time|moment)|a time)|simultaneously"
    ):
        clause.at_once = True
    elif scan.take("together|side by side|in pairs|as a (?:pair|couple|group)|in a group"):
        if clause.act in (WALK, PASS):
            clause.act = WALK_WITH
        clause.at_once = not clause.act.mutual
    elif scan.take("alone|by (?:him|her)self|on (?:his|her|their) own"):
        clause.alone = True
    elif found := scan.take(
        rf"(?:for )?{COMPARISON}({LENGTH})(?! (?:after|before|later|of) )( or (?:more|longer))?"
    ):
        clause.lasting_s = bound("at least" if found[3] else found[1], length_s(found[2]), 0.01)
    elif found := scan.take(rf"{COMPARISON}(?:(once|twice|thrice)|(\d{{1,9}}) times)"):
        clause.times = bound(found[1], _TIMES.get(found[2]) or int(found[3]), 1)
    elif found := scan.take(
        "(?:for )?the (longest|shortest|most|least)(?: amount of)? time|(?:for )?(?:the )?(longest|shortest)(?= $| ,| (?:in|on|at) )"
    ):
        clause.extreme = "longest" if (found[1] or found[2]) in ("longest", "most") else "shortest"
    elif found := scan.take(
        rf"(?:(?:{_AT}) )?(?:(both|all|every|each)(?: of)?(?: the)?(?: \d+)?"
        rf"|(more than one|multiple|several|another|(?:at least )?\d{{1,4}}))(?: different)? {_VIEWS}"
    ):
        if state.plan.want == "whether" or found[2] or found[1] == "both":
            number = (found[2] or "").split()[-1:]
            clause.views = math.inf if found[1] else int(number[0]) if number[0].isdigit() else 2
    else:
        return False
    return True


def take_setting(state: State, clause: Clause, after_verb: bool) -> bool:
    """`after_verb` says that a place may follow with no preposition: "entered the yard"."""
    if when := take_time(state.scan, clause.when):
        clause.when = when
        return True
    if _take_manner(state, clause):
        return True
    is_expected = after_verb and clause.act in (ENTER, EXIT, PASS)
    return _take_where(state, clause, is_expected) or bool(state.scan.take(_WHOLE))
