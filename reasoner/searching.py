"""Score tracks and keyframes against a description or a photo."""

from collections.abc import Sequence

from memory_schema.facts import Sighting
from reasoner.grammar import Subject, read_subject
from reasoner.matching import POSSIBLE, Matcher, allowing_for_colour
from reasoner.tools.context import Context, Photo

# Unrelated pictures have a cosine of up to about this.
_UNRELATED = 0.7
# Candidates fetched for each result, since scoring reorders them.
_SPARE = 4


def by_looks(context: Context, text: str, limit: int, **one_of: Sequence[str]) -> dict[str, float]:
    """Return the ids that plausibly match, with scores. `one_of` limits `camera` or `subject`."""
    snapshot = context.snapshot
    subject, unused = read_subject(text, snapshot.version.labels)
    if unused or not subject.noun:
        subject = Subject(None, text)
    matcher = Matcher(snapshot, context.senses.encoder, subject)
    with snapshot.reading():
        if subject.noun and not subject.description:
            fields = {"camera": "camera", "subject": "track"}
            where = " AND ".join(
                ["n.label IN $labels", *(f"n.{fields[f]} IN ${f}" for f in one_of)]
            )
            best = (
                f"n.track AS track, n.confidence AS score ORDER BY score DESC, track LIMIT {limit}"
            )
            rows = snapshot.select(Sighting, where, best, labels=[*subject.noun.labels], **one_of)
            scores = {row["track"]: row["score"] for row in rows}
        else:
            scores = {t: s for t, s in matcher.tracks(_SPARE * limit, **one_of) if s >= POSSIBLE}
            for stay in snapshot.find(Sighting, "n.track IN $ids", ids=list(scores)):
                scores[stay.track] = allowing_for_colour(
                    scores[stay.track], subject.description, stay
                )
        # A picture adds nothing where the thing itself was found.
        if not (subject.noun and scores):
            scores.update(matcher.pictures(_SPARE * limit, **one_of))
    return {id: score for id, score in scores.items() if score >= POSSIBLE}


def by_photo(context: Context, photo: Photo, limit: int) -> dict[str, float]:
    scores, vectors = {}, context.senses.embed_photo(photo)
    with context.snapshot.reading():
        for space, pair in vectors.items():
            for kind, vector in zip(("track", "keyframe"), pair, strict=True):
                for hit in context.snapshot.nearest(space, vector, limit, kind=[kind]):
                    share = float(hit.vector @ vector - _UNRELATED) / (1 - _UNRELATED)
                    scores[hit.subject] = round(min(POSSIBLE + share * (1 - POSSIBLE), 1), 3)
    return {id: score for id, score in scores.items() if score >= POSSIBLE}
