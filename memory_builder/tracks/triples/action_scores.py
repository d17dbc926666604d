"""Fights, talk and the user's own actions, from the action model's scores for short clips."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from memory_builder.tracks.footage.stream import CameraStream
from memory_builder.tracks.trajectory import Trajectory
from memory_builder.tracks.triples.drafts import DetectedAction
from memory_schema.geometry.boxes import centres
from memory_schema.geometry.intervals import Interval, merge
from ray_jobs.models.zero_shot import ZeroShotClassifier

_FIGHT = ZeroShotClassifier(
    {
        "fight": [
            "people fighting",
            "a man punching another man",
            "people wrestling on the ground",
        ],
        "": [
            f"people {doing}" for doing in ("walking", "standing", "talking", "sitting", "shopping")
        ],
    }
)


@dataclass(frozen=True)
class ActionScoreParameters:
    # The `action_odds` setting.
    min_log_odds: float
    # Clips this close are neighbours. Raising it lets unrelated clips confirm each other.
    neighbour_gap_s: float = 1.0
    # Raising it joins separate actions into one.
    max_lull_s: float = 3.0
    # The embedder errs differently from the action model, so its log-odds of a fight are added at
    # this weight. Raising it judges fights by still pictures.
    embedder_weight: float = 0.5
    # A person takes part if they are in the clip's box at over this share of so many moments.
    # Raising the first leaves out those who move about.
    min_inside_share: float = 0.5
    inside_moments: int = 5
    fight: ZeroShotClassifier = _FIGHT


class _ScoredClip(NamedTuple):
    span: Interval
    box: np.ndarray
    log_odds: float


def scored_actions(
    stream: CameraStream, tracks: list[Trajectory], params: ActionScoreParameters
) -> Iterator[DetectedAction]:
    people = [track for track in tracks if track.is_person]
    for label, clips in _by_label(stream, params).items():
        kept = []
        for at, own in enumerate(clips):
            # One clip among hundreds scores high by chance, so a neighbour must confirm it.
            neighbours = (
                other.log_odds
                for other in (*clips[max(at - 1, 0) : at], *clips[at + 1 : at + 2])
                if len(merge([own.span, other.span], params.neighbour_gap_s)) == 1
            )
            odds = min(own.log_odds, (own.log_odds + max(neighbours, default=np.inf)) / 2)
            if odds >= params.min_log_odds:
                kept.append(own._replace(log_odds=odds))
        for span in merge((each.span for each in kept), params.max_lull_s):
            during = [each for each in kept if span[0] <= each.span[0] <= span[1]]
            actors = [p for p in people if any(_is_in(p, each, params) for each in during)]
            confidence = float(expit(max(each.log_odds for each in during)))
            if stream.in_hour(span[0]):
                yield DetectedAction(label, actors, span, round(confidence, 2))


def _by_label(stream: CameraStream, params: ActionScoreParameters) -> dict[str, list[_ScoredClip]]:
    found = defaultdict(list)
    for file in stream.files:
        for each in file.observed.clips:
            if not file.has(each.start_s):
                continue
            span = file.source.from_s + each.start_s, file.source.from_s + each.end_s
            for score in each.scores:
                odds = score.log_odds
                if score.label == "fighting" and each.stills_f16:
                    stills = [params.fight.log_odds(file.space, still) for still in each.stills_f16]
                    odds += params.embedder_weight * float(np.mean(stills))
                found[score.label].append(_ScoredClip(span, np.array(each.box_xyxy), odds))
    return found


def _is_in(person: Trajectory, scored: _ScoredClip, params: ActionScoreParameters) -> bool:
    if person.times_s[0] >= scored.span[1] or person.summary.to_s <= scored.span[0]:
        return False
    middle = centres(person.boxes_at(np.linspace(*scored.span, params.inside_moments)))
    inside = ((middle > scored.box[:2]) & (middle < scored.box[2:])).all(axis=1)
    return bool(inside.mean() > params.min_inside_share)
