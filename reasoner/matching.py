"""Match words against the vectors of tracks and keyframes, and say how sure each match is.

The nearest vector is not an answer: something is always nearest. So a track must fit the
description about as well as it fits its plain noun, and better than the description's rivals.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from memory_schema.facts import Sighting
from memory_schema.snapshot import Snapshot
from memory_schema.stores.vectors import Hit
from memory_schema.wording import COLOURS, with_article
from reasoner.grammar import Subject
from reasoner.lexicon import ACCESSORIES, CLOTHES, OPPOSITES

# Scores at or above the first are matches, and those below the second are not.
SURE = 0.7
POSSIBLE = 0.3

# Log-odds that count as an even chance: against the plain noun, against the best rival, and, for
# a whole picture, on the model's own scale.
_EVEN_PLAIN = -2.0
_EVEN_RIVAL = -0.8
_EVEN_PICTURE = -7.0
# Things that are not there, such as "carrying a gun", have beaten the plain noun by up to 0.8. So a
# detail that no rival tests is only possible until it beats it by this much.
_DETAIL_PLAIN = 1.3
_DOUBTFUL = 0.5

_GLUE = ("a", "an", "in", "wearing", "dressed", "and")
# Colours that light and distance turn into each other.
_NEIGHBOURS = [
    *({"grey", other} for other in ("white", "black", "blue")),
    *({"red", other} for other in ("orange", "pink", "brown")),
    *({"orange", other} for other in ("yellow", "brown")),
]


class TextEncoder(Protocol):
    def embed(self, texts: Sequence[str]) -> np.ndarray: ...

    def logits(self, similarities: np.ndarray) -> np.ndarray: ...


class Scored(NamedTuple):
    subject: str
    score: float


def _chance(log_odds: float) -> float:
    return round(1 / (1 + math.exp(-max(log_odds, -30))), 3)


def _rivals(description: str) -> list[str]:
    """Return the description with one colour, or one word such as "man", changed."""
    words = description.split()
    rivals = []
    for at, word in enumerate(words):
        others = [c for c in COLOURS if c != word] if word in COLOURS else [OPPOSITES.get(word)]
        rivals += [" ".join([*words[:at], other, *words[at + 1 :]]) for other in others if other]
    return rivals[:24]


def _has_untested_detail(subject: Subject) -> bool:
    words = subject.description.split()
    tested = {
        *_GLUE,
        *COLOURS,
        *OPPOSITES,
        *(subject.noun.singular.split() if subject.noun else ()),
    }
    return any(
        word not in tested and not (word in CLOTHES and before in COLOURS)
        for before, word in pairwise(["", *words])
    )


def allowing_for_colour(score: float, description: str, sighting: Sighting) -> float:
    """The embedder takes blond hair for a yellow coat; the pixels' colours do not."""
    words = description.split()
    asked = [
        word
        for word, after in pairwise([*words, ""])
        if word in COLOURS and after not in (*ACCESSORIES, "hair")
    ]
    pairs = [{own, colour} for own in sighting.colours for colour in asked]
    fits = not pairs or any(len(pair) == 1 or pair in _NEIGHBOURS for pair in pairs)
    return score if fits else min(score, _DOUBTFUL)


class Matcher:
    """Encodes first and searches after, so that the stores are not held during inference."""

    def __init__(
        self, snapshot: Snapshot, encoder: Callable[[str], TextEncoder], subject: Subject
    ) -> None:
        self._snapshot, self._encoder, self._subject = snapshot, encoder, subject
        text = subject.description or with_article(subject.name)
        texts = [text]
        self._has_detail = _has_untested_detail(subject)
        if subject.noun and subject.description:
            general = "vehicle" if subject.noun.is_kind and len(subject.noun.labels) > 1 else None
            plain = subject.noun.labels[0] if subject.noun.is_kind else subject.noun.singular
            texts += [with_article(general or plain), *_rivals(text)]
        self._texts = {space: encoder(space).embed(texts) for space in snapshot.version.spaces}

    def tracks(self, limit: int, **one_of: Sequence[str]) -> list[Scored]:
        if noun := self._subject.noun:
            one_of["label"] = noun.labels
        return self._search(limit, self._track_odds, kind=["track"], **one_of)

    def pictures(self, limit: int, **one_of: Sequence[str]) -> list[Scored]:
        return self._search(limit, self._picture_odds, kind=["keyframe"], **one_of)

    def _track_odds(self, logits: np.ndarray) -> float:
        if len(logits) == 1:
            return float(logits[0] - _EVEN_PICTURE)
        against_rivals = 1.5 * (logits[0] - logits[2:].max(initial=-np.inf) - _EVEN_RIVAL)
        margin = logits[0] - logits[1]
        odds = float(min(margin - _EVEN_PLAIN, against_rivals))
        if self._has_detail and margin < _DETAIL_PLAIN:
            return min(odds, _DOUBTFUL + 0.2 * float(margin - _DETAIL_PLAIN))
        return odds

    def _picture_odds(self, logits: np.ndarray) -> float:
        return min(float(logits[0] - _EVEN_PICTURE), self._track_odds(logits))

    def _search(
        self, limit: int, odds: Callable[[np.ndarray], float], **one_of: Sequence[str]
    ) -> list[Scored]:
        scored = []
        for space, texts in self._texts.items():
            hits: list[Hit] = self._snapshot.nearest(space, texts[0], limit, **one_of)
            for hit in hits:
                logits = self._encoder(space).logits(texts @ hit.vector)
                scored.append(Scored(hit.subject, _chance(odds(logits))))
        return sorted(scored, key=lambda each: -each.score)
