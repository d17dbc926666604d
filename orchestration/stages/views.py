"""The `view_triples` stage: what one camera saw in one hour, as tracks and timed triples."""

from collections.abc import Iterator

import numpy as np

from memory_schema.facts import (
    Coverage,
    Embedding,
    Event,
    Frozen,
    Keyframe,
    Recording,
    Track,
    Triple,
)
from memory_schema.ids import content_id
from memory_schema.intervals import clip
from memory_schema.ledger.parts import Scope
from orchestration.stages.fold import HourPart, Stage
from orchestration.stages.footage import Footage
from orchestration.stages.relations import relate
from orchestration.stages.stitching import is_at_rest
from orchestration.stages.tracks import follow
from orchestration.stages.trails import Stay, Trail
from orchestration.workspace import Workspace


class Path(Frozen):
    """A track's boxes within one hour. The last box holds until `to_s`."""

    track: str
    label: str
    moved: bool
    times_s: list[float]
    boxes_xyxy: list[list[float]]
    to_s: float
    # Where its first box lies in media time.
    recording: str
    media_s: float


class ViewTriples(HourPart):
    camera: str
    aspect: float
    recordings: list[Recording]
    coverage: list[Coverage]
    keyframes: list[Keyframe]
    tracks: list[Track]
    triples: list[Triple]
    embeddings: list[Embedding]
    speech: list[Event]
    paths: list[Path]
    # The tracks that have ended. One that lasts for hours is a path in each and a stay in the last.
    stays: list[Stay]
    open: list[Stay] = []


def build(workspace: Workspace, scope: Scope, carried: list[Stay]) -> ViewTriples:
    settings = workspace.settings
    footage = Footage(workspace, scope)
    trails = follow(footage, carried, settings)
    accepted = [trail for trail in trails if trail.stay.accepted]

    def is_open(trail: Trail) -> bool:
        reach_s = settings.hidden_still_s if is_at_rest(trail, trail.tail) else settings.hidden_s
        return trail.stay.to_s + reach_s > scope.window[1]

    stays = [trail.stay for trail in accepted if not is_open(trail)]
    keyframes = list(_keyframes(footage))
    place = {"camera": scope.camera, "timeline": scope.timeline}
    start = {"id", "from_s", "recording", "media_s"}
    return ViewTriples(
        camera=scope.camera,
        aspect=footage.size_px[0] / footage.size_px[1],
        recordings=list(_recordings(workspace, footage)),
        coverage=footage.coverage(),
        keyframes=[keyframe for keyframe, _ in keyframes],
        tracks=[Track(label=s.label, **place, **s.model_dump(include=start)) for s in stays],
        triples=relate(footage, accepted, settings.camera(scope.camera).zones),
        embeddings=[
            *(embedding for _, embedding in keyframes),
            *(
                _embedding(s.id, s.label, scope, s.space, s.vector_f16)
                for s in stays
                if s.vector_f16
            ),
        ],
        speech=list(_speech(workspace, footage)),
        paths=[path for trail in accepted if (path := _path(footage, trail))],
        stays=stays,
        open=[trail.stay for trail in trails if is_open(trail)],
    )


STAGE = Stage("view_triples", 1, ViewTriples, build)


def _embedding(subject: str, label: str, scope: Scope, space: str, vector: bytes) -> Embedding:
    return Embedding(
        id=f"vector-{subject}",
        subject=subject,
        kind="track" if label else "keyframe",
        camera=scope.camera,
        label=label,
        space=space,
        vector_f16=vector,
    )


def _recordings(workspace: Workspace, footage: Footage) -> Iterator[Recording]:
    scope = footage.scope
    for source in workspace.ledger.recordings.during(scope.camera, scope.timeline, scope.window):
        if source.observed and scope.window[0] <= source.from_s < scope.window[1]:
            reading = workspace.observed(source)[1].reading
            yield Recording(
                recording=source.id,
                media_s=0.0,
                to_s=round(source.to_s, 4),
                time_source=source.time_source,
                **source.model_dump(include={"id", "camera", "timeline", "from_s"}),
                **reading.model_dump(include={"width_px", "height_px", "frame_rate"}),
            )


def _keyframes(footage: Footage) -> Iterator[tuple[Keyframe, Embedding]]:
    scenes = [
        (piece.source.from_s + scene.at_s, piece, scene)
        for piece in footage.pieces
        for scene in piece.observed.scenes
        if piece.has(scene.at_s, footage.scope.window)
    ]
    next_s = [time_s for time_s, _, _ in scenes[1:]] + [footage.scope.window[1]]
    for (time_s, piece, scene), until_s in zip(scenes, next_s, strict=False):
        for start_s, end_s in clip(footage.watched, (time_s, until_s))[:1]:
            id = content_id("keyframe", piece.source.id, scene.at_s)
            if start_s - time_s < 1e-3:
                yield (
                    Keyframe(id=id, to_s=round(end_s, 4), **footage.at(time_s)),
                    _embedding(id, "", footage.scope, piece.space, scene.vector_f16),
                )


def _speech(workspace: Workspace, footage: Footage) -> Iterator[Event]:
    for piece in footage.pieces:
        source = piece.source
        cues = [*piece.observed.reading.cues, *workspace.ledger.files.subtitles(source.id)]
        # The same words often come twice: in two tracks, or embedded and beside the file.
        distinct = {(round(cue.start_s, 1), cue.text): cue for cue in cues}
        for key, cue in sorted(distinct.items()):
            if piece.has(cue.start_s, footage.scope.window) and cue.start_s < source.duration_s:
                yield Event(
                    id=content_id("event", "speech", source.id, key),
                    kind="speech",
                    description=cue.text,
                    confidence=1.0,
                    to_s=round(min(source.from_s + cue.end_s, source.to_s), 4),
                    **footage.at(source.from_s + cue.start_s),
                )


def _path(footage: Footage, trail: Trail) -> Path | None:
    new = trail.times_s >= footage.scope.window[0]
    if not footage.pieces or not new.any():
        return None
    where = footage.at(float(trail.times_s[new][0]))
    return Path(
        track=trail.stay.id,
        label=trail.stay.label,
        moved=trail.moved,
        times_s=np.round(trail.times_s[new], 4).tolist(),
        boxes_xyxy=trail.boxes[new].tolist(),
        to_s=trail.stay.to_s,
        recording=where["recording"],
        media_s=where["media_s"],
    )
