"""Impact analysis: the facts and answers, in any version, that depend on a file or model."""

import json
import os
from collections import defaultdict

from memory_admin.lineage.fact_rows import columns, select
from memory_admin.memory_files import sha256_of
from memory_builder.ingest.archive.scan import normalise
from memory_builder.model_descriptions import DESCRIPTIONS, RecordingDescriptions
from memory_schema.errors import UsageError
from memory_schema.facts import NODES, Caption, Placed, Recording, Sighting, Timed
from memory_schema.filesystem.archive_files import printable
from memory_schema.geometry.intervals import Interval, merge
from memory_schema.ledger.file_locations import locate
from memory_schema.record.observations import SampledFrames
from memory_schema.results import Answer, Result
from memory_schema.settings import MODEL_ROLES, OFF
from memory_schema.snapshot import Snapshot

_SHORTEST_HASH = 8


class DependentAnswer(Result):
    id: str
    version: int
    question: str
    text: str


class Impact(Result):
    # The files, or the models with their revisions, that the subject matched.
    matched: list[str]
    files: list[str]
    # How many facts of each label depend on it, over all versions.
    facts: dict[str, int]
    entities: list[str]
    answers: list[DependentAnswer]


def impact(snapshot: Snapshot, subject: str) -> Impact:
    found = _Dependents(snapshot)
    answers = [Answer.model_validate_json(body) for _, body in snapshot.ledger.versions.answers()]
    with snapshot.reading():
        if not found.of_files(subject):
            found.of_model(subject)
        found.gather()
    asked = {a.id: a.llm.model for a in answers if a.llm and _is_model(a.llm.model, subject)}
    if not (matched := sorted({*found.matched, *asked.values()})):
        raise UsageError(
            f"{printable(subject)} is no indexed file, folder or hash, and no model that this "
            "memory has used; `longtake status` names its models."
        )
    dependent = [answer for answer in answers if answer.id in asked or found.supports(answer)]
    return Impact(
        matched=matched,
        files=sorted(printable(locate(snapshot.ledger, id).path) for id in found.recordings),
        facts={label: len(ids) for label, ids in found.facts.items() if ids},
        entities=sorted(found.entities),
        answers=[DependentAnswer(**dict(answer)) for answer in dependent],
    )


def _is_model(model: str, given: str) -> bool:
    """Take NAME@REVISION, NAME, or NAME without its owner; a revision may be cut short."""
    model, given = model.casefold(), given.strip().casefold()
    if "@" in given:
        return model.startswith(given) or f"/{given}" in model
    name = model.rpartition("@")[0] or model
    return model != OFF and given in (name, name.rpartition("/")[2])


class _Dependents:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._ledger = snapshot, snapshot.ledger
        self.matched: set[str] = set()
        # Recording -> the parts whose observations count, or None for all of them.
        self.recordings: dict[str, set[str] | None] = {}
        self.facts: dict[str, set[str]] = defaultdict(set)
        self.entities: set[str] = set()
        self._all: set[str] = set()

    def of_files(self, subject: str) -> bool:
        known = {row["id"] for row in select(self._snapshot, "Recording", "true", columns(["id"]))}
        path, text = normalise(subject), subject.strip().lower()
        by_path = {id: self._ledger.recordings.last_path(id) for id in known}
        ids = {id for id, last in by_path.items() if f"{last}/".startswith(f"{path}/")}
        if not ids and os.path.isfile(path):
            ids = known & {sha256_of(path)}
        elif not ids and text:
            ids = {id for id, last in by_path.items() if last.endswith(f"/{subject}")}
            ids |= {id for id in known if len(text) >= _SHORTEST_HASH and id.startswith(text)}
        self.recordings = dict.fromkeys(ids)
        self.matched = {printable(by_path[id]) for id in ids}
        return bool(ids)

    def of_model(self, subject: str) -> None:
        record, parts = self._snapshot.folder.record, defaultdict(set)
        for row in self._ledger.parts.all("stage = 'sampled_frames' AND added_in NOTNULL"):
            part = record.get(row.stage, row.digest, SampledFrames)
            used = json.loads(part.settings_json)
            if models := {m for r in MODEL_ROLES if _is_model(m := used.get(r, OFF), subject)}:
                self.matched |= models
                for each in part.observed:
                    parts[each.recording].add(row.digest)
        self.recordings = dict(parts)
        for row in select(self._snapshot, Caption.__name__, "true", columns(["id", "model"])):
            if _is_model(row["model"], subject):
                self.matched.add(row["model"])
                self.facts[Caption.__name__].add(row["id"])
        for row in self._ledger.parts.all("stage = ? AND added_in NOTNULL", DESCRIPTIONS.name):
            described = record.get(row.stage, row.digest, RecordingDescriptions)
            if models := {a.model for a in described.segments if _is_model(a.model, subject)}:
                self.matched |= models
                where = "n.recording = $id AND n.basis = 'model'"
                for label in ("Event", "MacroEvent"):
                    rows = select(
                        self._snapshot, label, where, columns(["id"]), id=described.recording
                    )
                    self.facts[label].update(each["id"] for each in rows)

    def gather(self) -> None:
        """A fact depends on the file it starts in, and on every file that its time overlaps."""
        ids, windows = sorted(self.recordings), defaultdict[tuple[str, str], list[Interval]](list)
        fields = columns(["camera", "timeline", "from_s", "to_s"])
        for row in select(self._snapshot, Recording.__name__, "n.id IN $ids", fields, ids=ids):
            windows[row["camera"], row["timeline"]].append((row["from_s"], row["to_s"]))
        overlapping = (
            "n.camera = $camera AND n.timeline = $timeline "
            "AND n.from_s < $start AND n.to_s > $start"
        )
        for label, node in NODES.items():
            if not (ids and issubclass(node, Placed)):
                continue
            fields = columns(["id", *(["entity"] if node is Sighting else [])])
            rows = select(self._snapshot, label, "n.recording IN $ids", fields, ids=ids)
            for (camera, timeline), spans in windows.items():
                for start_s, _ in merge(spans, 1.0) if issubclass(node, Timed) else ():
                    place = {"camera": camera, "timeline": timeline, "start": start_s}
                    rows += select(self._snapshot, label, overlapping, fields, **place)
            self.facts[label].update(row["id"] for row in rows)
            self.entities.update(row["entity"] for row in rows if "entity" in row)
        self._all = self.entities.union(*self.facts.values())

    def supports(self, answer: Answer) -> bool:
        shown = {*answer.facts, *(answer.llm.shown if answer.llm else ())}
        cited = {span.recording for span in answer.evidence} & self.recordings.keys()
        if not cited and not shown & self._all:
            return False
        # An answer from before a model saw the footage, or after another had, did not rely on it.
        return not self.recordings or any(
            parts is None
            or ((source := self._ledger.source_at(id, answer.version)) and source.observed in parts)
            for id, parts in self.recordings.items()
            if id in cited or not cited
        )
