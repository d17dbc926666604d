"""The `sampled_frames` stage: run the extractor on new recordings, and keep what it saw."""

from collections import Counter
from collections.abc import Iterator

from memory_schema.facts import WALL
from memory_schema.ids import content_id
from memory_schema.intervals import SEAM_S
from memory_schema.ledger.files import Problem
from memory_schema.ledger.parts import scopes_over
from memory_schema.ledger.recordings import Source
from memory_schema.observations import Handover, SampledFrames
from memory_schema.settings import MODEL_ROLES, Perception
from memory_schema.sources import present_copy
from orchestration.archive.admission import GROWING
from orchestration.archive.placement import touch
from orchestration.workspace import Workspace
from ray_jobs import engines
from ray_jobs.extractor import Advanced, Done, Stretch
from ray_jobs.models.weights import pin

STAGE = "sampled_frames"
# Raise this when the extractor's output changes.
VERSION = 1

# A stream starts afresh at each multiple of this. The pieces between can then go to different
# workers, or come in different runs, and give the same observations.
STRETCH_S = 300


def pin_models(workspace: Workspace) -> None:
    settings = workspace.settings
    pinned = {role: pin(role, getattr(settings, role)) for role in MODEL_ROLES}
    workspace.settings = settings.model_copy(update=pinned)


def observe(workspace: Workspace) -> Counter[str]:
    """Return how many frames were sampled for each reason."""
    reasons: Counter[str] = Counter()
    if not workspace.request.perceive:
        return reasons
    pin_models(workspace)
    settings = workspace.settings
    recipe = content_id("recipe", VERSION, settings.only(Perception).model_dump())
    sources = {source.id: source for source in workspace.ledger.recordings.not_made_by(recipe)}
    stretches = list(_stretches(workspace, list(sources.values()), recipe))
    if not stretches:
        return reasons
    total_s = sum(sources[id].duration_s for stretch in stretches for id, _ in stretch.files)
    on_ray = engines.choose_engine(settings, len(stretches), total_s) == "ray"
    reached_s: dict[str, float] = {}
    done_s = 0.0
    workspace.progress("Indexing", 0, total_s)
    for news in (engines.run_on_ray if on_ray else engines.run_inline)(settings, stretches):
        if isinstance(news, Advanced):
            now_s = min(news.done_s, sources[news.recording].duration_s)
            done_s += now_s - reached_s.get(news.recording, 0)
            reached_s[news.recording] = now_s
            workspace.progress("Indexing", done_s, total_s)
            continue
        keep(workspace, news, sources, recipe)
        reasons.update(sample.reason for each in news.observed for sample in each.samples)
    return reasons


def _follows(earlier: Source, later: Source) -> bool:
    return (
        (earlier.camera, earlier.timeline) == (later.camera, later.timeline)
        and abs(later.from_s - earlier.to_s) <= SEAM_S
        and earlier.from_s // STRETCH_S == later.from_s // STRETCH_S
    )


def _stretches(workspace: Workspace, sources: list[Source], recipe: str) -> Iterator[Stretch]:
    stretch, previous = None, None
    for source in sources:
        entry = present_copy(workspace.ledger, source.id)
        if entry is None:
            # It may be offline. If it was observed by other models, those observations stay.
            continue
        if stretch is None or previous is None or not _follows(previous, source):
            if stretch:
                yield stretch
            stretch = Stretch([], _handover(workspace, source, recipe))
        stretch.files.append((source.id, entry))
        previous = source
    if stretch:
        yield stretch


def _handover(workspace: Workspace, source: Source, recipe: str) -> Handover | None:
    window = source.from_s - SEAM_S, source.from_s
    for earlier in workspace.ledger.recordings.during(source.camera, source.timeline, window):
        if earlier.recipe == recipe and _follows(earlier, source):
            return workspace.observed(earlier)[1].handover
    return None


def keep(workspace: Workspace, done: Done, sources: dict[str, Source], recipe: str) -> None:
    ledger, settings = workspace.ledger, workspace.settings
    digest = ""
    if done.observed:
        part = SampledFrames(
            embedder=settings.embedder,
            reid=settings.reid,
            settings_json=settings.only(Perception).model_dump_json(),
            labels=done.labels,
            observed=done.observed,
        )
        digest = workspace.folder.record.put(STAGE, part)
        workspace.folder.remember(**settings.model_dump(include=set(MODEL_ROLES)))
    outcome = workspace.outcome
    read = [*(each.recording for each in done.observed), *(each.recording for each in done.failed)]
    # A file that was known, but not yet observed by these models, does not count as unchanged.
    outcome.unchanged = max(outcome.unchanged - sum(id not in outcome.entered for id in read), 0)
    with ledger.transaction():
        for at, observed in enumerate(done.observed):
            source, reading = sources[observed.recording], observed.reading
            update = {"observed": digest, "recipe": recipe, "duration_s": reading.duration_s}
            source = source.model_copy(update=update | {"damaged": bool(reading.damage)})
            ledger.recordings.put(source)
            touch(ledger, source)
            outcome.indexed += 1
            if at == 0:
                scope = scopes_over(source.timeline, source.from_s, source.from_s, source.camera)[0]
                ledger.parts.add(STAGE, scope, digest)
            if reading.damage:
                workspace.report(source.path, Problem(state="damaged", reason=reading.damage))
        for recording, error in done.failed:
            source = sources[recording]
            on_wall = source.timeline == WALL
            problem = Problem(
                state="damaged" if error else "waiting",
                reason=error.reason if error else GROWING,
                camera=source.camera if on_wall else None,
                from_s=source.from_s if on_wall else None,
            )
            workspace.report(source.path, problem)
            if not source.observed:
                ledger.recordings.remove(recording)
                for copy in ledger.files.copies(recording):
                    if error and error.lasting:
                        ledger.files.put(copy, None)
                    else:
                        ledger.files.forget(copy.path)
