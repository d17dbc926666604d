"""Carry out a plan: find what fits it, in the time that it asks about."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from memory_schema.facts import (
    Camera,
    Event,
    Keyframe,
    PossiblySame,
    Recording,
    Sighting,
    Timed,
    Triple,
)
from memory_schema.intervals import SEAM_S, Interval, clip, merge, subtract, total_s
from memory_schema.snapshot import Snapshot
from reasoner.coverage import Covered
from reasoner.grammar import Plan
from reasoner.matching import POSSIBLE, SURE, Matcher, TextEncoder, allowing_for_colour

_PICTURES = 200


@dataclass(frozen=True)
class Found:
    """A stay in a view or zone, or a stretch of pictures, that fits the plan."""

    fact: Timed
    entity: str
    score: float
    # The moment of the plan's action.
    at_s: float


@dataclass
class Findings:
    windows: dict[str, list[Interval]] = field(default_factory=dict)
    sure: list[Found] = field(default_factory=list)
    possible: list[Found] = field(default_factory=list)
    # Figures that never stir, and the doubtful matches among the sure entities.
    lifeless: list[Found] = field(default_factory=list)
    doubts: list[PossiblySame] = field(default_factory=list)
    # The indexed part of the time asked about, by camera, and the seconds that are not indexed.
    watched: list[tuple[Camera, Interval]] = field(default_factory=list)
    missing_s: float = 0.0
    steps: list[str] = field(default_factory=list)


def find(
    snapshot: Snapshot, encoder: Callable[[str], TextEncoder], plan: Plan, now_s: float
) -> Findings:
    findings = Findings()
    subject = plan.subject
    with snapshot.reading():
        _lay_out_time(snapshot, plan, now_s, findings)
        found = _stays(snapshot, plan, findings) if subject.noun and findings.watched else []
        if plan.want == "count" and found:
            findings.doubts = snapshot.find(PossiblySame)
    if subject.noun:
        findings.steps.append(f"Stays labelled {' or '.join(subject.noun.labels)}: {len(found)}.")
    cameras = [camera.name for camera in plan.cameras]

    if found and subject.description:
        stays = [(each, each.fact) for each in found if isinstance(each.fact, Sighting)]
        tracks = [stay.track for _, stay in stays]
        scores = dict(Matcher(snapshot, encoder, subject).tracks(len(tracks), subject=tracks))
        found = []
        for each, stay in stays:
            # A track without a vector was never looked at, so it cannot be ruled out.
            score = allowing_for_colour(scores.get(stay.track, POSSIBLE), subject.description, stay)
            found.append(replace(each, score=min(each.score, score)))
        findings.steps.append(f"Compared their looks with “{subject.description}”.")
    elif findings.watched and not found and _needs_pictures(snapshot, plan):
        scores = dict(Matcher(snapshot, encoder, subject).pictures(_PICTURES, camera=cameras))
        ceiling = SURE - 0.01 if subject.noun else 1.0
        found = _pictures(snapshot, {id: min(s, ceiling) for id, s in scores.items()}, findings)
        findings.steps.append(f"Compared whole pictures with “{subject.name}”.")
    findings.lifeless = [
        each for each in found if getattr(each.fact, "lifeless", False) and each.score >= SURE
    ]
    found = [each for each in found if not getattr(each.fact, "lifeless", False)]
    findings.sure = [each for each in found if each.score >= SURE]
    findings.possible = [each for each in found if POSSIBLE <= each.score < SURE]
    return findings


def _lay_out_time(snapshot: Snapshot, plan: Plan, now_s: float, findings: Findings) -> None:
    covered = Covered(snapshot)
    for camera in plan.cameras:
        if not (extent := covered.extent(camera)):
            continue
        is_clip = bool(plan.when.phrase) and _is_clip(snapshot, camera, extent)
        windows = findings.windows[camera.id] = plan.when.windows(camera, extent, is_clip, now_s)
        indexed = covered.indexed(camera)
        for start_s, end_s in windows:
            window = start_s, max(end_s, start_s + 1e-3)
            findings.watched += [(camera, span) for span in clip(indexed, window)]
            holes = [hole for hole in subtract(window, indexed) if hole[1] - hole[0] > SEAM_S]
            findings.missing_s += total_s(holes)
    findings.steps.append(
        f"Searched {total_s(span for _, span in findings.watched):.0f} s of indexed footage on "
        f"{', '.join(camera.name for camera in plan.cameras[:8]) or 'no camera'}."
    )


def _is_clip(snapshot: Snapshot, camera: Camera, extent: Interval) -> bool:
    first = snapshot.first(Recording, "n.camera = $camera", camera=camera.name)
    return bool(first and first.to_s >= extent[1] - SEAM_S)


def _in_windows(windows: list[Interval], start_s: float, end_s: float) -> bool:
    return any(start_s <= b and a <= end_s for a, b in windows)


def _stays(snapshot: Snapshot, plan: Plan, findings: Findings) -> list[Found]:
    assert plan.subject.noun
    windows = {(c.name, c.timeline): findings.windows.get(c.id, []) for c in plan.cameras}
    spans = [span for each in windows.values() for span in each]
    during = "n.camera IN $cameras AND n.to_s >= $start AND n.from_s <= $stop"
    values = {
        "cameras": [name for name, _ in windows],
        "start": float(min(a for a, _ in spans)),
        "stop": float(max(b for _, b in spans)),
    }
    labels = list(plan.subject.noun.labels)
    sightings = snapshot.find(Sighting, f"n.label IN $labels AND {during}", labels=labels, **values)
    if plan.doing == ("is", "fighting") and not (plan.named or plan.subject.description):
        # A fight is often seen where its people cannot be told apart, and so have no tracks.
        fights = snapshot.find(Event, f"n.kind = 'fight' AND {during}", **values)
        return [
            Found(fight, entity, max(fight.confidence, SURE), fight.from_s)
            for fight in fights
            if _in_windows(
                windows.get((fight.camera, fight.timeline), []), fight.from_s, fight.to_s
            )
            for entity in fight.entities or [fight.id]
        ]
    if plan.named:
        sightings = [s for s in sightings if s.entity in {entity.id for entity in plan.named}]
    if triple := ("in_zone", plan.zone) if plan.zone else plan.doing:
        # People walk or run; only things are said to move.
        meant = ["moving", "walking", "running"] if triple[1] == "moving" else [triple[1]]
        where = f"n.predicate = $predicate AND n.value IN $meant AND {during}"
        triples = snapshot.find(Triple, where, predicate=triple[0], meant=meant, **values)
        sightings = _parts({sighting.track: sighting for sighting in sightings}, triples)
    found = []
    for stay in sightings:
        start_s, end_s, seen = {
            "present": (stay.from_s, stay.to_s, True),
            "enter": (stay.from_s, stay.from_s, stay.entered),
            "exit": (stay.to_s, stay.to_s, stay.exited),
        }[plan.action]
        if seen and _in_windows(windows.get((stay.camera, stay.timeline), []), start_s, end_s):
            found.append(Found(stay, stay.entity, stay.confidence, start_s))
    return sorted(found, key=lambda each: (each.at_s, each.fact.id))


def _parts(by_track: dict[str, Sighting], triples: list[Triple]) -> list[Sighting]:
    """Return the parts of the stays during which the triples hold."""
    parts: list[Sighting] = []
    latest: dict[str, int] = {}
    for triple, track in ((t, track) for t in triples for track in (t.subject, t.object)):
        if stay := by_track.get(track):
            update = triple.model_dump(include={"id", "from_s", "to_s", "recording", "media_s"})
            update["entered"] = stay.entered or triple.from_s > stay.from_s + 1
            update["exited"] = stay.exited or triple.to_s < stay.to_s - 1
            at = latest.get(stay.track)
            # Triples end with their hour; the stay does not.
            if at is not None and triple.from_s - parts[at].to_s < SEAM_S:
                going_on = {name: update[name] for name in ("to_s", "exited")}
                parts[at] = parts[at].model_copy(update=going_on)
            else:
                latest[stay.track] = len(parts)
                parts.append(stay.model_copy(update=update))
    return parts


def _needs_pictures(snapshot: Snapshot, plan: Plan) -> bool:
    """Before it is denied, a kind of thing that was never detected is looked for in whole views."""
    if plan.subject.noun is None or plan.subject.noun.labels == ("person",):
        return bool(plan.subject.description) and plan.subject.noun is None
    where = "n.label IN $labels AND n.camera IN $cameras"
    labels, cameras = list(plan.subject.noun.labels), [camera.name for camera in plan.cameras]
    return snapshot.first(Sighting, where, labels=labels, cameras=cameras) is None


def _pictures(snapshot: Snapshot, scores: dict[str, float], findings: Findings) -> list[Found]:
    ids = [id for id, score in scores.items() if score >= POSSIBLE]
    windows = {(c.name, c.timeline): merge(findings.windows[c.id]) for c, _ in findings.watched}
    return [
        Found(keyframe, "", scores[keyframe.id], keyframe.from_s)
        for keyframe in snapshot.find(Keyframe, "n.id IN $ids", ids=ids)
        if _in_windows(
            windows.get((keyframe.camera, keyframe.timeline), []), keyframe.from_s, keyframe.to_s
        )
    ]
