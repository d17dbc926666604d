"""Drop the fine detail of old footage from every version, and keep its episodes.

The `view_triples` parts of those hours cannot be recomputed, so they are frozen. Later stages
still run on them.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from memory_admin.retention.rewrite import rewrite
from memory_builder.engine import quarantine
from memory_builder.engine.dataset import SAMPLED_FRAMES
from memory_builder.engine.workspace import Progress
from memory_builder.ingest.placement import hours_of
from memory_builder.tracks.output import VIEW_TRIPLES, TrackPath, ViewTriples
from memory_schema.errors import LongtakeError
from memory_schema.facts import WALL, Fact
from memory_schema.folder import MemoryFolder
from memory_schema.ledger import Ledger
from memory_schema.ledger.file_locations import present_copy
from memory_schema.ledger.parts import SLOT_S, PartRow
from memory_schema.ledger.recordings import SourceFile
from memory_schema.record import Part
from memory_schema.record.observations import Observations, SampledFrames, SyncSignals
from memory_schema.settings import Settings
from memory_schema.text.english import counted

# These cost inference, so a rollback may want them whatever their age.
_NEVER_DROPPED = (SAMPLED_FRAMES.name, "described", "arranged")


@dataclass(frozen=True)
class ForgetParameters:
    # A path keeps one box in this time. More frees disk, but blurs who was where.
    box_every_s: float = 0.5


def freeze_forgotten(ledger: Ledger) -> None:
    forgotten = (source for source in ledger.recordings.all() if source.forgotten)
    ledger.parts.freeze({hour for source in forgotten for hour in hours_of(source)})


class ForgetPlan:
    """The constructor plans; `commit` carries the plan out."""

    def __init__(self, ledger: Ledger, before: datetime, parameters: ForgetParameters) -> None:
        self._ledger, self._before, self._parameters = ledger, before, parameters
        then = ledger.versions.at(before)
        self._old_version = then.version if then else 0
        sources, self._holds = list(ledger.recordings.all()), ledger.holds.all()
        # A frozen hour takes no more footage, so a camera is left alone from its backlog on.
        self._backlog_s = {
            (source.timeline, source.camera): source.from_s - 2 * SLOT_S
            for source in reversed(sources)
            if not source.observed and present_copy(ledger, source.id)
            # A file that fails on every run would keep all later footage for ever.
            if not quarantine.contains(ledger, quarantine.QuarantineKey.file(source.id))
        }
        held = [source for source in sources if any(hold.keeps(source) for hold in self._holds)]
        self._held_hours = {hour for source in held for hour in hours_of(source)}
        old = [s for s in sources if s.observed and s.forgotten != "emptied" and self._is_old(s)]
        self.held = [source for source in old if self._held_hours.intersection(hours_of(source))]
        kept = {source.id for source in self.held}
        self.emptied = [source for source in old if source.id not in kept]
        self._ids = {source.id for source in self.emptied}
        self._all_emptied = self._ids | {s.id for s in sources if s.forgotten == "emptied"}
        self.superseded = list(self._superseded())
        self.removed: set[str] = set()
        self.changed: set[str] = set()

    def _is_old(self, source: SourceFile) -> bool:
        if source.to_s > self._backlog_s.get((source.timeline, source.camera), source.to_s):
            return False
        if source.timeline == WALL:
            return hours_of(source)[-1].window[1] <= self._before.timestamp()
        # Footage without a clock is as old as its indexing.
        then = self._ledger.source_at(source.id, self._old_version)
        return bool(self._old_version and then and then.observed)

    def _superseded(self) -> Iterator[PartRow]:
        """The parts that only versions of before that time hold. Their facts stay in the deltas."""
        ledger = self._ledger
        tagged = ledger.versions.tags().values()
        slots = {hour[:2] for hour in self._held_hours}
        for row in ledger.parts.all("removed_in <= ? AND digest != ''", self._old_version):
            wanted = row.scope[:2] in slots or any(map(row.is_held_by, tagged))
            if not wanted and row.stage not in _NEVER_DROPPED:
                yield row

    def commit(self, folder: MemoryFolder, settings: Settings, progress: Progress) -> None:
        ledger = self._ledger
        if not self.emptied and not self.superseded:
            return
        stages = SAMPLED_FRAMES.name, VIEW_TRIPLES.name
        dropped = set(self.superseded)
        rows = ledger.parts.all("stage IN (?, ?) AND digest != ''", *stages) if self.emptied else []
        for row in rows:
            if row.stage == VIEW_TRIPLES.name:
                self.removed.update(
                    self._surplus_keyframes(folder.record.get(row.stage, row.digest, ViewTriples))
                )
        causes = [f"the detail of {counted(len(self.emptied), 'recording')} dropped"]
        fields = {"reason": "forget", "causes": causes}
        rows = [row for row in rows if row not in dropped]
        rewrite(
            folder,
            ledger,
            settings,
            self,
            rows,
            fields=fields,
            on_commit=lambda _: self._mark(),
            progress=progress,
            dropped=self.superseded,
        )

    def _mark(self) -> None:
        if self._ledger.holds.all() != self._holds:
            raise LongtakeError("The holds changed meanwhile, so nothing was forgotten; try again.")
        # An hour hands its open tracks to the next, so one under a hold is frozen like the rest.
        states = {source.id: "kept" for source in self.held if self.emptied}
        states |= dict.fromkeys(self._ids, "emptied")

        def marked(body: str) -> str:
            source = json.loads(body)
            state = source["observed"] and states.get(source["id"])
            return json.dumps(source | {"forgotten": state}) if state else body

        self._ledger.journal.rewrite("recordings", marked)
        freeze_forgotten(self._ledger)

    def _surplus_keyframes(self, view: ViewTriples) -> Iterator[str]:
        """Yield all keyframes of the hour but the first of each place, and their embeddings."""
        places: set[str] = set()
        for keyframe in view.keyframes:
            if keyframe.place in places and keyframe.recording in self._ids:
                yield keyframe.id
                yield from (each.id for each in view.embeddings if each.subject == keyframe.id)
            places.add(keyframe.place)

    def fact(self, fact: Fact) -> Fact | None:
        return None if fact.id in self.removed else fact

    def part(self, row: PartRow, part: Part) -> Part:
        if isinstance(part, SampledFrames):
            observed = [_emptied(o) if o.recording in self._ids else o for o in part.observed]
            return part.model_copy(update={"observed": observed})
        assert isinstance(part, ViewTriples)
        whole = all(each.recording in self._all_emptied for each in part.coverage)
        kept: dict[str, object] = {
            "keyframes": [each for each in part.keyframes if self.fact(each)],
            "embeddings": [each for each in part.embeddings if self.fact(each)],
        }
        if whole and part.coverage:
            kept["paths"] = [_downsampled(p, self._parameters.box_every_s) for p in part.paths]
        return part.model_copy(update=kept)


def _emptied(observed: Observations) -> Observations:
    reading = observed.reading.model_copy(update={"cues": [], "signals": SyncSignals()})
    lists = {name: value[:0] for name, value in observed if isinstance(value, list)}
    return observed.model_copy(update={**lists, "reading": reading, "end_state": None})


def _downsampled(path: TrackPath, every_s: float) -> TrackPath:
    times_s, kept = path.times_s, [0]
    for at in range(1, len(times_s)):
        if times_s[at] - times_s[kept[-1]] >= every_s - 1e-3 or at == len(times_s) - 1:
            kept.append(at)
    lists = {name: [getattr(path, name)[at] for at in kept] for name in ("times_s", "boxes_xyxy")}
    return path.model_copy(update=lists)
