"""The stored output of the captioner and the vision endpoint. Times are media times."""

from typing import Annotated

from memory_builder.engine.dataset import DESCRIPTIONS_NAME, Dataset
from memory_builder.engine.reader import StageReader
from memory_schema.facts import Family, Frozen
from memory_schema.facts.base import formerly
from memory_schema.facts.episodic import ElementKind
from memory_schema.ledger.parts import Scope
from memory_schema.record import Part


class ModelCaption(Frozen):
    at_s: float
    text: str
    model: str
    confidence: float


class VlmElement(Frozen):
    name: str
    kind: ElementKind
    # Set if the model says that this is one of the tracks that it was told of.
    track: str = ""


class VlmAction(Frozen):
    start_s: float
    end_s: float
    text: str


class VlmRelation(Frozen):
    """`source` and `target` index a segment's `elements` followed by its `actions`."""

    family: Family
    source: int
    predicate: str
    target: int


class VlmSegment(Frozen):
    """A macro event as the endpoint described it. It may run past the end of its first file."""

    start_s: float
    end_s: float
    model: str
    title: str
    summary: str
    elements: Annotated[list[VlmElement], formerly("things")]
    actions: Annotated[list[VlmAction], formerly("acts")]
    relations: Annotated[list[VlmRelation], formerly("ties")]


class RecordingDescriptions(Part):
    """Every caption and segment of one recording."""

    recording: str
    captions: list[ModelCaption] = []
    segments: Annotated[list[VlmSegment], formerly("accounts")] = []


class VlmHeading(Frozen):
    title: str
    summary: str
    macro_events: list[str] = []


class VlmRollup(Part):
    """A model's super events for one day, or its summary of the root."""

    # A digest of what it was shown. It counts only while that stays the same.
    of: str
    model: str
    summary: str
    themes: list[str]
    headings: list[VlmHeading]


DESCRIPTIONS = Dataset(DESCRIPTIONS_NAME, RecordingDescriptions)
ROLLUPS = Dataset("arranged", VlmRollup)


def descriptions_of(reader: StageReader, recording: str) -> RecordingDescriptions:
    found = reader.current(DESCRIPTIONS, Scope(recording, 0))
    return found or RecordingDescriptions(recording=recording)


def rollup_of(reader: StageReader, scope: Scope, of: str) -> VlmRollup | None:
    part = reader.current(ROLLUPS, scope)
    return part if part and part.of == of else None
