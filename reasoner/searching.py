"""Search by description or by picture."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from memory_schema.facts import Event, Keyframe, Sighting
from memory_schema.snapshot import Snapshot
from reasoner.citing import Citer
from reasoner.grammar import Subject, read_subject
from reasoner.matching import POSSIBLE, Matcher, Scored, TextEncoder, allowing_for_colour
from reasoner.results import Match

# Unrelated pictures have a cosine of up to about this.
_UNRELATED = 0.7
# Candidates fetched for each result, since scoring reorders them.
_SPARE = 4


def search_text(
    snapshot: Snapshot, encoder: Callable[[str], TextEncoder], text: str, limit: int
) -> list[Match]:
    subject, unused = read_subject(text, snapshot.version.labels)
    if unused or not subject.noun:
        subject = Subject(None, text)
    matcher = Matcher(snapshot, encoder, subject)
    with snapshot.reading():
        if subject.noun and not subject.description:
            named = snapshot.find(Sighting, "n.label IN $labels", labels=list(subject.noun.labels))
            tracks = [Scored(sighting.track, sighting.confidence) for sighting in named]
        else:
            tracks = matcher.tracks(_SPARE * limit)
        tracks = sorted((t for t in tracks if t.score >= POSSIBLE), key=lambda t: -t.score)[:limit]
        # A picture adds nothing where the thing itself was found.
        pictures = [] if subject.noun and tracks else matcher.pictures(_SPARE * limit)
        matches = [
            *_in_words(snapshot, text),
            *_matches(snapshot, tracks, pictures, subject.description),
        ]
    return sorted(matches, key=lambda match: -match.score)[:limit]


def search_picture(
    snapshot: Snapshot, vectors: dict[str, Sequence[np.ndarray]], limit: int
) -> list[Match]:
    """Take, for each space, the picture's vector as a thing and as a whole view."""
    found: dict[str, list[Scored]] = {"track": [], "keyframe": []}
    with snapshot.reading():
        for space, pair in vectors.items():
            for (kind, scored), vector in zip(found.items(), pair, strict=True):
                for hit in snapshot.nearest(space, vector, limit, kind=[kind]):
                    score = POSSIBLE + (hit.vector @ vector - _UNRELATED) * (1 - POSSIBLE) / (
                        1 - _UNRELATED
                    )
                    scored.append(Scored(hit.subject, round(min(float(score), 1), 3)))
        matches = _matches(snapshot, found["track"], found["keyframe"])
    return sorted(matches, key=lambda match: -match.score)[:limit]


def _matches(
    snapshot: Snapshot, tracks: list[Scored], pictures: list[Scored], wanted: str = ""
) -> list[Match]:
    cite = Citer(snapshot).fields
    scores = {subject: score for subject, score in (*tracks, *pictures) if score >= POSSIBLE}
    ids = list(scores)
    return [
        Match(
            **cite(s),
            score=allowing_for_colour(scores[s.track], wanted, s),
            kind="track",
            description=s.description,
            entity=s.entity,
        )
        for s in snapshot.find(Sighting, "n.track IN $ids", ids=ids)
    ] + [
        Match(
            **cite(keyframe),
            score=scores[keyframe.id],
            kind="keyframe",
            description=keyframe.place or "the whole view",
        )
        for keyframe in snapshot.find(Keyframe, "n.id IN $ids", ids=ids)
    ]


def _in_words(snapshot: Snapshot, text: str) -> list[Match]:
    words = words_of(text)
    if not words:
        return []
    cite = Citer(snapshot).fields
    where = "n.kind IN ['speech', 'text'] AND lower(n.description) CONTAINS $word"
    return [
        Match(**cite(event), score=1.0, kind=event.kind, description=event.description)
        for event in snapshot.find(Event, where, word=max(words, key=len))
        if words <= words_of(event.description)
    ]


def words_of(text: str) -> set[str]:
    """Chinese and Japanese have no spaces, so each of their characters counts as a word."""
    return set(
        re.findall(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+", text.lower())
    )
