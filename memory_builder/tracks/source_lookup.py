"""Find the file that shows a moment, a track or an event."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from memory_builder.engine.reader import StageReader
from memory_builder.ingest.placement import MARGIN_S
from memory_builder.tracks.footage.takes import has_box
from memory_builder.tracks.output import VIEW_TRIPLES
from memory_schema.geometry.intervals import Interval
from memory_schema.ledger.parts import scopes_over
from memory_schema.ledger.recordings import SourceFile
from memory_schema.settings import Settings


@dataclass(frozen=True)
class SourceLookupParameters:
    # The longest hole in the footage that a track can bridge.
    lookback_s: float

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.hidden_still_s + settings.hidden_s + MARGIN_S)


@dataclass(frozen=True)
class SourceLookup:
    reader: StageReader
    params: SourceLookupParameters

    def at(self, camera: str, timeline: str, time_s: float) -> SourceFile:
        """A moment in a hole in the footage is cited by the file before it."""
        for back_s in (0, self.params.lookback_s):
            if observed := self._observed(camera, timeline, (time_s - back_s, time_s + 1e-3)):
                break
        return next((source for source in observed if source.to_s > time_s), observed[-1])

    def showing(
        self, camera: str, timeline: str, time_s: float, ids: Collection[str]
    ) -> SourceFile:
        """Where several files claim the time, choose by the tracks or events with these ids."""
        rivals = {s.id: s for s in self._observed(camera, timeline, (time_s, time_s + 1e-3))}
        (hour,) = scopes_over(timeline, time_s, time_s, camera)
        for scope in (hour, hour.shifted(-1)) if len(rivals) > 1 else ():
            if not (view := self.reader.current(VIEW_TRIPLES, scope)):
                continue
            for event in (each.event for each in view.unattributed_events):
                if event.id in ids and event.recording in rivals:
                    return rivals[event.recording]
            for path in (path for path in view.paths if path.track in ids):
                box_xyxy = path.boxes_xyxy[np.abs(np.array(path.times_s) - time_s).argmin()]
                for source in rivals.values():
                    if has_box(self.reader.observed(source)[1], box_xyxy):
                        return source
        return self.at(camera, timeline, time_s)

    def _observed(self, camera: str, timeline: str, window: Interval) -> list[SourceFile]:
        return [s for s in self.reader.recordings_during(camera, timeline, window) if s.observed]
