"""The stored outputs of the `episodic_layer`, `story` and `story_root` stages."""

from typing import Annotated

from memory_builder.engine.dataset import Dataset, HourPart
from memory_builder.events.cues import EventCue
from memory_builder.events.event_candidates import EventCandidate, Participant
from memory_builder.story.activity_intervals import ActivityInterval
from memory_builder.story.gist import Gist
from memory_builder.story.macro_events import PlacedSegment
from memory_schema.facts import (
    Caption,
    Day,
    Element,
    Event,
    Frozen,
    MacroEvent,
    Relation,
    Revision,
    Root,
    SuperEvent,
)
from memory_schema.facts.base import formerly
from memory_schema.record import Part


class ResumePoint(Frozen):
    """Where a camera's last complete macro event ended, and why."""

    camera: str
    at_s: float
    cut: str


class OpenEpisodes(Frozen):
    """What one hour hands to the next."""

    participants: Annotated[list[Participant], formerly("cast")] = []
    cues: list[EventCue] = []
    intervals: Annotated[list[ActivityInterval], formerly("strands")] = []
    segments: Annotated[list[PlacedSegment], formerly("accounts")] = []
    resumes: list[ResumePoint] = []
    # Events that may yet join a macro event, or another camera's view of them.
    candidates: Annotated[list[EventCandidate], formerly("happenings")] = []
    # Events that only wait for a track to end.
    waiting: list[EventCandidate] = []


class EpisodicLayer(HourPart):
    events: list[Event]
    revisions: list[Revision]
    captions: list[Caption]
    macro_events: list[MacroEvent]
    # One for each macro event.
    gists: list[Gist]
    elements: list[Element]
    relations: list[Relation]
    open: list[OpenEpisodes] = []


class StoryOfDay(Part):
    super_events: list[SuperEvent]
    # One day, or none for footage without a clock.
    days: list[Day]
    gist: Gist


class DaySummary(Frozen):
    """What the root needs of one day's part."""

    digest: str
    timeline: str
    from_s: float
    date: str
    children: list[str]
    cameras: list[str]
    summary: str
    gist: Gist


class StoryRoot(Part):
    roots: list[Root]
    day_summaries: Annotated[list[DaySummary], formerly("branches")]


EPISODIC_LAYER = Dataset("episodic_layer", EpisodicLayer)
STORY = Dataset("story", StoryOfDay)
STORY_ROOT = Dataset("story_root", StoryRoot)
