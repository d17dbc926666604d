"""Find what no detector follows: sights in whole pictures, and words said or shown."""

import re
from difflib import SequenceMatcher

from memory_schema.facts import Caption, Event, Keyframe
from memory_schema.snapshot import Snapshot
from reasoner.language.lexicon import DETERMINERS, PLACES, PREPOSITIONS
from reasoner.language.scanning import tidy
from reasoner.looks.encoding import POSSIBLE, SURE
from reasoner.looks.fitting import Looks
from reasoner.looks.pictures import glimpse, nearest_pictures, picture_scores
from reasoner.planning.findings import EVEN, Findings, Found, in_order
from reasoner.planning.period import Period

# Something is always a little like a picture; below this it is no rival to a match.
LIKELY = 0.55
_PICTURES = 100
_CLOSER_LOOKS = 2
# A part of a picture is one of twenty tries, so it must match more clearly than a whole one.
_SURE_TILE = 0.78
# These fill the picture, so whole pictures can show that they are not there.
_WHOLESALE = frozenset({*PLACES, "sea", "ocean", "desert"})
# So does weather, but over long footage too few pictures may be kept to catch it.
_WEATHER = frozenset("snow snowing snowy rain raining fog foggy flood flooding".split())
_MISREAD = 0.85


def words_in(text: str) -> list[str]:
    """Chinese and Japanese have no spaces, so each of their characters counts as a word."""
    cjk = "\u3040-\u30ff\u3400-\u9fff"
    return re.findall(rf"[{cjk}]|[^\W{cjk}]+", tidy(text))


def sights(
    snapshot: Snapshot, looks: Looks, period: Period, text: str, closely: bool = True
) -> Findings:
    """With `closely`, the parts of the nearest frames may be looked at too."""
    findings = Findings(period, ground="pictures")
    is_wholesale = text in _WHOLESALE or (text in _WEATHER and period.watched_s < 3600)
    if not (is_wholesale and looks.spaces):
        findings.blind = "small or brief things escape a search of whole pictures"
    where, values = period.where()
    one_of = {"camera": [camera.name for camera in period.cameras]}
    if period.when.phrase:
        rows = snapshot.select(Keyframe, where, "n.id AS id", **values)
        one_of = {"subject": [row["id"] for row in rows]}
    scores: dict[str, float] = {}
    for words in looks.spaces:
        scores |= nearest_pictures(snapshot, words, text, _PICTURES, **one_of)
    best = sorted(scores, key=lambda id: -scores[id])
    ids = [id for at, id in enumerate(best) if at < _CLOSER_LOOKS or scores[id] >= POSSIBLE]
    keyframes = snapshot.get(Keyframe, ids)
    if keyframes and max(scores.values()) < SURE:
        _weigh_captions(snapshot, keyframes, scores, text)
    if keyframes and max(scores.values()) < SURE and findings.blind and closely:
        looks.has_borderline = True
        if looks.careful:
            words, closest = (
                looks.spaces[-1],
                [k for k in keyframes if k.id in best[:_CLOSER_LOOKS]],
            )
            for id, tiles in looks.crops.tiles(words.space, closest).items():
                score = max(picture_scores(words, text, tiles))
                scores[id] = max(scores[id], score if score >= _SURE_TILE else min(score, EVEN))
    least = LIKELY if any(score >= SURE for score in scores.values()) else POSSIBLE
    findings.found = in_order(
        Found(glimpse(each), "", scores[each.id], each.from_s, each.to_s, closeness=scores[each.id])
        for each in keyframes
        if scores[each.id] >= least and period.holds(each, each.from_s, each.to_s)
    )
    return findings


def _weigh_captions(
    snapshot: Snapshot, keyframes: list[Keyframe], scores: dict[str, float], text: str
) -> None:
    """A caption may be invented and a picture mistaken, but seldom both in the same way."""
    wanted = set(words_in(text)) - DETERMINERS - PREPOSITIONS
    if not wanted or not snapshot.version.counts.get(Caption.__name__):
        return
    word = max(sorted(wanted), key=len)
    for caption in snapshot.find(Caption, "lower(n.text) CONTAINS $word", word=word):
        if wanted <= {w for own in words_in(caption.text) for w in (own, own.removesuffix("s"))}:
            for each in keyframes:
                is_then = (
                    each.from_s <= caption.from_s < each.to_s and each.camera == caption.camera
                )
                if is_then and scores[each.id] >= EVEN:
                    scores[each.id] = max(scores[each.id], SURE)


def quoted(events: list[Event], quote: str) -> list[Found]:
    """Return the events that hold the words: as they are, misread a little, or scattered."""
    wanted, found = words_in(quote), []
    content = [word for word in wanted if word not in DETERMINERS]
    for event in events:
        own = words_in(event.description)
        # Text readers often lose or add the spaces.
        joined, asked = "".join(own), "".join(wanted)
        is_misread = event.kind == "text" and len(asked) > 5
        if f" {' '.join(content)} " in f" {' '.join(w for w in own if w not in DETERMINERS)} ":
            score = 0.95
        elif is_misread and (
            asked in joined or SequenceMatcher(None, asked, joined).ratio() >= _MISREAD
        ):
            score = 0.8
        else:
            score = 0.95 if not wanted else EVEN * (set(content) <= set(own))
        if score:
            found.append(Found(event, "", score, event.from_s, event.to_s))
    return found
