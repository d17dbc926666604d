"""The grammar of whole questions: what is wanted, and of which clause."""

import re
from dataclasses import replace
from typing import Any

from reasoner.language import acts
from reasoner.language.chinese import to_english
from reasoner.language.clauses import ClauseReader
from reasoner.language.lexicon import FRAME, GARMENTS, LOGIC, PERSON
from reasoner.language.phrases import take_description, take_phrase
from reasoner.language.plans import Clause, Plan, Thing, Want
from reasoner.language.scanning import Scanner, hide_quotes, tidy
from reasoner.language.state import State, Vocabulary

_POLITE = (
    r"please|so|and|ok|hey|,|roughly|approximately|about(?= how )|exactly|in total|overall|altogether"
    r"|(?:can|could|would|will) you(?= (?:please|tell|show|find|count|check|list|describe|summari|give|say|let))"
    r"|do you know|i (?:want|need|would like) to know|i wonder|(?:tell me|let me know|say|check)(?! about )"
)
_BE = "(?:is|was|are|were)"
_THE = rf"(?:what {_BE} |give me |find )?(?:the )?"
_VIEWS = r"(?:cameras?|cams?|views?|angles?|feeds?|videos?|clips?|recordings?|files?)"
_IN = "(?:(?:in|on|at|by|from|through|to) )?"
_WRITING = (
    r"(?:on screen )?(text|words?|writing|title|website|url|web address|captions?|credits|signs?"
    r"|(?:number|licen[cs]e) plate|logo|brand)"
)

# The words that open a question -> what is wanted, and what they settle of the plan or its clause.
_OPENERS: list[tuple[str, Want, dict[str, Any]]] = [
    (rf"(?:({_BE} there|did|has|does) |what {_BE} |show me |find )?(?:any(?:thing)? |something )?(?:unusual|odd|strange|abnormal|anomal\w+|suspicious|out of the ordinary)(?: activity| behaviou?r| events?)?", "unusual", {}),
    (r"what (?:usually|normally|typically|often|tends to) (?:happens?|comes?|follows?)(?: next)?(?: after| when)?", "follows", {}),
    (rf"(?:what (?:has |had )?changed|what {_BE} (?:different|the differences?)|how (?:did|does|has|have) (?:things|it|activity) (?:change|differ)d?|compare)", "changed", {}),
    (r"why|how come|what (?:caused|made|led to)|for what reason", "why", {}),
    (rf"{_IN}how many (?:different |of the )?{_VIEWS}", "camera_count", {}),
    (rf"{_IN}(?:which|what) (?:of the )?(?:\d+ )?{_VIEWS}", "cameras", {}),
    (r"(?:for )?how (?:long|much time|many (?:seconds|minutes|hours))(?: (?:passed|passes|elapsed|went by|was there|is there|was it))?(?: (?:is|was) the (?:gap|pause|interval))?(?: between|(?= after | before ))|" rf"{_THE}(?:time|gap|interval) between", "gap", {}),
    (rf"(?:for )?how (?:long|much (?:of the )?time|many (?:seconds|minutes|hours))|{_THE}(?:total )?(?:length|duration) of|{_THE}total time", "how_long", {}),
    (rf"{_THE}(?:average|mean|typical)(?: (?:length|duration|time)(?: of)?|(?= (?:visit|stay) )| dwell time)", "how_long", {"average": True}),
    (rf"how (?:many times|often)|{_THE}number of times|on how many occasions", "count", {"each_time": True}),
    (rf"{_THE}(?:(?:maximum|max|highest|largest|greatest|biggest|peak) (?:number|count|group) of|peak occupancy|most)|how many(?= .* at (?:most|(?:the|its) (?:peak|busiest)))", "count", {"extreme": "most"}),
    (rf"{_THE}(?:(?:minimum|lowest|smallest|least|fewest) (?:number|count) of|fewest)", "count", {"extreme": "fewest"}),
    (rf"how many(?: of(?: the)?)?|count(?: the number of| how many| all| up)?(?: the)?|{_THE}(?:total )?(?:number|count) of", "count", {}),
    (rf"(?:what|which) (?:{_BE} the (?:busiest|peak) (day|hour|time|moment)|(day|hour)(?: of the \w+)?)", "when", {}),
    (r"(?:when|where|at what (?:time|point)) (?:do|can|did) (?:we|i|you)(?= (?:first |last )?(?:see|get) )", "find", {}),
    (rf"when {_BE} the(?= (?:first|last) time )|when|(?:at )?(?:what|which) (?:time(?:stamp)?s?|point|moment|second)", "when", {}),
    (rf"(?:what|which) colou?rs?(?: of)?|{_THE}colou?rs? of", "colour", {}),
    (rf"{_IN}(?:which|what) (?:way|direction|side(?: of the (?:{FRAME}))?)", "which_way", {}),
    (rf"(?:what (?:kind|type|sort) of (?:place|location|room|setting|scene)|where {_BE} (?:this|it)(?: \w+)?(?= $)|where (?:does|did) (?:this|it|the \w+) take place|{_THE}(?:setting|location)(?= $))(?: {_BE} (?:this|it|shown))?", "place", {}),
    (rf"{_BE} (?:this|it|the \w+)(?: \w+ed)? (?:(?:in|out)(?:doors?|side) (or) (?:in|out)(?:doors?|side)|((?:in|out)(?:doors?|side)))(?= $)", "place", {}),
    (r"where", "where", {}),
    (rf"{_THE}name of", "name", {}),
    (rf"(?:what|which) {_WRITING}|what {_BE} (?:written|displayed|printed)|what (?:does|did|do|is) the {_WRITING}(?= (?:.* )?(?:say|read) | $)|read(?: out)?(?: the)? {_WRITING}", "text", {}),
    (rf"what {_BE} (?:being )?(?:said|spoken|discussed)|transcribe", "said", {}),
    (rf"what (?:(?:has |is |was )?happen\w*|{_BE} going on|went on|(?:took|takes) place)|summari[sz]e|(?:give me )?(?:a )?summary(?: of)?|describe (?:what happen\w+|(?=the (?:{FRAME}) )the \w+)|what {_BE} (?:this|the) (?:{FRAME}) about|tell me about", "happened", {}),
    (r"describe", "looks", {}),
    (r"(?:to |with )?whom?|(?:which|what)(?: one| of them)?(?= (?:came|happened|arrived|appeared|was) )", "who", {}),
    (r"find(?: me)?|search(?: for)?|look for|locate|show(?: me)?|list|(?:jump|go|take me|skip) to|point out", "find", {}),
    (r"(?:which|what)(?: (?:kinds?|types?|sorts?) of| of)?", "who", {}),
    (r"if|whether|(?:is|was) it true that|(?=(?:is|are|was|were|did|does|do|has|have|had|can|could) )\S+?(?<=\w)", "whether", {}),
]  # fmt: skip
_OPENING = r"who|whom|what|which|when|where|why|how|is|are|was|were|did|does|do|has|have|can"
# What a question that opens with a bare "what" wants shows only at its verb.
_LATE_WANTS: list[tuple[str, Want]] = [
    (r"(?:wearing|wear|have on|look like|dressed in)(?= $| ,| (?:at|when|in|on) )", "looks"),
    (r"say|saying|talk(?:ing)? about|discuss(?:ing)?", "said"),
    (r"(?<!^what )(?:do|doing|up to)", "happened"),
    (r"'s name|called|named", "name"),
]
_SPECULATION = re.compile(
    r"\b(?:what if|if .* (?:had|were)|would|will|might|should|probably|likely|seems?|think\w*"
    r"|feel\w*|felt|mood|emotion\w*|intend\w*|intent\w*|want\w*|happy|sad|angry|nervous|bored|upset"
    r"|suspicious\w*|guilty|dangerous|safe|friend\w*|beautiful|funny|best)\b"
)


def read_question(question: str, words: Vocabulary) -> Plan:
    text, quotes = hide_quotes(question)
    scan = Scanner(tidy(to_english(text)))
    while scan.take(_POLITE):
        pass
    state = State(Scanner(_opener_first(scan.text[scan.at :].strip())), words, quotes)
    _take_opener(state)
    plan, start = state.plan, state.scan.at
    if plan.want in ("gap", "changed"):
        _read_pair(state)
    reader = ClauseReader(state, plan.clause)
    reader.has_do = bool(re.match("(?:did|does|do) ", state.scan.text))
    if plan.want != "changed":
        reader.read()
    if plan.want == "name" and plan.clause.subject and not plan.clause.subject.noun:
        plan.want, plan.aspect = "text", "name"
    if plan.want == "find":
        plan.scene = _scene(state, start)
    _settle(plan, reader)
    if (
        plan.want != "unusual"
        and _SPECULATION.search(state.scan.text)
        and (plan.unused or plan.want != "find")
    ):
        plan.want = "inference"
    return plan


def read_description(text: str, words: Vocabulary) -> Thing:
    """Read what a search looks for. Whatever is more than one noun phrase describes a picture."""
    state = State(Scanner(tidy(to_english(text))), words)
    thing = take_phrase(state)
    if isinstance(thing, Thing) and state.scan.done and thing.rank is None and not thing.clauses:
        return thing if thing.noun else Thing(text)
    return Thing(text)


def _opener_first(text: str) -> str:
    """Move a leading "at 0:45," or "after she left," to the end."""
    leads = re.match(r"(?:when|if) (?!(?:is|was|are|were|did|does|do|can|has|have) ).* , ", text)
    if not leads and any(Scanner(text).peek(pattern) for pattern, *_ in _OPENERS):
        return text
    found = re.search(rf" , (?=(?:{_OPENING}) )", text) or re.search(rf" (?=(?:{_OPENING}) )", text)
    return f"{text[found.end() :]} , {text[: found.start()]}" if found else text


def _take_opener(state: State) -> None:
    scan, plan = state.scan, state.plan
    found, want, settled = next(
        (
            (found, want, settled)
            for pattern, want, settled in _OPENERS
            if (found := scan.take(pattern))
        ),
        (None, "whether" if scan.peek(r"any\w*") else "find", {}),
    )
    plan.want = want  # type: ignore[assignment]
    for name, value in settled.items():
        setattr(plan if name == "average" else plan.clause, name, value)
    opener = found[0].strip() if found else ""
    plan.aspect = next(filter(None, found.groups()), "") if found else ""
    if want == "whether" and scan.peek("not"):
        # Whether "yes" answers "Didn't she leave?" depends on who is asked.
        plan.unused.append(scan.skip())
    elif want == "when" and re.search("busiest|peak", opener):
        plan.clause.extreme = "most"
    elif want == "count" and plan.clause.extreme:
        scan.text = re.sub(
            r" at (?:most|(?:the|its) (?:peak|busiest)(?: moment| point| time)?) ", " ", scan.text
        )
    elif want == "text":
        scan.text = re.sub(
            r" (?:say|read|appears?|comes? up|written|displayed)(?= )", "", scan.text
        )
    elif want == "how_long" and re.search(r"\b(?:total|altogether|combined|much)\b", scan.text):
        plan.aspect = "total"
    elif want == "colour":
        part = scan.take(rf"(?:{_BE} )?(?:the )?({'|'.join(GARMENTS)}|hair)(?: of| worn by| on)?")
        plan.aspect = GARMENTS.get(part[1], "hair") if part else ""
    elif opener == "what" and scan.peek(f"{_BE}|did|does|do"):
        for pattern, late in _LATE_WANTS:
            if at := re.search(rf"(?<= )(?:{pattern}) ", scan.text[scan.at :]):
                plan.want = late
                if late in ("said", "name"):
                    scan.text = scan.text[: scan.at + at.start()] + scan.text[scan.at + at.end() :]
                return
        plan.aspect = "thing"
    elif (
        opener.startswith(("which", "what"))
        and want == "who"
        and not scan.peek("came|happened|was")
    ):
        plan.aspect = "which"


def _read_pair(state: State) -> None:
    """Read the two ends of "between A and B", or of "how long after A did B"."""
    scan, plan = state.scan, state.plan
    outer = ClauseReader(state, Clause())
    if plan.want == "changed":
        halves = re.split(
            r" (?:and|with|to|versus|vs|compared (?:to|with)) ",
            re.sub(r"(?:^| )(?:between|from) ", " ", scan.text[scan.at :]),
            maxsplit=1,
        )
        clauses = [
            ClauseReader(replace(state, scan=Scanner(half.strip())), Clause()).read()
            for half in halves
        ]
        scan.at = len(scan.text)
        plan.clause, plan.rival = clauses[0], clauses[1] if clauses[1:] else None
        return
    plan.aspect = (scan.take("after|before") or ["between"])[0].strip()
    plan.rival = ClauseReader(state, Clause(), outer).read()
    scan.take("and")


def _scene(state: State, start: int) -> str:
    """Return the words that describe what is sought, if nothing but time and camera goes with them."""
    scan = state.scan
    scan.at = start
    while scan.take(
        r"first|last|see|get|the|all|every|where|when|in which|of|with|showing|that shows"
        r"|(?:an? )?(?:shots?|scenes?|moments?|parts?|frames?|pictures?|clips?|footage|close-?up)"
    ):
        pass
    scene = take_description(state)
    is_whole = all(
        word in scene.split() and word not in LOGIC for w in state.plan.unused for word in w.split()
    )
    return scene if is_whole else ""


def _settle(plan: Plan, reader: ClauseReader) -> None:
    """Fill in what was left unsaid."""
    clause, rival = plan.clause, plan.rival
    for anchor in clause.anchors:
        other = anchor.clause
        if (
            clause.subject
            and clause.subject.reference == "pronoun"
            and other.subject
            and other.subject.is_one
            and not other.each_time
        ):
            clause.subject, other.subject = other.subject, clause.subject
    if clause.subject is None and plan.want in ("whether", "find", "when") and not reader.has_verb:
        seen = [trait.words for trait in clause.traits if trait.part == "around"]
        if words := " ".join([*seen, clause.place or clause.ground]).strip():
            clause.subject, clause.traits, clause.place, clause.ground = (
                Thing(words, said=f"“{words}”"),
                [],
                "",
                "",
            )
    subject = clause.subject
    if subject and subject.reference == "none":
        subject.reference = "any"
        if clause.act is acts.PRESENT and subject.noun == PERSON and not subject.traits:
            clause.act = acts.EMPTY
        else:
            plan.unused.append("no")
    if plan.want == "find" and not plan.scene and subject and not subject.noun and not plan.unused:
        plan.scene = subject.words
    if rival and plan.want != "gap":
        rival.subject = rival.subject or subject
        rival.when = rival.when if rival.when.phrase else clause.when
        rival.cameras = rival.cameras or clause.cameras
        if plan.want == "who" and not plan.measure and clause.rank in (0, -1):
            plan.measure, plan.greater, clause.rank = "time", clause.rank == -1, None
        if plan.want == "who" and not plan.measure and clause.extreme in ("longest", "shortest"):
            plan.measure, plan.greater, clause.extreme = "length", clause.extreme == "longest", ""
    elif plan.measure and plan.want in ("cameras", "who", "when"):
        ends = ("fewest", "most") if plan.measure == "count" else ("shortest", "longest")
        clause.extreme, plan.measure = ends[plan.greater], ""  # type: ignore[assignment]
    if plan.want != "gap" and bool(plan.rival) != bool(plan.measure) and plan.want != "changed":
        is_scene = (
            subject and rival and rival.subject and not subject.noun and not rival.subject.noun
        )
        plan.unused += [] if is_scene else ["or" if rival else "more"]
    for each in (clause, *(anchor.clause for anchor in clause.anchors)):
        _move_rank(each, plan.want != "whether" or each is not clause)


def _move_rank(clause: Clause, is_sought: bool) -> None:
    """Asked when "the last person" left, people mean the last to leave."""
    subject = clause.subject
    if not (subject and subject.rank is not None and clause.rank is None and not subject.clauses):
        return
    orders = clause.act in (acts.PRESENT, acts.APPEAR, acts.ENTER) and not clause.when.is_point
    if is_sought and (orders or (clause.act is acts.EXIT and subject.rank == -1)):
        clause.rank, subject.rank, subject.reference = subject.rank, None, "any"
