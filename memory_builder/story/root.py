"""Build the root of the story, which sums up all days."""

from dataclasses import dataclass, field

from memory_builder.engine.reader import StageReader
from memory_builder.model_descriptions import VlmRollup
from memory_builder.phrases import join_with_and
from memory_builder.story.gist import GistParameters, sum_gists
from memory_builder.story.output import STORY, STORY_ROOT, DaySummary, StoryOfDay, StoryRoot
from memory_builder.story.rollup import parent_fields
from memory_schema.facts import ROOT, Root
from memory_schema.text.english import counted, sentence


@dataclass(frozen=True)
class RootParameters:
    gist: GistParameters = field(default_factory=GistParameters)
    # More cameras are counted, not named. Raising them lengthens the root.
    max_named_cameras: int = 3
    max_key_entities: int = 8


@dataclass(frozen=True)
class RootInputs:
    days: list[DaySummary]
    cameras: list[str]
    # A vision model's summary of exactly these days, if there is one.
    by_model: VlmRollup | None


def day_summaries(reader: StageReader, params: GistParameters) -> list[DaySummary]:
    """Read only the days that have changed since the root was last made."""
    old = reader.current(STORY_ROOT)
    known = {day.digest: _reworded(day, params) for day in (old.day_summaries if old else [])}
    found = (
        known.get(digest) or _summarise(digest, reader.part(STORY, digest), params)
        for digest in reader.digests(STORY)
    )
    return sorted(found, key=lambda day: (day.date, day.cameras, day.from_s))


def _summarise(digest: str, part: StoryOfDay, params: GistParameters) -> DaySummary:
    whole = parent_fields([*part.days] or [*part.super_events], part.gist, params)
    return DaySummary(
        digest=digest,
        date=part.days[0].date if part.days else "",
        children=[each.id for each in part.days or part.super_events],
        gist=part.gist,
        **{name: whole[name] for name in ("timeline", "from_s", "cameras", "summary")},
    )


def _reworded(day: DaySummary, params: GistParameters) -> DaySummary:
    """The summary of several children depends on the parameters, which may have changed."""
    if len(day.children) == 1:
        return day
    return day.model_copy(update={"summary": day.gist.summary(params) or day.summary})


def build_root(inputs: RootInputs, params: RootParameters) -> StoryRoot | None:
    days, cameras, by_model = inputs.days, inputs.cameras, inputs.by_model
    if not cameras:
        return None
    gist, dates = sum_gists([d.gist for d in days], params.gist), [d.date for d in days if d.date]
    few = len(cameras) <= params.max_named_cameras
    footage = f"footage of {join_with_and(cameras) if few else counted(len(cameras), 'camera')}"
    if dates and len(dates) == len(days):
        footage += f", on {dates[0]}" if len(dates) == 1 else f", from {dates[0]} to {dates[-1]}"
    events = days[0].summary if len(days) == 1 else gist.summary(params.gist)
    by_rule = f"{sentence(footage)} {events or 'No event was recognised.'}"
    root = Root(
        id=ROOT,
        basis="model" if by_model else "rule",
        summary=by_model.summary if by_model else by_rule,
        themes=by_model.themes if by_model else gist.themes(params.gist),
        key_entities=[each.name for each in gist.entities[: params.max_key_entities]],
        days=[id for day in days if day.date for id in day.children],
        undated=[id for day in days if not day.date for id in day.children],
    )
    return StoryRoot(roots=[root], day_summaries=days)
