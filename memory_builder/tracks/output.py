"""The stored output of the `view_triples` stage: one part for each camera and hour."""

from typing import Annotated

from memory_builder.engine.dataset import Dataset, HourPart
from memory_builder.tracks.footage.camera_aim import CameraTurn
from memory_builder.tracks.trajectory import TrackSummary
from memory_schema.facts import (
    BlindSpot,
    Coverage,
    Embedding,
    Event,
    Frozen,
    Keyframe,
    Recording,
    Region,
    Track,
    Triple,
)
from memory_schema.facts.base import formerly


class TrackPath(Frozen):
    """A track's boxes within one hour. The last box holds until `to_s`."""

    track: str
    label: str
    moved: bool
    times_s: list[float]
    boxes_xyxy: list[list[float]]
    colours_f16: bytes
    to_s: float


class UnattributedEvent(Frozen):
    """An event that knows its tracks, and is published once their entities are known."""

    event: Event


class ViewTriples(HourPart):
    camera: str
    size_px: tuple[int, int]
    recordings: list[Recording] = []
    coverage: list[Coverage] = []
    blind_spots: list[BlindSpot] = []
    keyframes: list[Keyframe]
    regions: list[Region]
    tracks: list[Track]
    triples: list[Triple]
    embeddings: list[Embedding]
    unattributed_events: Annotated[list[UnattributedEvent], formerly("happenings")]
    cuts_s: list[float]
    paths: list[TrackPath]
    # The tracks that have ended. One that lasts for hours has a path in each, and is in the last.
    stays: list[TrackSummary]
    open: list[TrackSummary] = []
    turns: list[CameraTurn] = []

    def handed_on(self) -> object:
        return [*self.open, *self.turns]


VIEW_TRIPLES = Dataset("view_triples", ViewTriples)
