"""Place labels for a whole view, and for the regions of a fixed one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from memory_builder.tracks.footage.stream import CameraStream
from memory_builder.tracks.trajectory import Trajectory
from memory_builder.tracks.triples.drafts import TripleDraft
from memory_builder.tracks.triples.kinematics import KinematicsParameters, TimeGrid
from memory_schema.facts import Region
from memory_schema.facts.ids import content_id
from memory_schema.geometry.boxes import feet
from ray_jobs.models.zero_shot import ZeroShotClassifier

PLACES = (
    "street, car park, park, garden, driveway, campus, forest, field, beach, city, station, "
    "shopping mall, shop, corridor, lobby, staircase, office, warehouse, factory, garage, gym, "
    "laboratory, classroom, restaurant, kitchen, living room, bedroom, bathroom, empty room"
).split(", ")
_SCENE = ZeroShotClassifier({place: [f"a view of a {place}"] for place in PLACES})
_GROUNDS = ("grass", "road", "pavement", "floor", "stairs", "sand", "water")
_UPRIGHTS = ("door", "window", "wall", "building", "fence", "trees", "sky", "shelves", "furniture")
_REGION = ZeroShotClassifier({part: [f"a photo of {part}"] for part in (*_GROUNDS, *_UPRIGHTS)})


@dataclass(frozen=True)
class PlaceParameters:
    # Raising it leaves more keyframes and regions without a label.
    min_probability: float = 0.5
    # The strength of `in_region`, which is low because the cells are coarse.
    region_strength: float = 0.5
    scene: ZeroShotClassifier = _SCENE
    region: ZeroShotClassifier = _REGION


def scene_label(space: str, vector_f16: bytes, params: PlaceParameters) -> str:
    place, probability = params.scene.best(space, vector_f16)
    return place if probability >= params.min_probability else ""


def find_regions(stream: CameraStream, params: PlaceParameters) -> list[Region]:
    """Return the cells of the view that had a likely label when first embedded in the hour."""
    found: dict[tuple[float, ...], Region] = {}
    for file in stream.files:
        for crop in file.observed.crops:
            cell = tuple(crop.box_xyxy)
            new = crop.kind == "region" and cell not in found
            if new and file.has(crop.at_s, stream.scope.window):
                label, probability = params.region.best(file.space, crop.vector_f16)
                found[cell] = Region(
                    id=content_id("region", stream.scope, cell),
                    label=label,
                    box_xyxy=list(cell),
                    confidence=probability,
                    **stream.position(file.source.from_s + crop.at_s),
                )
    return [region for region in found.values() if region.confidence >= params.min_probability]


def region_triples(
    stream: CameraStream,
    track: Trajectory,
    cells: list[Region],
    params: PlaceParameters,
    kinematics: KinematicsParameters,
) -> Iterator[TripleDraft]:
    """Yield when a track stands on a kind of ground, or at a door."""
    grid = TimeGrid.shared(stream, [track], kinematics)
    standing = feet(track.boxes_at(grid.times_s))
    for label in sorted({cell.label for cell in cells} & {*_GROUNDS, "door"}):
        boxes = np.array([cell.box_xyxy for cell in cells if cell.label == label])[:, None]
        inside = ((standing >= boxes[..., :2]) & (standing <= boxes[..., 2:])).all(axis=-1)
        for span in grid.intervals(np.asarray(inside.any(axis=0))):
            yield TripleDraft(track, "in_region", label, span, params.region_strength)
