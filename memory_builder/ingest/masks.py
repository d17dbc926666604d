"""Remove what an erasure has masked from a file's observations, whichever models made them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from memory_schema.geometry.boxes import interpolate_boxes, sizes
from memory_schema.geometry.intervals import clip, merge, subtract
from memory_schema.ledger.retention import MOVED_SHARE, Mask
from memory_schema.record.observations import (
    LOUDNESS_HZ,
    FootageGap,
    Mover,
    Observations,
    SyncSignals,
    TextCue,
    Tracklet,
)


@dataclass(frozen=True)
class MaskParameters:
    """When an observation shows an erased figure. Raising any but the last leaves more of it."""

    # The IoU at which a box is the figure's.
    same_iou: float = 0.5
    # The same for a box of another label: a chair is not the person who sits in it.
    mislabelled_iou: float = 0.85
    # The share of a box that must lie within the figure's for it to be a part of the figure.
    inside_share: float = 0.8
    # A path is the figure's if this share of its boxes are, or if they fit it for this long.
    path_share: float = 0.5
    fit_s: float = 3.0
    # A thing that goes this far, as a share of the picture, has the motion around it erased too.
    moved_share: float = MOVED_SHARE
    # A posture is still embedded this long after its track was lost, as when someone has fallen.
    # Raising it erases more of others who pass the same spot.
    posture_after_s: float = 4.0


def _overlaps(mask: Mask, times_s: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each box's IoU with the figure at its time, and the share of it within the figure."""
    figure = interpolate_boxes(np.array(mask.times_s), np.array(mask.boxes_xyxy), times_s)
    low, high = np.maximum(boxes[:, :2], figure[:, :2]), np.minimum(boxes[:, 2:], figure[:, 2:])
    shared = (high - low).clip(0).prod(axis=1)
    own = np.maximum(sizes(boxes).prod(axis=1), 1e-12)
    return shared / (own + sizes(figure).prod(axis=1) - shared), shared / own


def matches_erased_figure(
    masks: Iterable[Mask],
    label: str,
    times_s: Sequence[float],
    boxes: Sequence[Sequence[float]],
    parameters: MaskParameters,
    mostly: bool = False,
) -> bool:
    """Say whether a path, in the masks' media time, is an erased figure's: in part, or `mostly`."""
    at_s = np.array(times_s)
    fitting, within = np.zeros(len(at_s), bool), np.zeros(len(at_s), bool)
    for mask in masks:
        if mask.kind == "figure" and mask.start_s <= at_s[-1] and at_s[0] < mask.end_s:
            during = (at_s >= mask.start_s) & (at_s < mask.end_s)
            iou, inside = _overlaps(mask, at_s, np.array(boxes))
            alike = (label == "person") == (mask.label == "person")
            fitting |= during & (
                iou >= (parameters.same_iou if alike else parameters.mislabelled_iou)
            )
            # The picture of a tie or a backpack is a picture of whoever wears it.
            within |= (
                during & (inside >= parameters.inside_share) & (mask.label in (label, "person"))
            )
    fit_s = np.diff(at_s)[fitting[1:] & fitting[:-1]].sum()
    return bool(
        (fitting | within).mean() >= parameters.path_share
        or (fit_s >= parameters.fit_s and not mostly)
    )


def hides_words(masks: Iterable[Mask], start_s: float, end_s: float | None = None) -> bool:
    return any(mask.kind != "figure" and mask.covers(start_s, end_s) for mask in masks)


def hides_picture(masks: Iterable[Mask], at_s: float) -> bool:
    return any(mask.kind != "words" and mask.covers(at_s) for mask in masks)


def _hides_box(
    masks: Iterable[Mask],
    start_s: float,
    end_s: float,
    box: list[float],
    parameters: MaskParameters,
) -> bool:
    times_s = np.linspace(start_s, end_s, 5)
    for mask in masks:
        if mask.kind == "everything" and mask.covers(start_s, end_s):
            return True
        near = mask.kind == "figure" and mask.covers(
            start_s - parameters.posture_after_s, end_s + 1e-3
        )
        if near and _overlaps(mask, times_s, np.tile(box, (len(times_s), 1)))[0].any():
            return True
    return False


def unmasked_cues(masks: Sequence[Mask], cues: Iterable[TextCue]) -> list[TextCue]:
    return [cue for cue in cues if not hides_words(masks, cue.start_s, cue.end_s)]


def apply_masks(
    masks: Sequence[Mask], observed: Observations, parameters: MaskParameters
) -> Observations:
    if not masks:
        return observed
    reading = observed.reading
    erased = [(mask.start_s, mask.end_s) for mask in masks if mask.kind == "everything"]
    holes = clip(merge(erased), (0, reading.duration_s))
    gaps = [gap for gap in reading.gaps if gap.state != "erased"]
    gaps += [FootageGap(state="erased", start_s=start_s, end_s=end_s) for start_s, end_s in holes]
    cues, signals = unmasked_cues(masks, reading.cues), _silenced(reading.signals, holes)
    kept = {
        "reading": reading.model_copy(update={"gaps": gaps, "cues": cues, "signals": signals}),
        "samples": [s for s in observed.samples if not any(a <= s.at_s < b for a, b in holes)],
        "tracklets": [
            piece
            for tracklet in observed.tracklets
            if not matches_erased_figure(
                masks, tracklet.label, tracklet.times_s, tracklet.boxes_xyxy, parameters
            )
            for piece in _outside(tracklet, holes)
        ],
        "scenes": [
            scene.model_copy(update={"lines": []}) if hides_words(masks, scene.at_s) else scene
            for scene in observed.scenes
            if not hides_picture(masks, scene.at_s)
        ],
        "crops": [
            g
            for g in observed.crops
            if not _hides_box(masks, g.at_s, g.at_s, g.box_xyxy, parameters)
        ],
        "clips": [
            c
            for c in observed.clips
            if not _hides_box(masks, c.start_s, c.end_s, c.box_xyxy, parameters)
        ],
        "movers": [
            kept for mover in observed.movers if (kept := _unmasked_mover(masks, mover, parameters))
        ],
        "views": [
            view
            for view in observed.views
            if not any(a < view.end_s and view.start_s < b for a, b in holes)
        ],
        "speech": unmasked_cues(masks, observed.speech),
        # It holds a small picture of the view.
        "end_state": None,
    }
    return observed.model_copy(update=kept)


def _unmasked_mover(
    masks: Iterable[Mask], mover: Mover, parameters: MaskParameters
) -> Mover | None:
    times_s, boxes = np.array(mover.times_s), np.array(mover.boxes_xyxy)
    hidden = np.zeros(len(times_s), bool)
    for mask in masks:
        during = (times_s >= mask.start_s) & (times_s < mask.end_s)
        if mask.kind == "everything":
            hidden |= during
        elif mask.kind == "figure" and during.any() and mask.is_of_mover(parameters.moved_share):
            hidden |= during & (_overlaps(mask, times_s, boxes)[0] > 0)
    lists = {
        name: list(compress(getattr(mover, name), ~hidden))
        for name in ("times_s", "boxes_xyxy", "evidence")
    }
    return None if hidden.all() else mover.model_copy(update=lists)


def _outside(tracklet: Tracklet, holes: list[tuple[float, float]]) -> Iterator[Tracklet]:
    """Cut the holes out. The vectors go too, as they may be of a frame in a hole."""
    if not any(
        a <= tracklet.until_s and tracklet.times_s[0] < b and a != tracklet.until_s
        for a, b in holes
    ):
        yield tracklet
        return
    for start_s, end_s in subtract((tracklet.times_s[0], tracklet.until_s), holes):
        own = [at for at, time_s in enumerate(tracklet.times_s) if start_s <= time_s < end_s]
        if own:
            lists = {
                name: getattr(tracklet, name)[own[0] : own[-1] + 1]
                for name in ("times_s", "boxes_xyxy", "scores")
            }
            blank = {"vector_f16": b"", "reid_f16": b"", "crop_quality": 0.0}
            yield tracklet.model_copy(update={**lists, **blank, "until_s": end_s})


def _silenced(signals: SyncSignals, holes: list[tuple[float, float]]) -> SyncSignals:
    times_s, grids = np.array(signals.motion_times_s), signals.motion_grids().copy()
    loudness = np.frombuffer(signals.loudness, np.uint8).copy()
    for start_s, end_s in holes:
        grids[(times_s >= start_s) & (times_s < end_s)] = 0
        loudness[int(start_s * LOUDNESS_HZ) : int(end_s * LOUDNESS_HZ) + 1] = 0
    return signals.model_copy(update={"motion": grids.tobytes(), "loudness": loudness.tobytes()})
