"""Find what an erasure's masks remove from the facts and parts of every version.

A fact that refers to anything erased is removed whole. A chapter above it keeps its place in the
tree and loses its text. The stages then rebuild the newest version.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from memory_admin.retention.rewrite import deltas
from memory_builder.ingest.masks import (
    MaskParameters,
    apply_masks,
    hides_picture,
    hides_words,
    matches_erased_figure,
)
from memory_builder.model_descriptions import RecordingDescriptions, VlmRollup, VlmSegment
from memory_builder.registry import PIPELINE
from memory_builder.tracks.output import VIEW_TRIPLES, ViewTriples
from memory_schema.facts import NODES, Chapter, Entity, Fact, Root, Sighting
from memory_schema.folder import MemoryFolder
from memory_schema.geometry.intervals import Interval
from memory_schema.ledger import Ledger
from memory_schema.ledger.parts import PartRow, Scope, scopes_over
from memory_schema.ledger.recordings import SourceFile
from memory_schema.ledger.retention import Mask
from memory_schema.record import Part
from memory_schema.record.observations import SampledFrames

WITHHELD = "Erased in part"

_CHAPTERS = {label for label, node in NODES.items() if issubclass(node, Chapter | Root)}
_HOURLY = {stage.name for stage in PIPELINE.hourly}
# Fields that hold no id of a fact that this one depends on.
_NOT_REFERRING = {"id", "recording", "timeline", "camera", "cameras", "link_track", "vector_f16"}
_ID = re.compile(r"\b[a-z]+-[0-9a-f]{16}\b|\bday-[\d-]{10}\b")

ModelT = TypeVar("ModelT", bound=BaseModel)
Fields = dict[str, Any]


@dataclass(frozen=True)
class ErasureParameters:
    masks: MaskParameters = field(default_factory=MaskParameters)
    # Someone is partly in view just before and after they are detected. More erases more speech.
    padding_s: float = 1.0
    # A vision model's rollup this near an erased hour is blanked. More means more calls to redo.
    rollup_reach_hours: int = 48


class _FactReferences(NamedTuple):
    id: str
    label: str
    references: frozenset[str]


def ids_in(text: str) -> set[str]:
    return set(_ID.findall(text))


def _references(fact: Fields) -> frozenset[str]:
    values = (value for name, value in fact.items() if name not in _NOT_REFERRING)
    texts = (each for value in values for each in (value if type(value) is list else [value]))
    return frozenset(
        text for text in texts if type(text) is str and (text == "root" or _ID.fullmatch(text))
    )


class Redaction:
    def __init__(
        self,
        folder: MemoryFolder,
        ledger: Ledger,
        masks: Iterable[Mask],
        placements: Mapping[str, list[SourceFile]],
        tracks: Collection[str],
        names: Container[str],
        parameters: ErasureParameters,
    ) -> None:
        """`placements` has every camera and start time that a recording has had in any version."""
        self._folder, self._ledger, self._parameters = folder, ledger, parameters
        self._placements, self._names = placements, names
        self.masks: dict[str, list[Mask]] = defaultdict(list)
        self._windows: dict[tuple[str, str], set[tuple[str, float, float]]] = defaultdict(set)
        self._hours: set[Scope] = set()
        for mask in masks:
            self.masks[mask.recording].append(mask)
            for source in placements.get(mask.recording, ()):
                start_s = source.from_s + max(mask.start_s, 0)
                end_s = source.from_s + min(mask.end_s, source.duration_s)
                self._windows[source.camera, source.timeline].add((mask.kind, start_s, end_s))
                self._hours.update(scopes_over(source.timeline, start_s, end_s, source.camera))
        # An hour's open state carries into the next.
        self._slots = {(h.timeline, h.slot + later) for h in self._hours for later in (0, 1)}
        # The ids removed from every version, and those that stay in redacted form.
        self.removed: set[str] = set(tracks)
        self.changed: set[str] = set()
        self._with_path: set[str] = set()
        self._find_tracks()
        self._follow_references()

    def _find_tracks(self) -> None:
        """Other models and settings gave the same figure other tracks in other versions."""
        ledger, stage = self._ledger, VIEW_TRIPLES.name
        by_hour: dict[Scope, set[str]] = defaultdict(set)
        for id in self.masks:
            for source in self._placements.get(id, ()):
                for hour in scopes_over(source.timeline, source.from_s, source.to_s, source.camera):
                    by_hour[hour].add(id)
        for row in ledger.parts.all("stage = ? AND digest != ''", stage):
            # A path lies in the hour in which it starts, and may reach into the next.
            if not self._hours & {row.scope, row.scope.shifted(1)}:
                continue
            view = self._folder.record.get(stage, row.digest, ViewTriples)
            self._with_path.update(path.track for path in view.paths)
            for id in by_hour[row.scope] | by_hour[row.scope.shifted(1)]:
                then = ledger.source_at(id, row.added_in or 0)
                if then and (then.timeline, then.camera) == (row.scope.timeline, row.scope.camera):
                    self.removed.update(self._tracks_in(view, then))

    def _tracks_in(self, view: ViewTriples, source: SourceFile) -> Iterator[str]:
        masks, zero_s = self.masks[source.id], source.from_s
        erased = [mask for mask in masks if mask.kind == "everything"]
        for path in view.paths:
            times_s = [time_s - zero_s for time_s in path.times_s]
            crosses = any(mask.covers(times_s[0], path.to_s - zero_s) for mask in erased)
            # A track that is somebody else's now must not be erased for passing nearby.
            is_live = bool(self._ledger.live.get(path.track))
            if crosses or matches_erased_figure(
                masks, path.label, times_s, path.boxes_xyxy, self._parameters.masks, mostly=is_live
            ):
                yield path.track
        # A track that is not accepted yet has no path to match.
        for stay in view.open:
            span = stay.from_s - zero_s, stay.to_s - zero_s
            if not stay.accepted and any(m.kind != "words" and m.covers(*span) for m in masks):
                yield stay.id

    def _follow_references(self) -> None:
        rows: set[_FactReferences] = set()
        tracks_of: dict[str, set[str]] = defaultdict(set)
        for _, delta in deltas(self._folder, self._ledger):
            for added in delta.added:
                fact = json.loads(added.fact_json)
                rows.add(_FactReferences(fact["id"], added.label, _references(fact)))
                if added.label == Sighting.__name__:
                    tracks_of[fact["entity"]].add(fact["track"])
                    # `forget` may have removed the part with its path.
                    if fact["track"] not in self._with_path and self._overlaps_mask(
                        fact, "figure", "everything"
                    ):
                        self.removed.add(fact["track"])
                if self._is_masked(added.label, fact):
                    self.removed.add(fact["id"])
                elif self._is_touched(added.label, fact):
                    self.changed.add(fact["id"])
        for entity, tracks in tracks_of.items():
            if tracks & self.removed:
                (self.removed if tracks <= self.removed else self.changed).add(entity)
        chapters = {row.id for row in rows if row.label in _CHAPTERS}
        sizes = None
        while sizes != (sizes := (len(self.removed), len(self.changed))):
            affected = self.removed | (self.changed & chapters)
            for row in rows:
                if not row.references.isdisjoint(affected):
                    (self.changed if row.id in chapters else self.removed).add(row.id)
            kept = {
                r.id
                for r in rows
                if r.id in chapters and (r.references - self.removed or not r.references)
            }
            self.removed |= chapters - kept - {"root"}
        self.changed -= self.removed
        removed = {(row.label, row.id) for row in rows if row.id in self.removed}
        self.counts = dict(Counter(label for label, _ in sorted(removed)))

    def _overlaps_mask(self, fact: Fields, *kinds: str) -> bool:
        """Return whether the fact's time overlaps a mask, under any clock that its file has had."""
        return any(
            (not kinds or kind in kinds) and start_s <= fact["to_s"] and fact["from_s"] < end_s
            for camera in {fact["camera"], *fact.get("cameras", ())}
            for kind, start_s, end_s in self._windows.get((camera, fact["timeline"]), ())
        )

    def _is_masked(self, label: str, fact: Fields) -> bool:
        if label == "Event" and fact["basis"] == "model":
            return self._overlaps_mask(fact)
        if not (masks := self.masks.get(fact.get("recording", "-"))):
            return False
        at_s, kind = fact["media_s"] + 1e-4, fact.get("kind")
        if label == "Event" and kind == "speech":
            return hides_words(masks, at_s, at_s + fact["to_s"] - fact["from_s"] - 2e-4)
        if label == "Caption" or (label, kind) == ("Event", "text"):
            return any(mask.covers(at_s) for mask in masks)
        if label == "Keyframe":
            return hides_picture(masks, at_s)
        erased = any(mask.kind == "everything" and mask.covers(at_s) for mask in masks)
        return erased and label in ("Event", "Region", "BlindSpot")

    def _is_touched(self, label: str, fact: Fields) -> bool:
        if label == "Coverage":
            return self._overlaps_mask(fact, "everything")
        if label == Entity.__name__:
            return fact["name"] in self._names
        return label in _CHAPTERS and "camera" in fact and self._overlaps_mask(fact)

    def fact(self, fact: Fact) -> Fact | None:
        if fact.id in self.removed:
            return None
        if fact.id not in self.changed:
            return fact
        if isinstance(fact, Entity):
            name = "" if fact.name in self._names else fact.name
            return fact.model_copy(update={"name": name, "description": fact.label})
        if not isinstance(fact, Chapter | Root):
            return fact.model_copy(update={"state": "erased"})
        update: Fields = {
            name: [id for id in value if id not in self.removed]
            for name, value in fact
            if isinstance(value, list)
        }
        if isinstance(fact, Root):
            update["themes"] = []
        else:
            update["title"] = WITHHELD
        return fact.model_copy(update=update | {"summary": f"{WITHHELD}."})

    def part(self, row: PartRow, part: Part) -> Part:
        if isinstance(part, SampledFrames):
            observed = [
                apply_masks(self.masks.get(o.recording, ()), o, self._parameters.masks)
                for o in part.observed
            ]
            return part.model_copy(update={"observed": observed})
        if isinstance(part, RecordingDescriptions):
            return self._described(part)
        if isinstance(part, VlmRollup):
            near = any(
                timeline == row.scope.timeline
                and abs(slot - row.scope.slot) <= self._parameters.rollup_reach_hours
                for timeline, slot in self._slots
            )
            return _blank(part) if near or not row.scope.timeline else part
        facts = {
            name: [kept for each in value if (kept := self.fact(each))]
            for name, value in part
            if isinstance(value, list) and value and isinstance(value[0], Fact)
        }
        if isinstance(part, ViewTriples):
            return part.model_copy(update=facts | self._view(part))
        touched = row.stage in _HOURLY and (row.scope.timeline, row.scope.slot) in self._slots
        touched = touched or any(rows != getattr(part, name) for name, rows in facts.items())
        if touched or ids_in(part.model_dump_json()) & self.removed:
            # A later stage's internal state cannot be redacted piecemeal, so it is cleared.
            return _blank(part).model_copy(update=facts)
        return part

    def _view(self, view: ViewTriples) -> Fields:
        def stays(event: Fact) -> bool:
            fields = event.model_dump()
            affected = {event.id, *_references(fields)} & self.removed
            return not affected and not self._is_masked("Event", fields)

        return {
            "unattributed_events": [each for each in view.unattributed_events if stays(each.event)],
            "paths": [path for path in view.paths if path.track not in self.removed],
            "stays": [stay for stay in view.stays if stay.id not in self.removed],
            "open": [stay for stay in view.open if stay.id not in self.removed],
        }

    def _described(self, part: RecordingDescriptions) -> RecordingDescriptions:
        def is_affected(segment: VlmSegment) -> bool:
            return bool({thing.track for thing in segment.elements} & self.removed) or any(
                self._overlaps_mask(_span(source, (segment.start_s, segment.end_s)))
                for source in self._placements.get(part.recording, ())
            )

        masks = self.masks.get(part.recording, ())
        captions = [c for c in part.captions if not any(mask.covers(c.at_s) for mask in masks)]
        segments = [segment for segment in part.segments if not is_affected(segment)]
        return part.model_copy(update={"captions": captions, "segments": segments})


def _span(source: SourceFile, media: Interval) -> Fields:
    from_s, to_s = (source.from_s + at_s for at_s in media)
    return {"camera": source.camera, "timeline": source.timeline, "from_s": from_s, "to_s": to_s}


def _blank(model: ModelT) -> ModelT:
    empty = {n: _blank(v) if isinstance(v, BaseModel) else type(v)() for n, v in model}
    return model.model_copy(update=empty)
