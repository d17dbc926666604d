"""Which tracklets are joined into one track. The boxes are synthetic, with seeded noise."""

from dataclasses import replace

import numpy as np
import pytest

from memory_builder.tracks.stitching import StitchingParameters, stitch
from memory_builder.tracks.trajectory import (
    LabelVote,
    TrackSummary,
    Trajectory,
    TrajectoryParameters,
)
from memory_schema.geometry.vectors import pack

PARAMETERS = StitchingParameters(hidden_s=6, hidden_still_s=600)
STEP_S = 0.125


def tracklet(id, span, xs, y=0.6, colour=0, label="person", seed=0):
    """Its feet go from `xs[0]` to `xs[1]` during the span."""
    times_s = np.arange(*span, STEP_S)
    x = np.interp(times_s, span, xs)
    boxes = np.c_[x, x, x, x] * (1, 0, 1, 0) + (-0.04, y - 0.25, 0.04, y)
    noise = np.random.default_rng([seed, *id.encode()]).normal(0, 0.002, boxes.shape)
    boxes, frames = (boxes + noise).clip(0, 1), len(times_s)
    summary = TrackSummary(
        id=id, recording="r", media_s=span[0], from_s=span[0], to_s=span[1],
        votes=[LabelVote(label=label, weight=frames)], frames=frames, sure_frames=frames,
        stirred_frames=frames, score=1, colours_f16=pack(np.eye(8)[colour]), space="",
        vector_f16=b"", reid_space="", reid_f16=b"", crop_quality=0,
    )  # fmt: skip
    return Trajectory(summary, times_s, boxes, boxes, TrajectoryParameters())


def spans(*tracklets, cuts_s=(), parameters=PARAMETERS):
    """Return each track's span, by the id of its first tracklet."""
    tracks = stitch(list(tracklets), 4 / 3, cuts_s, parameters)
    return {track.summary.id: (track.summary.from_s, track.summary.to_s) for track in tracks}


BEFORE = tracklet("a", (0, 3), (0.1, 0.4))
AFTER = tracklet("b", (5, 8), (0.6, 0.9))
JOINED, APART = {"a": (0, 8)}, {"a": (0, 3), "b": (5, 8)}


def test_a_walk_behind_an_obstacle_is_one_track_with_all_its_boxes():
    (track,) = stitch([AFTER, BEFORE], 4 / 3, [], PARAMETERS)
    assert (track.summary.id, track.summary.to_s, track.summary.frames) == ("a", 8, 48)
    assert track.times_s.tolist() == [*BEFORE.times_s, *AFTER.times_s]


@pytest.mark.parametrize(
    "other",
    [{"colour": 1}, {"label": "dog"}, {"xs": (0.1, 0.4), "y": 0.95}],
    ids=["colours", "kind", "place"],
)
def test_something_else_does_not_continue_a_walk(other):
    assert spans(BEFORE, tracklet("b", (5, 8), **{"xs": (0.6, 0.9), **other})) == APART


def test_no_walk_is_joined_across_a_cut():
    assert spans(BEFORE, AFTER, cuts_s=[4]) == APART
    assert spans(BEFORE, AFTER, cuts_s=[9]) == JOINED


@pytest.mark.parametrize("change", [{"hidden_s": 1}, {"max_cost": 0.1}])
def test_stricter_parameters_leave_the_walk_in_two(change):
    assert spans(BEFORE, AFTER, parameters=replace(PARAMETERS, **change)) == APART


@pytest.mark.parametrize("seed", range(5))
def test_two_who_are_dressed_alike_and_cross_unseen_keep_their_directions(seed):
    tracklets = [
        tracklet("east", (0, 3), (0.15, 0.45), seed=seed),
        tracklet("west", (0, 3), (0.85, 0.55), seed=seed),
        tracklet("c", (4, 6), (0.55, 0.75), seed=seed),
        tracklet("d", (4, 7), (0.45, 0.15), seed=seed),
    ]
    np.random.default_rng(seed).shuffle(tracklets)
    assert spans(*tracklets) == {"east": (0, 6), "west": (0, 7)}


@pytest.mark.parametrize(("turn_x", "tracks"), [(0.97, 2), (0.7, 1)], ids=["edge", "inside"])
def test_a_turn_is_one_track_unless_it_could_be_one_leaving_and_one_entering(turn_x, tracks):
    there = tracklet("a", (0, 3), (turn_x - 0.3, turn_x))
    back = tracklet("b", (3.25, 6), (turn_x, turn_x - 0.3))
    assert len(spans(there, back)) == tracks


@pytest.mark.parametrize(
    ("label", "gap_s", "colour", "tracks"),
    [("car", 500, 1, 1), ("car", 700, 0, 2), ("person", 500, 0, 1), ("person", 500, 1, 2)],
)
def test_what_rests_in_one_place_is_joined_over_minutes(label, gap_s, colour, tracks):
    """A car's colours change with the light; a person in other colours is someone else."""
    first = tracklet("a", (0, 5), (0.5, 0.5), label=label)
    second = tracklet("b", (5 + gap_s, 10 + gap_s), (0.5, 0.5), colour=colour, label=label)
    assert len(spans(first, second)) == tracks


def test_a_track_from_the_hour_before_is_continued_but_continues_no_other():
    assert spans(replace(BEFORE, carried=True), AFTER) == JOINED
    assert spans(BEFORE, replace(AFTER, carried=True)) == APART
