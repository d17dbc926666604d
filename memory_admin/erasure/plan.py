"""Turn an entity, or a camera and a time range, into masks, and commit the erasure."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

import numpy as np

from memory_admin.erasure.erased_names import ErasedNames
from memory_admin.erasure.redaction import ErasureParameters, Redaction, ids_in
from memory_admin.retention.rewrite import mark_edited_stale, rewrite
from memory_admin.retention.sweep import ERASE
from memory_builder.engine.dataset import SAMPLED_FRAMES
from memory_builder.engine.workspace import Progress
from memory_builder.ingest.masks import matches_erased_figure, unmasked_cues
from memory_builder.ingest.placement import PlacementParameters, invalidate_views, place
from memory_builder.model_descriptions import DESCRIPTIONS, RecordingDescriptions
from memory_builder.tracks.output import VIEW_TRIPLES, ViewTriples
from memory_builder.tracks.path_reader import PathReader
from memory_schema.errors import UsageError
from memory_schema.facts import Sighting
from memory_schema.geometry.intervals import Interval, merge
from memory_schema.ledger.identities import BoxAnchor, Identity
from memory_schema.ledger.notes import COPIES, INTENT
from memory_schema.ledger.parts import PartRow
from memory_schema.ledger.recordings import SourceFile
from memory_schema.ledger.retention import HeldFootage, Mask
from memory_schema.record.observations import SampledFrames, TextCue
from memory_schema.snapshot import Snapshot
from memory_schema.text.english import counted


class ErasurePlan:
    """Add the targets, read `redaction` and `answers` for a preview, and `commit`."""

    def __init__(self, snapshot: Snapshot, parameters: ErasureParameters) -> None:
        self._parameters = parameters
        self._snapshot, self._folder, self._ledger = snapshot, snapshot.folder, snapshot.ledger
        self.masks: list[Mask] = []
        # Lines removed for containing a name, and lines kept because it may be an ordinary word.
        self.mentions = self.lookalikes = 0
        self._tracks: set[str] = set()
        self._entities: set[str] = set()
        self._placements: dict[str, list[SourceFile]] = defaultdict(list)
        for body in self._ledger.journal.bodies("recordings"):
            source = SourceFile.model_validate(json.loads(body) | {"path": ""})
            self._placements[source.id].append(source)

    @cached_property
    def _sources(self) -> dict[tuple[str, str], list[SourceFile]]:
        """Also the recordings that only other versions hold, placed by today's clocks."""
        devices = {device.name: device for device in self._ledger.recordings.devices()}
        found = defaultdict(list)
        for id, placements in self._placements.items():
            source = self._ledger.source_at(id, self._snapshot.version.version)
            if source is None:
                source, device = placements[-1], devices.get(placements[-1].device)
                if device:
                    source = place(source, device, PlacementParameters.of(self._snapshot.settings))
            found[source.camera, source.timeline].append(source)
        return found

    def _add_mask(self, mask: Mask) -> None:
        mapped = (mask.mapped_to(source) for source in self._sources[mask.camera, mask.timeline])
        self.masks += filter(None, mapped)

    def add_time_range(self, held: HeldFootage) -> None:
        where = held.model_dump(include={"camera", "timeline"})
        mask = Mask(kind="everything", start_s=held.from_s, end_s=held.to_s, **where)
        self.masks.append(mask)
        self._add_mask(mask)

    def add_entity(self, id: str, sightings: list[Sighting]) -> None:
        self._entities.add(id)
        padding_s = self._parameters.padding_s
        paths, devices = PathReader(self._snapshot), self._ledger.recordings.devices()
        for each in sightings:
            self._tracks.add(each.track)
            times_s, boxes = paths.of(each)
            span = {"start_s": each.from_s - padding_s, "end_s": each.to_s + padding_s}
            words = Mask(kind="words", camera=each.camera, timeline=each.timeline, **span)
            if not len(times_s):
                # `forget` has removed the path, so it cannot be separated from others in view.
                self._add_mask(words.model_copy(update={"kind": "everything"}))
                continue
            order = np.argsort(times_s, kind="stable")
            path = {"times_s": times_s[order].tolist(), "boxes_xyxy": boxes[order].tolist()}
            self._add_mask(words.model_copy(update={"kind": "figure", "label": each.label, **path}))
            if each.label == "person":
                # Who speaks is not known, and each camera of a scene hears the same.
                scenes = {d.view_of for d in devices if d.camera == each.camera} - {""}
                for camera in {each.camera, *(d.camera for d in devices if d.view_of in scenes)}:
                    self._add_mask(words.model_copy(update={"camera": camera}))

    def _is_hidden(self, anchor: BoxAnchor, label: str) -> bool:
        masks = [mask for mask in self.masks if mask.recording == anchor.recording]
        erased = any(m.kind == "everything" and m.covers(anchor.media_s) for m in masks)
        return erased or matches_erased_figure(
            masks, label, [anchor.media_s], [anchor.box_xyxy], self._parameters.masks
        )

    def _remainder(self, identity: Identity) -> Identity | None:
        anchors = [a for a in identity.anchors if not self._is_hidden(a, identity.entity.label)]
        if identity.entity.id in self._entities or not anchors:
            return None
        return identity.with_anchors(anchors)

    @cached_property
    def names(self) -> ErasedNames:
        """Every name that the erased entities ever had, except those that others have now."""
        given = (
            origin.entity.name
            for each in map(Identity.model_validate_json, self._ledger.journal.bodies("identities"))
            for origin in each.origins
            if origin.entity.id in self._entities
            or all(self._is_hidden(a, origin.entity.label) for a in each.anchors_of(origin))
        )
        others = filter(None, map(self._remainder, self._ledger.identities.all()))
        return ErasedNames(given, (o.entity.name for each in others for o in each.origins))

    def add_mentions(self) -> None:
        texts = {
            each for each in (self._texts() if self.names else ()) if self.names.occur_in(each[3])
        }
        found = {each[:3] for each in texts if self.names.are_used_in(each[3])}
        self.lookalikes = len({each[:3] for each in texts} - found)
        for recording, start_s, end_s in sorted(found):
            source = self._ledger.recordings.get(recording) or self._placements[recording][-1]
            where = source.model_dump(include={"camera", "timeline"})
            span = {"start_s": start_s, "end_s": max(end_s, start_s + 1e-2)}
            self.masks.append(
                Mask(kind="words", recording=recording, origin_s=source.from_s, **span, **where)
            )
        self.mentions = len(found)

    def _texts(self) -> Iterator[tuple[str, float, float, str]]:
        """Yield the recording, start, end and words of all speech, signs and captions."""

        def of(recording: str, cues: Iterable[TextCue]) -> Iterator[tuple[str, float, float, str]]:
            return ((recording, cue.start_s, cue.end_s, cue.text) for cue in cues)

        read = self._folder.record.get
        for id in self._placements:
            yield from of(id, self._ledger.files.subtitles(id))
        for row in self._ledger.parts.all("stage = ?", SAMPLED_FRAMES.name):
            for seen in read(row.stage, row.digest, SampledFrames).observed:
                yield from of(seen.recording, (*seen.speech, *seen.reading.cues))
                for scene in seen.scenes:
                    for line in scene.lines:
                        yield seen.recording, scene.at_s, scene.at_s, line.text
        for row in self._ledger.parts.all("stage = ?", DESCRIPTIONS.name):
            described = read(row.stage, row.digest, RecordingDescriptions)
            yield from ((described.recording, c.at_s, c.at_s, c.text) for c in described.captions)
            for segment in described.segments:
                said = [segment.title, segment.summary, *(act.text for act in segment.actions)]
                said += [
                    *(t.name for t in segment.elements),
                    *(t.predicate for t in segment.relations),
                ]
                yield described.recording, segment.start_s, segment.end_s, "\n".join(said)
        # For forgotten footage, only `view_triples` still has the text.
        for row in self._ledger.parts.all("stage = ? AND digest != ''", VIEW_TRIPLES.name):
            if self._ledger.parts.is_frozen(row.scope):
                for each in read(row.stage, row.digest, ViewTriples).unattributed_events:
                    event, length_s = each.event, each.event.to_s - each.event.from_s
                    yield (
                        event.recording,
                        event.media_s,
                        event.media_s + length_s,
                        event.description,
                    )

    @cached_property
    def redaction(self) -> Redaction:
        masks = (mask for mask in self.masks if mask.recording)
        return Redaction(
            self._folder,
            self._ledger,
            masks,
            self._placements,
            self._tracks,
            self.names,
            self._parameters,
        )

    def answers(self) -> list[str]:
        affected, masks = self.redaction.removed | self.redaction.changed, self.redaction.masks
        found = []
        for id, body in self._ledger.versions.answers():
            answer = json.loads(body)
            cites = any(
                mask.covers(span["start_s"], span["end_s"])
                for span in answer["evidence"]
                for mask in masks.get(span["recording"], ())
            )
            # JSON escapes line breaks and tabs, which would join a letter to the next name.
            text = re.sub(r"\\[nrt]", " ", json.dumps(answer, ensure_ascii=False))
            if cites or {*ids_in(body), *answer["facts"]} & affected or self.names.occur_in(text):
                found.append(id)
        return found

    def sources(self) -> list[SourceFile]:
        ids = {mask.recording for mask in self.masks} - {""}
        return [self._ledger.recordings.get(id) or self._placements[id][-1] for id in sorted(ids)]

    def hidden_ranges(self) -> Iterator[tuple[tuple[str, str], Interval]]:
        """Yield the camera, timeline and time of each range whose pictures are erased."""
        spans = defaultdict(list)
        for mask in self.masks:
            if mask.kind != "words":
                span = mask.origin_s + mask.start_s, mask.origin_s + mask.end_s
                spans[mask.camera, mask.timeline].append(span)
        return ((view, span) for view, own in spans.items() for span in merge(own))

    def refuse_if_held(self) -> None:
        for hold in self._ledger.holds.all():
            if any(map(hold.keeps, self.sources())):
                raise UsageError(
                    f"The hold {hold.id} protects some of this footage; release it first with "
                    f"`longtake hold --release {hold.id}`."
                )

    def commit(self, progress: Progress) -> None:
        causes = [f"parts of {counted(len(self.sources()), 'recording')} erased"]
        rows = self._ledger.parts.all("digest != ''")
        fields = {"reason": ERASE, "causes": causes}
        rewrite(
            self._folder,
            self._ledger,
            self._snapshot.settings,
            self.redaction,
            rows,
            fields=fields,
            on_commit=self._clear_ledger,
            progress=progress,
        )

    def _clear_ledger(self, edited: list[PartRow]) -> None:
        ledger = self._ledger
        self.refuse_if_held()
        for id in self.answers():
            ledger.versions.remove_answer(id)
        for tag in filter(self.names.occur_in, ledger.versions.tags()):
            ledger.versions.tag(tag, None)
        for hold in ledger.holds.all():
            if self.names.occur_in(f"{hold.note} {hold.subject}"):
                ledger.holds.put(hold.model_copy(update={"note": "", "subject": ""}))
        copies = ledger.notes.get(COPIES, [])
        ledger.notes.put(COPIES, [each for each in copies if not self.names.occur_in(each["path"])])
        ledger.journal.rewrite("identities", self._identity)
        for mask in self.masks:
            ledger.masks.add(mask)
        for id, masks in self.redaction.masks.items():
            ledger.files.filter_subtitles(id, partial(unmasked_cues, masks))
            if source := ledger.recordings.get(id):
                invalidate_views(ledger, source)
        mark_edited_stale(ledger, [row for row in edited if row.removed_in is None])
        ledger.notes.put(INTENT, {"reason": "mend after erasure"})

    def _identity(self, body: str) -> str | None:
        identity = self._remainder(Identity.model_validate_json(body))
        return identity.without_names(self.names).model_dump_json() if identity else None
