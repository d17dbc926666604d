"""The four stages after the first version: describe footage in words, and publish that too.

`descriptions` asks a model about each hour. `described_layers` builds the episodes again with its
words, so that `story_descriptions` can show them to the endpoint. `described_version` publishes.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memory_builder.captions.errors import TokenCapReached
from memory_builder.captions.hour_context import FrameSource, HourContext
from memory_builder.captions.keyframe_captions import KeyframeCaptioner
from memory_builder.captions.parameters import (
    CaptionParameters,
    DescriptionParameters,
    EndpointParameters,
)
from memory_builder.engine import quarantine
from memory_builder.engine.quarantine import QuarantineKey
from memory_builder.engine.stage import DriverStage, PipelineControl, StageResult, no_parameters
from memory_builder.engine.workspace import Workspace, log
from memory_builder.identity.output import GLOBAL_ENTITIES
from memory_builder.model_descriptions import (
    DESCRIPTIONS,
    ROLLUPS,
    RecordingDescriptions,
)
from memory_builder.story.output import EPISODIC_LAYER, STORY, STORY_ROOT
from memory_builder.story.stage import EPISODIC_LAYER_STAGE, STORY_ROOT_STAGE, STORY_STAGE
from memory_builder.tracks.output import VIEW_TRIPLES
from memory_schema.errors import LongtakeError
from memory_schema.ledger.parts import Scope, scopes_over
from memory_schema.text.english import counted
from ray_jobs.media.decoder_process import DecoderProcess

if TYPE_CHECKING:
    from memory_builder.captions.vlm_client import VlmClient


@dataclass
class _DescriptionRun:
    """What `descriptions` hands to the three stages after it, in a run that has hours to do."""

    hours: list[Scope]
    client: "VlmClient | None" = None
    # The hours for which every request to the endpoint has been answered.
    complete: list[Scope] = field(default_factory=list)
    stopped: bool = False
    # Raised only after the words that came before it have been published.
    error: LongtakeError | None = None

    @contextmanager
    def stopping_on_error(self, notes: list[str]) -> Iterator[None]:
        try:
            yield
        except TokenCapReached:
            self.stopped = True
            notes.append(
                "describing stopped at vision_max_tokens; the next run goes on from there."
            )
        except LongtakeError as error:
            self.stopped, self.error = True, error


def _current_run(workspace: Workspace) -> _DescriptionRun | None:
    run: _DescriptionRun | None = workspace.loop_state.get(DESCRIPTIONS_STAGE.name)
    return run


def _describe_hours(workspace: Workspace, _: PipelineControl) -> StageResult:
    ledger, settings = workspace.ledger, workspace.settings
    workspace.loop_state.pop(DESCRIPTIONS_STAGE.name, None)
    # Footage that cannot be queried at all comes before words on footage that can.
    if settings.describe == "none" or not workspace.request.perceive or workspace.outcome.backlog:
        return StageResult({"hours": 0})
    parameters = DESCRIPTIONS_STAGE.parameters(workspace.configuration())
    with ledger.transaction():
        ledger.parts.adopt_recipe(
            DESCRIPTIONS.name, DESCRIPTIONS_STAGE.recipe(parameters), VIEW_TRIPLES.name
        )
    hours = sorted(ledger.parts.stale(DESCRIPTIONS.name), key=lambda hour: -hour.slot)
    if hours:
        run = workspace.loop_state[DESCRIPTIONS_STAGE.name] = _DescriptionRun(hours)
        with (
            closing(DecoderProcess(settings.decode_deadline_s)) as decoder,
            run.stopping_on_error(workspace.outcome.notes),
        ):
            frames = FrameSource(ledger, decoder)
            if isinstance(parameters.model, EndpointParameters):
                _by_endpoint(workspace, run, frames, parameters.model)
            else:
                _by_captioner(workspace, run, frames, parameters.model)
    return StageResult({"hours": len(hours)})


def _hour_context(workspace: Workspace, frames: FrameSource, hour: Scope) -> HourContext:
    episodic = EPISODIC_LAYER_STAGE.parameters(workspace.configuration())
    return HourContext(
        workspace.reader.limited_to(DESCRIPTIONS_STAGE.readable), frames, hour, episodic
    )


def _store(workspace: Workspace, hour: Scope, found: RecordingDescriptions) -> None:
    source = workspace.ledger.recordings.get(found.recording)
    assert source
    media_s = [*(each.at_s for each in found.captions), *(a.start_s for a in found.segments)]
    times_s = (source.from_s + at_s for at_s in media_s)
    hours = {scope for time_s in times_s for scope in scopes_over(source.timeline, time_s, time_s)}
    # Marked first: were the run killed between the two, the words would never be published.
    workspace.ledger.parts.mark_stale(EPISODIC_LAYER.name, {hour, *hours})
    workspace.put(DESCRIPTIONS, found, Scope(found.recording, 0))


def _by_captioner(
    workspace: Workspace,
    run: _DescriptionRun,
    frames: FrameSource,
    parameters: CaptionParameters,
) -> None:
    captioner = KeyframeCaptioner(parameters, workspace.settings.device)
    for at, hour in enumerate(run.hours):
        workspace.progress("Describing", at, len(run.hours))
        with quarantine.on_failure(workspace, QuarantineKey(DESCRIPTIONS.name, hour), "captioning"):
            context = _hour_context(workspace, frames, hour)
            for found in captioner.describe(context):
                _store(workspace, hour, found)
            if not context.incomplete:
                workspace.ledger.parts.mark_fresh(DESCRIPTIONS.name, hour)


def _by_endpoint(
    workspace: Workspace,
    run: _DescriptionRun,
    frames: FrameSource,
    parameters: EndpointParameters,
) -> None:
    from memory_builder.captions import vlm_segments
    from memory_builder.captions.vlm_client import VlmClient

    settings = workspace.settings
    client = run.client = VlmClient(parameters, settings, workspace.folder.path)
    work = {
        hour: list(vlm_segments.undescribed_spans(_hour_context(workspace, frames, hour), client))
        for hour in run.hours
    }
    costs = [vlm_segments.estimate(s, parameters.frames) for own in work.values() for s in own]
    tokens = sum(tokens for _, tokens in costs)
    price = settings.vision_price
    priced = f", or {tokens * price / 1e6:.2f} at your price" if price else ""
    requests = counted(sum(requests for requests, _ in costs), "request")
    log.info(
        "Describing will take about %s and up to %s tokens%s.", requests, f"{tokens:,}", priced
    )
    for at, (hour, spans) in enumerate(work.items()):
        workspace.progress("Describing", at, len(work))
        context, postponed = _hour_context(workspace, frames, hour), client.postponed
        with quarantine.on_failure(workspace, QuarantineKey(DESCRIPTIONS.name, hour), "describing"):
            for span in spans:
                for found in vlm_segments.describe_span(context, client, span):
                    _store(workspace, hour, found)
            if not context.incomplete and client.postponed == postponed:
                run.complete.append(hour)


def _rebuild_layers(workspace: Workspace, pipeline: PipelineControl) -> StageResult:
    if run := _current_run(workspace):
        pipeline.rebuild()
    return StageResult({"rebuilt": bool(run)})


def _describe_story(workspace: Workspace, pipeline: PipelineControl) -> StageResult:
    run, notes = _current_run(workspace), workspace.outcome.notes
    if not (run and (client := run.client)):
        return StageResult({})
    postponed = client.postponed
    if not run.stopped:
        with (
            run.stopping_on_error(notes),
            quarantine.note_failure(workspace, "grouping the days' events"),
        ):
            _roll_up(workspace, pipeline, client, run.hours)
    log.info("Describing took %s tokens.", f"{client.tokens:,}")
    notes += client.notes()
    if not run.stopped:
        # Only an hour that is left stale has its day grouped again.
        for hour in run.complete if client.postponed == postponed else ():
            workspace.ledger.parts.mark_fresh(DESCRIPTIONS.name, hour)
        run.error = next(iter(client.rejections), None)
    return StageResult({"tokens": client.tokens})


def _roll_up(
    workspace: Workspace, pipeline: PipelineControl, client: "VlmClient", hours: list[Scope]
) -> None:
    from memory_builder.captions.vlm_rollup import describe_days, describe_root

    calendar = STORY_STAGE.parameters(workspace.configuration()).calendar
    for hour, day, rollup in describe_days(workspace.reader, client, calendar, hours):
        workspace.ledger.parts.mark_stale(STORY.name, [hour])
        workspace.put(ROLLUPS, rollup, day)
    # The root is summed up from the days as the model has just described them.
    pipeline.rebuild(STORY_ROOT)
    root = STORY_ROOT_STAGE.parameters(workspace.configuration())
    workspace.put(ROLLUPS, describe_root(workspace.reader, client, root))


def _publish(workspace: Workspace, pipeline: PipelineControl) -> StageResult:
    if not (run := _current_run(workspace)):
        return StageResult({"published": False})
    pipeline.rebuild()
    pipeline.check_drafts()
    result = pipeline.publish(reason="describe")
    if run.error:
        raise LongtakeError(
            f"{run.error} The footage is indexed and can be queried; run again to describe "
            "the rest, or pass --describe none."
        )
    return result


DESCRIPTIONS_STAGE: DriverStage[DescriptionParameters] = DriverStage(
    name="descriptions",
    description="One row is a caption, or a vision model's description of a macro event.",
    inputs=(VIEW_TRIPLES,),
    also_reads=(GLOBAL_ENTITIES, EPISODIC_LAYER),
    output=DESCRIPTIONS,
    parameters=lambda configuration: DescriptionParameters.of(configuration.settings),
    run=_describe_hours,
    is_incremental=True,
)
DESCRIBED_LAYERS_STAGE = DriverStage(
    name="described_layers",
    description="The episodic and semantic layers, built again for the hours that were described.",
    inputs=(DESCRIPTIONS,),
    parameters=no_parameters,
    run=_rebuild_layers,
)
STORY_DESCRIPTIONS_STAGE = DriverStage(
    name="story_descriptions",
    description="One row is a vision model's grouping and summary of a day, or of all the days.",
    inputs=(STORY,),
    output=ROLLUPS,
    parameters=no_parameters,
    run=_describe_story,
)
DESCRIBED_VERSION_STAGE = DriverStage(
    name="described_version",
    description="One row is a second version, which adds the descriptions to the run's first.",
    parameters=no_parameters,
    run=_publish,
)
