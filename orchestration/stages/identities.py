"""Entities that the user has named, merged or split.

Each is tied to boxes in frames, not to tracks, so it survives new stitching and new models.
"""

import math
from collections.abc import Callable

import numpy as np

from memory_schema.boxes import iou
from memory_schema.facts import Entity
from memory_schema.intervals import Interval
from memory_schema.ledger.identities import Anchor
from memory_schema.ledger.parts import scopes_over
from memory_schema.record import Part
from orchestration.stages import views
from orchestration.stages.fold import put_whole
from orchestration.view.trails import interpolate
from orchestration.workspace import Workspace

STAGE = "identities"
_SAME_BOX_IOU = 0.4


class Identities(Part):
    entities: list[Entity]


def refresh(workspace: Workspace) -> None:
    found = [identity.entity for identity in workspace.ledger.identities.all()]
    put_whole(workspace, STAGE, Identities(entities=found) if found else None)


def tracks(workspace: Workspace, timeline: str, window: Interval) -> dict[str, str]:
    """Return track id -> entity id, for the tracks that the anchors in a window now fall on."""
    return {
        track: identity.entity.id
        for identity in workspace.ledger.identities.all()
        for anchor in identity.anchors
        if (track := track_at(workspace, anchor, timeline, window))
    }


def told_apart(workspace: Workspace) -> Callable[[str, str], bool]:
    """Say of two entities whether the user has parted them, or given them different names."""
    known = {identity.entity.id: identity for identity in workspace.ledger.identities.all()}

    def apart(first: str, second: str) -> bool:
        if first not in known or second not in known:
            return False
        names = {known[id].entity.name.casefold() for id in (first, second)} - {""}
        parted = second in known[first].apart_from or first in known[second].apart_from
        return parted or len(names) == 2

    return apart


def _paths(workspace: Workspace, timeline: str, camera: str, time_s: float) -> list[views.Path]:
    (scope,) = scopes_over(timeline, time_s, time_s, camera)
    parts = (views.STAGE.current(workspace, hour) for hour in (scope.shifted(-1), scope))
    return [
        p for part in parts if part for p in part.paths if p.times_s[0] - 1e-3 <= time_s <= p.to_s
    ]


def track_at(
    workspace: Workspace,
    anchor: Anchor,
    timeline: str | None = None,
    window: Interval = (-math.inf, math.inf),
) -> str | None:
    source = workspace.ledger.recordings.get(anchor.recording)
    if source is None or timeline not in (None, source.timeline):
        return None
    time_s = source.from_s + anchor.media_s
    if not window[0] - 1 <= time_s <= window[1] + 1:
        return None
    fits = [
        (iou(_box(path, time_s), np.array([anchor.box_xyxy]))[0, 0], path.track)
        for path in _paths(workspace, source.timeline, source.camera, time_s)
    ]
    fit, track = max(fits, default=(0, None))
    return track if fit >= _SAME_BOX_IOU else None


def anchor_of(
    workspace: Workspace, timeline: str, camera: str, track: str, from_s: float
) -> Anchor:
    """Take the box from the middle of the track's first hour, where it is most surely itself."""
    path = next(p for p in _paths(workspace, timeline, camera, from_s) if p.track == track)
    time_s = path.times_s[len(path.times_s) // 2]
    recordings = workspace.ledger.recordings.during(camera, timeline, (time_s, time_s + 1e-3))
    source = next(each for each in recordings if each.observed)
    box = _box(path, time_s)[0].tolist()
    return Anchor(recording=source.id, media_s=time_s - source.from_s, box_xyxy=box)


def _box(path: views.Path, time_s: float) -> np.ndarray:
    return interpolate(np.array(path.times_s), np.array(path.boxes_xyxy), np.array([time_s]))
