"""What goes on in a view and for how long: the input of segmentation and of summaries."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from memory_builder.tracks.output import ViewTriples
from memory_schema.facts import Frozen
from memory_schema.geometry.intervals import Interval, clip, merge
from memory_schema.geometry.vectors import unpack


@dataclass(frozen=True)
class ActivityParameters:
    # A longer shot is a fixed view that a light or a bump has changed. Raising it takes still
    # footage for activity.
    max_shot_s: float = 120.0
    # How long an arrival, a departure or a cut counts as activity. Raising it joins macro events.
    moment_s: float = 2.0
    # Keyframes this close, and less alike than this, show activity. Raising them takes changes of
    # light for it.
    max_keyframe_gap_s: float = 12.0
    unchanged_cosine: float = 0.95


class ActivityInterval(Frozen):
    camera: str
    # cast: a person, or an object that moves. prop: any object in view. doing: a gait or posture.
    # words: speech. sign: text on screen. picture: a keyframe. shot: a cut. change: other movement.
    kind: Literal["cast", "words", "change", "doing", "picture", "shot", "prop", "sign", "caption"]
    from_s: float
    to_s: float
    track: str = ""
    text: str = ""
    confidence: float = 1.0
    vector_f16: bytes = b""

    @property
    def span(self) -> Interval:
        return self.from_s, self.to_s

    @property
    def is_activity(self) -> bool:
        """The other kinds add detail to a macro event, and start none."""
        return self.kind in ("cast", "words", "change")


def overlapping(intervals: Iterable[ActivityInterval], window: Interval) -> list[ActivityInterval]:
    return [each for each in intervals if each.from_s < window[1] and each.to_s > window[0]]


def view_intervals(
    view: ViewTriples, lifeless: Collection[str], end_s: float, params: ActivityParameters
) -> list[ActivityInterval]:
    """Return the intervals of one camera's hour, except those of `lifeless` tracks."""
    found: list[ActivityInterval] = []

    def add(kind: str, span: Interval, **more: object) -> None:
        fields = {"camera": view.camera, "kind": kind, "from_s": span[0], "to_s": span[1]}
        found.append(ActivityInterval.model_validate(fields | more))

    tracks = {each.id: each for each in (*view.stays, *view.open) if each.id not in lifeless}
    for path in (path for path in view.paths if path.track in tracks):
        span, track = (path.times_s[0], min(path.to_s, end_s)), tracks[path.track]
        add("cast" if path.label == "person" else "prop", span, track=path.track)
        # A parked car is no activity, but its coming and going are.
        if path.label != "person" and track.moved:
            if track.entered and track.from_s >= span[0] - 1e-3:
                add("cast", (span[0], min(span[0] + params.moment_s, span[1])), track=path.track)
            if track.exited:
                add("cast", (max(span[1] - params.moment_s, span[0]), span[1]), track=path.track)
    for triple in view.triples:
        if triple.predicate == "is" and triple.subject in tracks:
            span = triple.from_s, min(triple.to_s, tracks[triple.subject].to_s)
            add("doing", span, track=triple.subject, text=triple.value)
            if tracks[triple.subject].label != "person":
                add("cast", span, track=triple.subject)
    for event in (
        each.event for each in view.unattributed_events if each.event.kind in ("speech", "text")
    ):
        kind = "words" if event.kind == "speech" else "sign"
        add(kind, (event.from_s, event.to_s), text=event.description, confidence=event.confidence)
    vectors = {each.subject: each.vector_f16 for each in view.embeddings}
    for frame in view.keyframes:
        add("picture", (frame.from_s, frame.to_s), text=frame.place, vector_f16=vectors[frame.id])
    for time_s in view.cuts_s:
        add("shot", (time_s, time_s + 1e-3))
    for span in list(_changes(view, found, params)):
        add("change", span)
    return found


def _changes(
    view: ViewTriples, others: list[ActivityInterval], params: ActivityParameters
) -> Iterator[Interval]:
    """Yield the shots of edited footage, and movement that no track accounts for."""
    for seen in merge((c.from_s, c.to_s) for c in view.coverage if c.state == "indexed"):
        cuts_s = [time_s for time_s in view.cuts_s if seen[0] < time_s < seen[1]]
        for start_s, end_s in pairwise([seen[0], *cuts_s, seen[1]] if cuts_s else []):
            if end_s - start_s <= params.max_shot_s and len(cuts_s) > 1:
                yield start_s, end_s
            elif start_s > seen[0]:
                yield start_s, min(start_s + params.moment_s, end_s)
    tracked = merge(each.span for each in others if each.kind == "cast")
    for before, after in pairwise(each for each in others if each.kind == "picture"):
        around = before.from_s - params.moment_s, after.from_s + params.moment_s
        if after.from_s - before.from_s <= params.max_keyframe_gap_s and not clip(tracked, around):
            first, second = unpack(before.vector_f16), unpack(after.vector_f16)
            if len(first) == len(second) and first @ second < params.unchanged_cosine:
                yield before.from_s, after.from_s
