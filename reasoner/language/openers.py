"""The words that open a question, and what they say is wanted."""

from typing import Literal, NamedTuple

from reasoner.language.lexicon import FRAME, VIEWS
from reasoner.language.plans import Want


class Opener(NamedTuple):
    want: Want
    # A group that matches gives the plan's aspect.
    pattern: str
    extreme: Literal["longest", "shortest", "most", "fewest", ""] = ""
    each_time: bool = False
    average: bool = False


BE = "(?:is|was|are|were)"
POLITE = (
    r"please|so|and|ok|hey|,|roughly|approximately|about(?= how )|exactly|in total|overall"
    r"|altogether|count(?= how )|do you know|i (?:want|need|would like) to know|i wonder"
    r"|(?:can|could|would|will) you(?= (?:please|tell|show|find|count|check|list|describe|summari"
    r"|give|say|let))|(?:tell me|let me know|say|check)(?! about )"
)

_THE = rf"(?:what {BE} |give me |find )?(?:the )?"
_IN = "(?:(?:in|on|at|by|from|through|to) )?"
_HOW_LONG = r"(?:for )?how (?:long|much (?:of the )?time|many (?:seconds|minutes|hours))"
_SIDE = "(?:in|out)(?:doors?|side)"
_WRITING = (
    r"(?:on screen )?(text|words?|writing|title|website|url|web address|captions?|credits|signs?"
    r"|(?:number|licen[cs]e) plate|logo|brand)"
)

# The first that matches is taken.
OPENERS = [
    Opener(
        "unusual",
        rf"(?:({BE} there|did|has|does) |what {BE} |show me |find )?(?:any(?:thing)? |something )?"
        r"(?:unusual|odd|strange|abnormal|anomal\w+|suspicious|out of the ordinary)"
        r"(?: activity| behaviou?r| events?)?",
    ),
    Opener(
        "follows",
        r"what (?:usually|normally|typically|often|tends to) (?:happens?|comes?|follows?)"
        r"(?: next)?(?: after| when)?",
    ),
    Opener(
        "changed",
        rf"what (?:has |had )?changed|what {BE} (?:different|the differences?)|compare"
        r"|how (?:did|does|has|have) (?:things|it|activity) (?:change|differ)d?",
    ),
    Opener("why", r"why|how come|what (?:caused|made|led to)|for what reason"),
    Opener("camera_count", rf"{_IN}how many (?:different |of the )?(?:\d+ )?{VIEWS}"),
    Opener("cameras", rf"{_IN}(?:which|what) (?:of the )?(?:\d+ )?{VIEWS}"),
    Opener(
        "cameras",
        rf"(?:list|name|show(?: me)?|find|what {BE}) (?:all )?(?:the )?{VIEWS}"
        r"(?: (?:where|that|which|(?:in|on) which|with))",
    ),
    Opener(
        "gap",
        rf"{_HOW_LONG}(?: (?:pass(?:ed|es)?|elapsed|went by|{BE} (?:there|it)))?"
        rf"(?: {BE} the (?:gap|pause|interval))?(?: between|(?= after | before ))"
        rf"|{_THE}(?:time|gap|interval) between",
    ),
    Opener(
        "how_long",
        rf"{_THE}(?:average|mean|typical)(?: (?:length|duration|(?:dwell )?time)(?: of| spent)?"
        r"|(?= (?:visit|stay) (?!length|duration))| (?:visit|stay) (?:length|duration))",
        average=True,
    ),
    Opener(
        "when",
        rf"how many (?:seconds|minutes) (?:in(?= (?:does|did|is|was) )|into the (?:{FRAME}))",
    ),
    Opener("how_long", rf"what {BE}(?= the (?:longest|shortest) )"),
    Opener("how_long", rf"{_HOW_LONG}|{_THE}(?:(?:total )?(?:length|duration) of|total time)"),
    Opener(
        "count",
        rf"how (?:many (?:separate |different |distinct )?(?:times|occasions)|often)"
        rf"|{_THE}number of times|on how many occasions",
        each_time=True,
    ),
    Opener(
        "count",
        rf"{_THE}(?:(?:maximum|max|highest|largest|greatest|biggest|peak) "
        r"(?:(?:number|count|group) of|occupancy|head ?count|crowd(?: size)?|(?=people ))|most)"
        r"|how (?:crowded|busy|full) (?:does|did) (?:it|the \w+) get"
        r"|at (?:most|its (?:peak|busiest))(?: ,)? how many"
        r"|how many(?= .* (?:at most|(?:at|in) (?:the |its )?(?:peak|busiest)))",
        extreme="most",
    ),
    Opener(
        "count",
        rf"{_THE}(?:(?:minimum|lowest|smallest|least|fewest) (?:number|count) of|fewest)",
        extreme="fewest",
    ),
    Opener(
        "count",
        r"how many(?: of(?: the)?)?|count(?: the number of| how many| all| up)?(?: the)?"
        rf"|{_THE}(?:total )?(?:(?:number|count) of|head ?count|total)",
    ),
    Opener(
        "when",
        rf"(?:what|which|when) {BE} the (?:busiest|peak|most crowded) (day|hour|time|moment|point)",
        extreme="most",
    ),
    Opener("when", r"(?:what|which) (day|hour)(?: of the \w+)?(?= .*(?:most|busiest))"),
    Opener(
        "find",
        r"(?:when|where|at what (?:time|point)) (?:do|can|did) (?:we|i|you)"
        r"(?: get(?: to see)?| see|(?= (?:first|last) see ))",
    ),
    Opener(
        "when",
        rf"what {BE}(?= the (?:first|earliest|last|latest) (?:time|moment) )"
        r"|when|(?:(?:at|on|by) )?(?:what|which) (?:time(?:stamp)?s?|point|moment|second|day|date)"
        r"|how (?:soon|early|late)"
        r"|(?:give (?:me )?|find )?the (?:time|timestamp) (?:of|where|when|at which)"
        rf"|how (?:far|long) into the (?:{FRAME})|what {BE} the timestamp (?:of|when|at which)",
    ),
    Opener("colour", rf"(?:what|which) colou?rs?(?: of)?|{_THE}(?:main |dominant )?colou?rs? of"),
    Opener("which_way", rf"{_IN}(?:which|what) (?:way|direction|side(?: of the (?:{FRAME}))?)"),
    Opener(
        "place",
        rf"(?:what (?:kind|type|sort) of (?:place|location|room|setting|scene)"
        rf"|where {BE} (?:this|it)(?: \w+)?(?= $)|where (?:does|did) (?:this|it|the \w+) take place"
        rf"|{_THE}(?:setting|location)(?= $))(?: {BE} (?:this|it|shown))?",
    ),
    Opener(
        "place", rf"{BE} (?:this|it|the \w+)(?: \w+ed)? (?:{_SIDE} (or) {_SIDE}|({_SIDE}))(?= $)"
    ),
    Opener("where", r"where"),
    Opener("name", rf"{_THE}name of"),
    Opener(
        "text",
        rf"(?:what|which) {_WRITING}|what {BE} (?:written|displayed|printed)"
        rf"|what (?:does|did|do|is) the {_WRITING}(?= (?:.* )?(?:say|read) | $)"
        rf"|read(?: out)?(?: the)? {_WRITING}",
    ),
    Opener("said", rf"what {BE} (?:being )?(?:said|spoken|discussed)|transcribe"),
    Opener(
        "happened",
        rf"what (?:(?:has |is |was )?happen\w*|{BE} going on|went on|(?:took|takes) place)"
        r"|(?:did|does|has) (?:any|some)thing happen(?:ed)?"
        rf"|summari[sz]e|(?:give me )?(?:a )?summary(?: of)?|tell me about"
        rf"|describe (?:what happen\w+|the (?:{FRAME}))|what {BE} (?:this|the) (?:{FRAME}) about",
    ),
    Opener("looks", r"describe"),
    Opener(
        "who",
        r"(?:to |with )?whom?|whose"
        r"|(?:which|what)(?: one| of them)?(?= (?:came|happened|arrived|appeared|stayed|left) )",
    ),
    Opener(
        "find",
        r"find(?: me)?|search(?: for)?|look for|locate|show(?: me)?|list|point out"
        r"|(?:jump|go|take me|skip) to",
    ),
    Opener("who", r"(which)(?: of)?|(?:which|what) (?:kinds?|types?|sorts?) (of)|(what)"),
    Opener(
        "whether",
        r"if|whether|(?:is|was) it true that|is|are|was|were|did|does|do|has|have|had|can|could",
    ),
]

# What a question that opens with a bare "what" wants shows only at its verb.
LATE_WANTS: list[tuple[str, Want]] = [
    (r"(?:wearing|wear|have on|look like|dressed in)(?= $| (?:,|at|when|in|on) )", "looks"),
    (r"say|saying|talk(?:ing)? about|discuss(?:ing)?", "said"),
    (r"do|doing|up to", "happened"),
    (r"'s name|called|named", "name"),
    (r"colou?r(?= $| ,)", "colour"),
]
