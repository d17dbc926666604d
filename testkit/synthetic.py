"""Memories made from scripted observations, to test the stages after perception."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from longtake import Memory
from memory_builder.engine.execution.publication import publish_drafts
from memory_builder.engine.execution.runner import PipelineRunner
from memory_builder.engine.workspace import open_workspace
from memory_builder.ingest import sampled_frames
from memory_builder.ingest.devices import DeviceAssigner
from memory_builder.ingest.extraction.parameters import SampledFramesParameters
from memory_builder.ingest.extraction.results import store_observations
from memory_builder.ingest.placement import PlacementParameters
from memory_builder.registry import PIPELINE
from memory_schema.filesystem.archive_files import FileEntry, stat_file
from memory_schema.folder import MemoryFolder
from memory_schema.geometry.vectors import pack, unit
from memory_schema.ledger.recordings import FileMetadata, SourceFile
from memory_schema.record.observations import (
    DecodeSummary,
    Mover,
    Observations,
    Sample,
    SyncSignals,
    TextCue,
    Tracklet,
)
from ray_jobs.execution.jobs import ExtractionResult
from ray_jobs.tracking.colour_histogram import ColourHistogramParameters, colour_histogram

# A Tuesday.
MIDNIGHT_S = datetime(2026, 5, 5, tzinfo=UTC).timestamp()
FILE_S = 60
LABELS = ["person", "car", "truck", "bicycle", "dog", "horse", "suitcase"]
_STEP_S = 0.25
_COLOURS = len(
    colour_histogram(
        np.zeros((8, 8, 3), np.uint8), np.array([0.0, 0, 1, 1]), ColourHistogramParameters()
    )
)


@dataclass(frozen=True)
class Actor:
    """Goes in straight lines through `route`: (seconds from midnight, x, y of its feet)."""

    route: tuple
    label: str = "person"
    look: int = 0
    camera: str = "gate"
    lifeless: bool = False
    height: float = 0.25
    # In the space of the `embedder` setting.
    vector_f16: bytes = b""
    # When the detector loses it for good. It goes on moving.
    lost_s: float = np.inf
    # Whether its place still differs from the background when its route ends.
    stayed: bool = False

    def mover(self, start_s, file_s):
        path = self.tracklet(start_s, file_s)
        if (
            not path
            or self.lifeless
            or not (self.label == "person" or np.ptp(path.boxes(), 0).any())
        ):
            return None
        evidence = [1.0] * len(path.times_s)
        return Mover(
            times_s=path.times_s, boxes_xyxy=path.boxes_xyxy, evidence=evidence, stayed=self.stayed
        )

    def tracklet(self, start_s, file_s):
        times_s, x, y = np.array(self.route).T
        first, last = np.ceil((times_s[[0, -1]] - start_s).clip(0, file_s) / _STEP_S)
        grid_s = start_s + _STEP_S * np.arange(first, last)
        if not len(grid_s):
            return None
        x, y = np.interp(grid_s, times_s, x), np.interp(grid_s, times_s, y)
        return Tracklet(
            label=self.label,
            times_s=(grid_s - start_s).tolist(),
            boxes_xyxy=np.c_[x - 0.04, y - self.height, x + 0.04, y].clip(0, 1).round(4).tolist(),
            scores=[0.99] * len(grid_s),
            until_s=grid_s[-1] + _STEP_S - start_s,
            colours_f16=pack(unit(np.eye(1, _COLOURS, self.look % 64)[0] + 0.005)),
            stirred_frames=0 if self.lifeless else 1,
            vector_f16=self.vector_f16,
            reid_f16=b"",
            crop_quality=float(bool(self.vector_f16)),
        )


@dataclass(frozen=True)
class Line:
    """Words that are spoken."""

    start_s: float
    end_s: float
    text: str
    camera: str = "gate"


def walk(start_s, length_s=10, y=0.6, **details):
    return Actor(((start_s, 0.04, y), (start_s + length_s, 0.96, y)), **details)


def index(
    path,
    script,
    starts_s,
    camera_names=("gate",),
    file_s=FILE_S,
    file_of=None,
    scenes=list,
    **flags,
):
    """Add a file of each camera for each start, in seconds from midnight, and publish.

    `script` holds actors and lines. `file_of` gives the path of a real file for an id, and
    `scenes` the keyframes of a file.
    """
    flags = {"sentences": "none"} | flags
    cast = defaultdict(list)
    for each in script:
        span = (
            (each.route[0][0], each.route[-1][0])
            if isinstance(each, Actor)
            else (each.start_s,) * 2
        )
        for hour in range(int((span[0] - file_s) // 3600), int(span[1] // 3600) + 1):
            cast[each.camera, hour].append(each)
    with open_workspace(MemoryFolder(path), {"tz": "UTC", **flags}) as workspace:
        if any(getattr(each, "vector_f16", b"") for each in script):
            sampled_frames.pin_models(workspace)
        for camera in camera_names:
            # One part of the record for each hour, as the extractor never writes a longer one.
            for hour in sorted({start_s // 3600 for start_s in starts_s}):
                own = [start_s for start_s in starts_s if start_s // 3600 == hour]
                _add(workspace, camera, cast[camera, hour], own, file_s, file_of, scenes)
        publish_unchecked(workspace)
    return Memory(path, **flags)


def publish_unchecked(workspace):
    """Build and publish the stages after perception, without Dagster or Great Expectations."""
    PipelineRunner(workspace, PIPELINE).rebuild()
    for name in PIPELINE.schemas:
        workspace.ledger.parts.mark_checked(name)
    workspace.progress("Publishing", 0, 0)
    publish_drafts(workspace, PIPELINE, "", workspace.request.reason)


def _add(workspace, camera, script, starts_s, file_s, file_of, scenes):
    sources, observed = [], []
    for start_s in starts_s:
        id = f"{camera}-{start_s}"
        clock = datetime.fromtimestamp(MIDNIGHT_S + start_s, UTC).isoformat()
        claim = FileMetadata(camera=camera, camera_source="path", clock=clock, time_source="path")
        entry = stat_file(file_of(id)) if file_of else FileEntry(f"/archive/{id}.mp4", 1, "")
        sources.append(
            SourceFile(id=id, path=entry.path, size=entry.size, claim=claim, duration_s=file_s)
        )
        workspace.ledger.files.put(entry, id)
        observed.append(observations_of(id, script, start_s, file_s, scenes()))
    with workspace.ledger.transaction():
        DeviceAssigner(workspace.ledger, PlacementParameters.of(workspace.settings)).register(
            sources
        )
    placed = {source.id: workspace.ledger.recordings.get(source.id) for source in sources}
    parameters = SampledFramesParameters.of(workspace.settings)
    store_observations(
        workspace, ExtractionResult(observed, [], LABELS), placed, parameters, "script"
    )


def _until(tracklet, end_s):
    kept = sum(time_s < end_s for time_s in tracklet.times_s)
    lists = {name: getattr(tracklet, name)[:kept] for name in ("times_s", "boxes_xyxy", "scores")}
    return kept and tracklet.model_copy(update=lists | {"until_s": min(tracklet.until_s, end_s)})


def observations_of(id, script, start_s, file_s, scenes=()):
    size = {"width_px": 640, "height_px": 480, "frame_rate": 1 / _STEP_S}
    actors = [each for each in script if isinstance(each, Actor)]
    found = (actor.tracklet(start_s, file_s) for actor in actors)
    found = (
        each and _until(each, actor.lost_s - start_s)
        for actor, each in zip(actors, found, strict=True)
    )
    tracklets = list(filter(None, found))
    times_s = {0.0, *(time_s for each in tracklets for time_s in (*each.times_s, each.until_s))}
    return Observations(
        recording=id,
        reading=DecodeSummary(
            duration_s=file_s,
            pictured_s=file_s,
            **size,
            gaps=[],
            damage="",
            cues=[],
            signals=SyncSignals(),
            examined=[(0, file_s)],
        ),
        samples=[Sample(at_s=s, reason="motion", checksum=0) for s in sorted(times_s - {file_s})],
        tracklets=tracklets,
        scenes=scenes,
        crops=[],
        clips=[],
        speech=[
            TextCue(start_s=each.start_s - start_s, end_s=each.end_s - start_s, text=each.text)
            for each in script
            if isinstance(each, Line) and 0 <= each.start_s - start_s < file_s
        ],
        end_state=None,
        movers=[mover for actor in actors if (mover := actor.mover(start_s, file_s))],
    )


def facts(memory):
    """Return every node of the newest version."""
    from memory_schema.facts import NODES

    with memory._reader.open() as reasoner, reasoner.snapshot.reading():
        return {label: reasoner.snapshot.find(node) for label, node in NODES.items()}
