"""What readers get back. These are the JSON documents of the command line."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from memory_schema.facts import CoverageState
from memory_schema.sources import SourceState

Status = Literal["answered", "not_found", "not_covered", "unsure"]
Value = bool | int | float | str | list[str] | None


class Result(BaseModel):
    model_config = ConfigDict(frozen=True)


class Span(Result):
    camera: str
    file: str
    # Seconds from the start of the file. A stay over several files runs past the file's end.
    start_s: float
    end_s: float
    # The wall-clock time of `start_s`, in ISO 8601, if the footage has a clock.
    time: str | None
    source: SourceState


class Match(Span):
    score: float
    kind: Literal["track", "keyframe", "speech"]
    description: str
    entity: str | None = None


class EntitySighting(Span):
    track: str
    link_basis: str
    link_confidence: float


class EntityResult(Result):
    id: str
    label: str
    description: str
    sightings: list[EntitySighting]


class EventResult(Span):
    id: str
    kind: str
    entities: list[str]
    description: str
    confidence: float


class Stretch(Result):
    state: CoverageState
    # Seconds from the camera's first footage, and wall-clock times if it has a clock.
    start_s: float
    end_s: float
    start: str | None
    end: str | None


class CameraCoverage(Result):
    camera: str
    tz: str
    totals_s: dict[str, float]
    stretches: list[Stretch]


class Answer(Result):
    id: str
    version: int
    question: str
    status: Status
    text: str
    value: Value
    confidence: float
    evidence: list[Span]
    steps: list[str]
