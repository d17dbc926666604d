"""The absence check that every denial must pass: usable footage and no unexplained motion."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from memory_schema.facts import BlindSpot, Coverage, CoverageState, Recording
from memory_schema.geometry.intervals import SEAM_S, total_s
from memory_schema.results import Span
from memory_schema.text.durations import format_duration
from memory_schema.text.english import with_article
from reasoner.checks.skipped_footage import examine_skipped
from reasoner.citations import format_when
from reasoner.context import Context
from reasoner.scope.coverage import CoverageIndex
from reasoner.scope.period import Period
from reasoner.scores import SURE

# The probability that nothing is missed, at a clarity of 1 and of 0.
_CLEAR_VIEW, _NOISY_VIEW = 0.93, 0.5
# Below this clarity (the share of the view in which movers show), nothing is denied.
_MIN_CLARITY = 0.25
_MAX_SPOTS, _MAX_CITED = 200, 8

# States of recorded footage that cannot prove an absence, each with its reason.
_UNUSABLE: dict[CoverageState, str] = {
    "damaged": "the footage is damaged for {}",
    "frozen": "the picture is frozen for {}",
    "black": "the picture is blank for {}",
    "blocked": "the lens is blocked for {}",
    "blurred": "the picture is blurred for {}",
    "turned": "the camera is turned away for {}",
    "waiting": "{} of footage is not indexed yet",
    "erased": "{} of footage was erased",
    "quarantined": "indexing failed on {} of footage",
}


@dataclass(frozen=True)
class AbsenceCheck:
    """Whether finding nothing in a period shows that nothing was there."""

    status: Literal["not_found", "not_covered", "unsure"]
    # Unless it is `not_found`: why not, as a clause that can follow "but".
    why: str = ""
    # The moments that prevent a denial, the likeliest first.
    evidence: list[Span] = field(default_factory=list)
    # The chance that nothing was missed.
    score: float = 0.0


def check_absence(
    context: Context, period: Period, labels: Collection[str] = ("person",), may_decode: bool = True
) -> AbsenceCheck:
    """Check a denial of things with these `labels`, or without any, of scenery such as snow."""
    with context.snapshot.reading():
        spots = _blind_spots(context, period, labels) if labels else []
        if _chance_none_is_real(spots) < SURE:
            return _unexplained_motion(context, spots)
        if unseen := unseen_time(context, period, labels):
            return unseen
        if not labels:
            return AbsenceCheck("not_found", score=_CLEAR_VIEW)
        if (clarity := _lowest_clarity(context, period)) < _MIN_CLARITY:
            why = "the picture is too noisy or restless to show all that moves"
            return AbsenceCheck("unsure", why)
        most_s = context.snapshot.settings.most_decoded_s if may_decode else 0.0
        skipped = examine_skipped(context, period, most_s)
        if (chance := _chance_none_is_real([*spots, *skipped.spots])) < SURE:
            return _unexplained_motion(context, [*spots, *skipped.spots])
    if skipped.waiting_s:
        why = f"indexing skipped {format_duration(skipped.waiting_s)} of that time as still"
        return AbsenceCheck("unsure", f"{why}, which `longtake decode` would check")
    if skipped.lost_s:
        why = f"indexing skipped {format_duration(skipped.lost_s)} of that time as still"
        return AbsenceCheck("unsure", f"{why}, and that footage cannot be read now")
    detection_rate = _NOISY_VIEW + (_CLEAR_VIEW - _NOISY_VIEW) * clarity
    return AbsenceCheck("not_found", score=chance * detection_rate)


def unseen_time(context: Context, period: Period, labels: Collection[str]) -> AbsenceCheck | None:
    """Return the failed check if some of the period is unusable, or was erased."""
    if why := _missing_footage(context, period):
        return AbsenceCheck("not_covered", why)
    if erased := list(islice(_erasures(context, period, labels), _MAX_CITED)):
        return AbsenceCheck("unsure", f"something was erased at {format_when(erased[0])}", erased)
    return None


def likely_blind_spots(
    context: Context, period: Period, labels: Collection[str] = ("person",)
) -> list[BlindSpot]:
    return [spot for spot in _blind_spots(context, period, labels) if spot.is_likely]


def _blind_spots(context: Context, period: Period, labels: Collection[str]) -> list[BlindSpot]:
    """Return the likeliest of the period's blind spots that may hide such a thing."""
    where, values = period.where()
    values["labels"] = ["", *labels]
    limit = _MAX_SPOTS if period.is_exact else None
    found = context.snapshot.find_ordered(
        BlindSpot, f"n.label IN $labels AND {where}", "confidence DESC, from_s", limit, values
    )
    return [spot for spot in found if period.overlaps(spot, spot.from_s, spot.to_s)]


def describe_blind_spot(spot: BlindSpot) -> str:
    return {
        "motion": "something that was not recognised moved",
        "detection": f"{with_article(spot.label or 'thing')} may have been glimpsed",
        "camera_motion": "the camera moved",
    }[spot.cause]


def _chance_none_is_real(spots: Sequence[BlindSpot]) -> float:
    return math.prod(1 - spot.confidence for spot in spots)


def _unexplained_motion(context: Context, spots: list[BlindSpot]) -> AbsenceCheck:
    likeliest = sorted(spots, key=lambda spot: (-spot.confidence, spot.from_s))[:_MAX_CITED]
    evidence = [context.citer.span(spot) for spot in likeliest]
    why = f"{describe_blind_spot(likeliest[0])} at {format_when(evidence[0])}"
    return AbsenceCheck("unsure", why, evidence)


def _missing_footage(context: Context, period: Period) -> str:
    """Describe the unusable footage in the period. With no time named, all footage counts."""
    lengths_s = dict.fromkeys(_UNUSABLE, 0.0)
    coverage = CoverageIndex(context.snapshot)
    is_every_camera = len(period.cameras) == len(context.snapshot.cameras)
    for camera in coverage.cameras() if is_every_camera else period.cameras:
        for state, spans in coverage.states(camera).items():
            if state in _UNUSABLE:
                # Brief damage is ignored, like the seam between two files.
                own = [(a, b) for a, b in spans if state != "damaged" or b - a > SEAM_S]
                lengths_s[state] += total_s(period.within(camera.name, camera.timeline, own))
    causes = [
        _UNUSABLE[state].format(format_duration(length_s) if length_s >= 1 else "a moment")
        for state, length_s in lengths_s.items()
        if length_s
    ]
    if not causes and period.when.phrase and period.missing_s:
        return f"{format_duration(period.missing_s)} of that time is not indexed"
    return " and ".join(causes)


def _erasures(context: Context, period: Period, labels: Collection[str]) -> Iterator[Span]:
    """Yield the erasures that forbid a denial.

    Masks apply to every version, and also remove keyframes.
    """
    masks = [
        mask
        for mask in context.snapshot.ledger.masks.figures()
        if mask.is_of_mover() or set(labels) != {"person"}
    ]
    files = {f.id: f for f in context.snapshot.get(Recording, (m.recording for m in masks))}
    for mask in masks:
        if file := files.get(mask.recording):
            span = file.from_s + max(mask.start_s, 0), min(file.from_s + mask.end_s, file.to_s)
            if period.overlaps(file, *span) and (cited := context.citer.part(file, span)):
                yield cited


def _lowest_clarity(context: Context, period: Period) -> float:
    """Return the lowest mean clarity among the period's cameras."""
    where, values = period.where()
    sums = "n.camera AS camera, sum(n.clarity * (n.to_s - n.from_s)) AS clear_s, "
    sums += "sum(n.to_s - n.from_s) AS total_s"
    rows = context.snapshot.select(Coverage, f"n.state = 'indexed' AND {where}", sums, **values)
    return float(
        min((row["clear_s"] / row["total_s"] for row in rows if row["total_s"]), default=1)
    )
