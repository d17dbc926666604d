"""Re-identification: link tracks by appearance, and by the time that a route usually takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from memory_builder.identity.links import CameraTrack, TrackLink
from memory_schema.geometry.vectors import unpack


@dataclass(frozen=True)
class RouteParameters:
    # A route is known once this many look-alikes took about the same time over it. Raising it
    # delays learning routes.
    min_trips: int = 4
    # Raising it finds longer routes, among more chance matches.
    max_trip_s: float = 300
    # Two trips agree within these seconds plus this share. Raising them joins strangers.
    slack_s: float = 1
    slack_share: float = 0.2
    # Trips must agree this many times more often than by chance. Raising it misses busy routes.
    chance_factor: float = 4
    # Below `ClusterParameters.min_confidence`, a route merges nobody.
    confidence: float = 0.7


@dataclass(frozen=True)
class ReidParameters:
    # The `reid_same` setting: the cosine at which the re-identification model's vectors match.
    model_same: float
    route: RouteParameters = field(default_factory=RouteParameters)
    # This far below it, a match is still possible. Raising it gives more doubtful matches.
    model_margin: float = 0.15
    # Cosines of the general embedder and of colours: for a match, for a possible one, and for one
    # among a scene's few people. Raising them splits people; strangers in dark coats reach 0.95.
    same: tuple[float, float] = (0.97, 0.9)
    alike: tuple[float, float] = (0.87, 0.8)
    same_in_scene: tuple[float, float] = (0.82, 0.55)
    # In one scene, the lead over the next best match. Raising it leaves more matches doubtful.
    clear_margin: float = 0.06
    # The earlier tracks that each one is linked to. Raising it gives more doubtful matches.
    max_candidates: int = 3
    # A link's confidence is its cosine times one of these. Raising the last merges look-alikes.
    same_weight: float = 0.7
    same_in_scene_weight: float = 0.8
    doubtful_weight: float = 0.5
    # Tracks are compared in blocks of this many, so a crowd costs linear time. Raising it costs
    # time and memory with its square.
    block_size: int = 1000


def appearance_links(
    tracks: Iterable[CameraTrack], same_scene: Sequence[tuple[str, str]], params: ReidParameters
) -> Iterator[TrackLink]:
    """Take tracks in order of time, and the pairs of simultaneous views with unknown geometry."""
    by_label = defaultdict(list)
    for track in tracks:
        by_label[track.stay.label].append(track)
    stride = params.block_size // 2
    for own in by_label.values():
        for start in range(0, max(len(own) - stride, 1), stride):
            block = _Block(own[start : start + params.block_size], params)
            yield from block.links_over_time()
            for cameras in same_scene:
                yield from block.links_in_scene(*cameras)


def _cosines(vectors: list[tuple[str, bytes]]) -> np.ndarray:
    """Take (model, vector) pairs. Return NaN where two have no vectors of one model."""
    cosines = np.full((len(vectors), len(vectors)), np.nan, np.float32)
    groups = defaultdict(list)
    for at, (space, packed) in enumerate(vectors):
        if packed:
            groups[space].append((at, unpack(packed)))
    for rows in groups.values():
        ats, own = map(np.array, zip(*rows, strict=True))
        cosines[np.ix_(ats, ats)] = own @ own.T
    return cosines


class _Block:
    """All pairs of some tracks with one label."""

    def __init__(self, tracks: list[CameraTrack], params: ReidParameters) -> None:
        self._tracks, self._params = [track.stay for track in tracks], params
        self._general = _cosines([(each.space, each.vector_f16) for each in self._tracks])
        self._colours = _cosines([("", each.colours_f16) for each in self._tracks])
        self._trained = _cosines([(each.reid_space, each.reid_f16) for each in self._tracks])
        self._cameras = np.array([track.camera for track in tracks])
        starts_s, ends_s = np.array([(each.from_s, each.to_s) for each in self._tracks]).T
        # From the row's end to the column's start.
        self._gaps_s = starts_s - ends_s[:, None]
        self._at_once = (self._gaps_s < 0) & (self._gaps_s.T < 0)

    def links_over_time(self) -> Iterator[TrackLink]:
        """Link each track to the earlier ones that it may continue."""
        params, trained = self._params, self._trained
        has_model = np.isfinite(trained)
        same = np.where(has_model, trained >= params.model_same, self._reaches(params.same))
        possible = trained >= params.model_same - params.model_margin
        alike = np.where(has_model, possible, self._reaches(params.alike)) & (self._gaps_s >= 0)
        cosines = np.where(has_model, trained, self._general)
        on_route = self._on_usual_route(alike, params.route)
        for column in range(len(self._tracks)):
            rows = np.flatnonzero(alike[:, column])
            rows = rows[np.lexsort((-cosines[rows, column], ~on_route[rows, column]))]
            for row in rows[: params.max_candidates]:
                if on_route[row, column]:
                    yield self._link(row, column, "route", params.route.confidence)
                else:
                    weight = params.same_weight if same[row, column] else params.doubtful_weight
                    yield self._link(row, column, "appearance", weight * cosines[row, column])

    def links_in_scene(self, first: str, second: str) -> Iterator[TrackLink]:
        """Link the simultaneous tracks of two cameras."""
        params = self._params
        pairs = self._at_once & (self._cameras[:, None] == first) & (self._cameras == second)
        cosines = np.where(pairs & np.isfinite(self._general), self._general, 0)
        for row, column in np.argwhere(pairs & self._reaches(params.same_in_scene)):
            rivals = np.r_[np.delete(cosines[row], column), np.delete(cosines[:, column], row)]
            clear = cosines[row, column] - rivals.max(initial=0) >= params.clear_margin
            weight = params.same_in_scene_weight if clear else params.doubtful_weight
            yield self._link(row, column, "scene", cosines[row, column] * weight)

    def _reaches(self, levels: tuple[float, float]) -> np.ndarray:
        return (self._general >= levels[0]) & (self._colours >= levels[1])

    def _link(self, row: int, column: int, basis: str, confidence: float) -> TrackLink:
        first, second = (self._tracks[at].id for at in (row, column))
        return TrackLink(first, second, basis, round(float(confidence), 3))

    def _on_usual_route(self, alike: np.ndarray, params: RouteParameters) -> np.ndarray:
        """Mark the look-alikes that alone fit the usual time from one camera to another."""
        exited = np.array([track.exited for track in self._tracks])
        entered = np.array([track.entered for track in self._tracks])
        trips = alike & exited[:, None] & entered & (self._gaps_s < params.max_trip_s)
        rows, columns = np.nonzero(trips & (self._cameras[:, None] != self._cameras))
        routes = list(zip(self._cameras[rows], self._cameras[columns], strict=True))
        usual = np.zeros_like(alike)
        for route, count in Counter(routes).items():
            own = np.array([each == route for each in routes])
            gaps_s = self._gaps_s[rows[own], columns[own]]
            slack_s = params.slack_s + params.slack_share * gaps_s
            first, last = np.searchsorted(np.sort(gaps_s), [gaps_s - slack_s, gaps_s + slack_s])
            agreeing = last - first
            # Chance look-alikes are spread evenly over all gaps.
            excess = agreeing - params.chance_factor * count * 2 * slack_s / params.max_trip_s
            if agreeing[best := excess.argmax()] >= params.min_trips and excess[best] > 0:
                fits = np.abs(gaps_s - gaps_s[best]) < slack_s[best]
                usual[rows[own][fits], columns[own][fits]] = True
        return usual & (usual.sum(axis=0) == 1) & (usual.sum(axis=1, keepdims=True) == 1)
