"""Group the recordings that are yet to be observed into jobs for the extractor."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from memory_builder.engine.reader import StageReader
from memory_builder.ingest.extraction.parameters import SampledFramesParameters
from memory_schema.ledger import Ledger
from memory_schema.ledger.file_locations import present_copy
from memory_schema.ledger.parts import SLOT_S
from memory_schema.ledger.recordings import SourceFile
from memory_schema.record.observations import StreamState
from ray_jobs.execution.jobs import ExtractionJob
from ray_jobs.execution.long_files import is_long


class JobPlanner:
    """It only reads. A job is a run of files of one camera, each continuing the one before."""

    def __init__(
        self, ledger: Ledger, reader: StageReader, parameters: SampledFramesParameters, recipe: str
    ) -> None:
        self._ledger, self._reader = ledger, reader
        self._parameters, self._recipe = parameters, recipe

    def newest_first(
        self, sources: Iterable[SourceFile], synced_devices: Collection[str]
    ) -> Iterator[ExtractionJob]:
        """`sources` are in order of camera and time."""
        runs: list[list[SourceFile]] = []
        for source in sources:
            if not runs or not self._continues(runs[-1][-1], source):
                runs.append([])
            runs[-1].append(source)
        runs.sort(key=lambda run: run[-1].to_s, reverse=True)
        for run in runs:
            # A missing file may be offline. What other models observed of it stays.
            entries = [(source, present_copy(self._ledger, source.id)) for source in run]
            for present, group in groupby(entries, key=lambda pair: bool(pair[1])):
                if present:
                    own = list(group)
                    yield ExtractionJob(
                        [(source.id, entry) for source, entry in own if entry],
                        self._inherited_state(own[0][0]),
                        dense=run[0].device in synced_devices,
                        regions=self._opens_view(own[0][0]),
                    )

    def _abuts(self, earlier: SourceFile, later: SourceFile) -> bool:
        same = (earlier.camera, earlier.timeline) == (later.camera, later.timeline)
        return same and abs(later.from_s - earlier.to_s) <= self._parameters.seam_s

    def _continues(self, earlier: SourceFile, later: SourceFile) -> bool:
        every_s = self._parameters.restart_every_s
        return (
            self._abuts(earlier, later)
            and earlier.from_s // every_s == later.from_s // every_s
            and not is_long(later.duration_s, self._parameters.extraction.long_files)
        )

    def _just_before(self, source: SourceFile) -> list[SourceFile]:
        window = source.from_s - self._parameters.seam_s, source.from_s
        found = self._reader.recordings_during(source.camera, source.timeline, window)
        return [each for each in found if each.id != source.id and self._abuts(each, source)]

    def _opens_view(self, source: SourceFile) -> bool:
        """Say whether it is the first of its hour, or the first after a break."""
        earlier = self._just_before(source)
        return not any(each.from_s // SLOT_S == source.from_s // SLOT_S for each in earlier)

    def _inherited_state(self, source: SourceFile) -> StreamState | None:
        for earlier in self._just_before(source):
            if earlier.recipe == self._recipe and self._continues(earlier, source):
                return self._reader.observed(earlier)[1].end_state
        return None
