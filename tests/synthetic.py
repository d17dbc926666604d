"""Memories made from scripted observations, to test the stages after perception."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from longtake import Memory
from memory_schema.folder import MemoryFolder
from memory_schema.ledger.files import Entry
from memory_schema.ledger.recordings import Claim, Source
from memory_schema.observations import Observed, Reading, Sample, Signals, Tracklet
from memory_schema.vectors import pack, unit
from orchestration.archive.devices import Devices
from orchestration.stages import cameras, extraction, identities, release
from orchestration.workspace import open_workspace
from ray_jobs.extractor import Done

MIDNIGHT_S = datetime(2026, 5, 5, tzinfo=UTC).timestamp()
FILE_S = 60


@dataclass(frozen=True)
class Actor:
    """Goes in straight lines through `route`: (seconds from midnight, x, y of its feet)."""

    route: tuple
    label: str = "person"
    look: int = 0
    camera: str = "gate"
    lifeless: bool = False

    def tracklet(self, start_s):
        times_s, x, y = np.array(self.route).T
        grid_s = np.arange(start_s, start_s + FILE_S, 0.25)
        grid_s = grid_s[(grid_s >= times_s[0]) & (grid_s < times_s[-1])]
        if not len(grid_s):
            return None
        x, y = np.interp(grid_s, times_s, x), np.interp(grid_s, times_s, y)
        return Tracklet(
            label=self.label,
            times_s=(grid_s - start_s).tolist(),
            boxes_xyxy=np.c_[x - 0.04, y - 0.25, x + 0.04, y].clip(0, 1).round(4).tolist(),
            scores=[0.99] * len(grid_s),
            until_s=grid_s[-1] + 0.25 - start_s,
            colours_f16=pack(unit(np.eye(64)[self.look % 64] + 0.01)),
            stirred_frames=0 if self.lifeless else 1,
            vector_f16=b"",
            look_f16=b"",
            crop_quality=0,
        )


def walk(start_s, length_s=10, y=0.6, **details):
    return Actor(((start_s, 0.04, y), (start_s + length_s, 0.96, y)), **details)


def index(path, actors, starts_s, camera_names=("gate",), **flags):
    """Add a minute of each camera for each start, in seconds from midnight, and publish."""
    with open_workspace(MemoryFolder(path), {"tz": "UTC", **flags}) as workspace:
        for camera in camera_names:
            sources, observed = [], []
            for start_s in starts_s:
                id = f"{camera}-{start_s}"
                clock = datetime.fromtimestamp(MIDNIGHT_S + start_s, UTC).isoformat()
                claim = Claim(camera=camera, camera_source="path", clock=clock, time_source="path")
                file = f"/archive/{id}.mp4"
                sources.append(Source(id=id, path=file, size=1, claim=claim, duration_s=FILE_S))
                workspace.ledger.files.put(Entry(file, 1, ""), id)
                observed.append(_observed(id, [a for a in actors if a.camera == camera], start_s))
            with workspace.ledger.transaction():
                Devices(workspace).register(sources)
            placed = {source.id: workspace.ledger.recordings.get(source.id) for source in sources}
            extraction.keep(
                workspace,
                Done(observed, [], ["person", "car", "dog", "suitcase"]),
                placed,
                "script",
            )
        cameras.refresh(workspace)
        identities.refresh(workspace)
        for stage in release.HOURLY:
            stage.refresh(workspace)
        for stage in release.OUTPUTS:
            workspace.ledger.parts.mark_checked(stage)
        release.release(workspace, "")
    return Memory(path, **flags)


def _observed(id, actors, start_s):
    size = {"width_px": 640, "height_px": 480, "frame_rate": 4}
    return Observed(
        recording=id,
        reading=Reading(
            duration_s=FILE_S,
            pictured_s=FILE_S,
            **size,
            gaps=[],
            damage="",
            cues=[],
            signals=Signals(),
        ),
        samples=[Sample(at_s=s, reason="motion", checksum=0) for s in np.arange(0, FILE_S, 0.25)],
        tracklets=[tracklet for actor in actors if (tracklet := actor.tracklet(start_s))],
        scenes=[],
        glances=[],
        clips=[],
        speech=[],
        handover=None,
    )


def facts(memory):
    """Return every node of the newest version."""
    from memory_schema.facts import NODES

    with memory._reader.open() as reasoner, reasoner.snapshot.reading():
        return {label: reasoner.snapshot.find(node) for label, node in NODES.items()}
