"""The acts that a question can ask about: their verbs and nouns, and the facts that record them."""

from typing import NamedTuple


class ActType(NamedTuple):
    name: str
    past: str
    # The noun for one occurrence.
    occasion: str
    # Comma-separated phrases. The first word of each is inflected.
    verbs: str = ""
    nouns: str = ""
    # Where it is recorded: values of the predicate `is`, a predicate between tracks, event kinds.
    # With none of these, stays record it.
    states: tuple[str, ...] = ()
    relation: str = ""
    events: tuple[str, ...] = ()
    # Whether the participants do it to one another.
    mutual: bool = False
    instant: bool = False
    # Why finding none does not prove that there was none.
    caveat: str = ""

    @property
    def takes_object(self) -> bool:
        return bool(
            self.relation or self.mutual or self.name in ("give", "help", "abandon", "take")
        )


def _phrasal_verbs(verbs: str, particles: str) -> str:
    return ", ".join(f"{v} {p}" for v in verbs.split() for p in particles.split(", "))


# No verb of haste is among them, as an arrival does not show that anyone ran.
_GO = "come go walk step get head wander move drive pull stroll ride cycle roll"

PRESENT = ActType(
    "present", "was in view", "stay",
    "stay, remain, spend, last, stick around, hang around, hang about, hang out, attend, dwell, "
    "wait, end up", "stay",
)  # fmt: skip
APPEAR = ActType(
    "appear", "appeared", "appearance",
    "appear, come up, pop up, emerge, come into view, come into sight, "
    "become visible",
    "appearance", instant=True,
)  # fmt: skip
# The parser resolves it to ENTER or APPEAR, by what is asked.
SHOW_UP = ActType("show up", "showed up", "appearance", "show up, turn up", instant=True)
ENTER = ActType(
    "enter", "came in", "arrival",
    "enter, arrive, come, visit, drop by, drop in, stop by, stop in, pop in, pull up, come along, "
    "walk up, drive up, barge in, sneak in, get here, get there, "
    + _phrasal_verbs(_GO, "in, into, inside"),
    "arrival, entry, entrance", instant=True,
)  # fmt: skip
EXIT = ActType(
    "exit", "left", "departure",
    "leave, exit, depart, disappear, vanish, go, take off, go home, "
    + _phrasal_verbs(_GO, "out, out of, outside, away, off, away from"),
    "departure, exit", instant=True,
)  # fmt: skip
LAST_SEEN = ActType("last seen", "was last in view", "stay", instant=True)
VISIT = ActType("visit", "visited", "visit", nouns="visit")
PASS = ActType(
    "pass", "passed", "pass",
    f"pass, pass by, pass through, cross, traverse, cut across, cut through, "
    f"{_phrasal_verbs(_GO, 'by, past, through, across')}",
)  # fmt: skip
STILL = ActType("still", "stayed still", "stay", "park, stay still, stay put, remain still")
EMPTY = ActType("empty", "was empty", "empty spell")
RETURN = ActType(
    "return", "came back", "return", "return, come back, reappear, re-enter", instant=True,
    caveat="someone who comes back is often taken for someone new",
)  # fmt: skip
RISE = ActType("rise", "got up", "rise", "get up, stand up, rise, get back up, stand back up")
NEAR = ActType("near", "was near", "encounter", relation="near", mutual=True)
CARRY = ActType("carry", "carried", "carry", "carry, hold, bring, bring in", relation="holds")
WALK = ActType("walk", "walked", "walk", "walk, stroll, wander, pace, stride", states=("walking",))
WALK_WITH = ActType(
    "walk with", "walked with", "shared walk", "accompany, escort", relation="walks_with",
    mutual=True,
)  # fmt: skip
MOVE = ActType(
    "move", "moved", "movement",
    "move, drive, cycle, budge, travel, change position, leave its spot, leave its place",
    "movement, motion, activity", states=("moving", "walking", "running"),
)  # fmt: skip
ABANDON = ActType(
    "abandon", "left behind", "thing left", "abandon, leave behind, forget",
    events=("object_left",), caveat="small things are often missed",
)  # fmt: skip
TALK = ActType(
    "talk", "talked", "conversation", "talk, speak, chat, converse",
    "conversation, chat, discussion", events=("conversation",), mutual=True,
    caveat="talk that no microphone caught looks like standing together",
)  # fmt: skip
SAY = ActType(
    "say", "was said", "utterance", "say, mention, shout, yell, announce, utter",
    "speech, dialogue, voice", events=("speech",),
    caveat="there may be no sound, and speech can be misheard",
)  # fmt: skip
SHOW = ActType(
    "show", "was on screen", "text", events=("text",),
    caveat="text is read only now and then, and only when it is large enough",
)  # fmt: skip

CROSSINGS = (APPEAR, SHOW_UP, ENTER, EXIT)

ACTS = (
    PRESENT, APPEAR, SHOW_UP, ENTER, EXIT, VISIT, PASS, STILL, RETURN, RISE, CARRY, WALK, WALK_WITH,
    MOVE, ABANDON, TALK, SAY,
    ActType("run", "ran", "run", "run, jog, sprint, rush, dash, run away", states=("running",)),
    ActType("sit", "sat", "sitting spell", "sit, sit down, seat, take a seat", states=("sitting",)),
    ActType("stand", "stood", "standing spell", "stand, stand still, stop, pause",
        states=("standing",)),
    ActType("lie", "lay", "lying spell", "lie, lie down, lay down", states=("lying",)),
    ActType("bend", "bent down", "bend", "bend, bend down, bend over, crouch, crouch down, stoop",
        states=("bending",), caveat="a brief stoop is often missed"),
    ActType("fall", "fell", "fall",
        "fall, collapse, stumble, trip, slip, tumble, faint, topple, pass out, keel over, "
        "take a fall, take a tumble, have a fall, hit the ground, hit the floor, "
        + _phrasal_verbs("lose", "his balance, her balance, their balance, balance"),
        "fall", events=("fall",), instant=True),
    ActType("fight", "fought", "fight",
        "fight, get into a fight, have a fight, brawl, attack, kick, punch, hit, "
        "scuffle, assault, wrestle",
        "fight, brawl, violence, altercation, scuffle, assault, attack", events=("fight",),
        mutual=True),
    ActType("meet", "met", "meeting", "meet, meet up, interact, greet, join",
        "meeting, interaction", events=("meeting", "conversation", "handover"), mutual=True,
        caveat="a brief meeting looks like passing by"),
    ActType("approach", "approached", "approach",
        "approach, " + _phrasal_verbs("walk go come head move", "up to, toward, towards, over to"),
        relation="approaches"),
    ActType("follow", "followed", "pursuit", "follow, chase, trail", relation="follows",
        caveat="following is told only from a few seconds on one path"),
    ActType("precede", "preceded", "arrival", "precede", relation="precedes",
        caveat="that names nobody to come before"),
    ActType("take", "picked up", "thing taken",
        "pick, pick up, take, take away, grab, collect, remove",
        relation="picks_up", events=("object_taken",), instant=True,
        caveat="small things are often missed"),
    ActType("put down", "put down", "thing put down", "put, put down, drop, set down, drop off",
        relation="puts_down", instant=True, caveat="small things are often missed"),
    ActType("give", "handed over", "handover", "give, hand, hand over, exchange",
        "handover, exchange", events=("handover",), caveat="small things are often missed"),
    ActType("help", "helped", "help", "help, assist, come to help, help up",
        events=("help",)),
    ActType("loiter", "loitered", "loitering spell", "loiter, linger, lurk", events=("loitering",)),
    ActType("gather", "gathered", "gathering", "gather, assemble, congregate", "gathering",
        events=("crowd_gathering",)),
    ActType("scatter", "scattered", "scattering", "scatter, disperse, flee, break up",
        events=("crowd_scattering",)),
)  # fmt: skip
