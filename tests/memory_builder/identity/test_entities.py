"""Links between tracks, and the user's corrections, on scripted tracks."""

import numpy as np
import pytest

from longtake import UsageError
from memory_builder.identity.clusters import ClusterParameters
from memory_builder.identity.links import CameraTrack
from memory_builder.identity.reid import ReidParameters, appearance_links
from memory_builder.tracks.trajectory import LabelVote, TrackSummary
from memory_schema.geometry.vectors import pack, unit
from memory_schema.settings import TrackingSettings
from testkit.synthetic import Actor, index, walk


def test_views_with_given_homographies_are_matched_on_the_shared_ground(tmp_path):
    (tmp_path / "longtake.toml").write_text(
        "[cameras.gate]\ncalibration = [[50, 0, 7, 0], [0, 50, 9, 0], [0, 0, 3, 1]]\n"
        "[cameras.yard]\nhomography = [[-0.02, 0, 12.8], [0, 0.02, 0], [0, 0, 1]]\n"
    )
    mirrored = Actor(((-5, 0.96, 0.6), (5, 0.04, 0.6)), look=7, camera="yard")
    actors = [walk(-5), mirrored, walk(-5, y=0.9, look=1, camera="yard")]
    memory = index(tmp_path, actors, [-60, 0], ["gate", "yard"])
    links = sorted([s.link_basis for s in e.sightings] for e in memory.entities())
    assert links == [["alone"], ["geometry", "geometry"]]
    assert memory.ask("How many times did someone come in?").value == 2


def member(camera, from_s, vector, look=b""):
    stay = TrackSummary(
        id=f"{camera}{from_s}", recording="r", media_s=0, from_s=from_s, to_s=from_s + 5,
        votes=[LabelVote(label="person", weight=1)], frames=9, sure_frames=9, stirred_frames=9,
        score=1, entered=True, exited=True, colours_f16=pack(np.ones(1)), space="s",
        vector_f16=pack(unit(vector)), reid_space="reid", reid_f16=look, crop_quality=1,
    )  # fmt: skip
    return CameraTrack(camera=camera, stay=stay)


def joined(members):
    links = appearance_links(members, [], ReidParameters(TrackingSettings().reid_same))
    least = ClusterParameters().min_confidence
    return {(link.first, link.second, link.basis) for link in links if link.confidence >= least}


def test_look_alikes_are_joined_only_once_their_route_has_a_usual_time():
    """Everyone wears black: any two have a cosine of 0.9."""
    looks = 3 * np.eye(20)[0] + np.eye(20)[1:]
    trips = [
        member(camera, start_s + lag_s, looks[2 * trip + (camera == "hall")])
        for trip, start_s in enumerate((0, 170, 410, 520, 800, 1130))
        for camera, lag_s in (("door", 0), ("hall", 25 + trip % 2))
    ]
    assert joined(trips[:4]) == set()
    assert joined(trips) == {
        (a.stay.id, b.stay.id, "route") for a, b in zip(trips[::2], trips[1::2], strict=True)
    }


def test_a_reidentification_model_outranks_the_general_embedder():
    same, other = (pack(row) for row in np.eye(2))
    members = [
        member("a", 0, np.eye(2)[0], same),
        member("a", 50, np.eye(2)[0], other),
        member("b", 99, np.eye(2)[1], same),
    ]
    assert joined(members) == {("a0", "b99", "appearance")}


def test_corrections_make_versions_and_survive_later_indexing_and_new_settings(tmp_path):
    actors = [walk(5), walk(25, look=1), walk(3 * 3600 + 5, look=2), walk(-10, 13, y=0.9, look=3)]
    memory = index(tmp_path, actors, [0, 3 * 3600])
    cut_off, first, second, third = (entity.id for entity in memory.entities())

    assert memory.name(cut_off[7:13], "The courier'); --").version == 2
    assert memory.merge(first, second, third).version == 3
    assert memory.ask("How many people came in?").value == 1
    wrong = memory.entities()[1].sightings[1].track
    assert memory.split(first, wrong).version == 4
    memory.name(first, "Night guard")

    # The earlier minute gives the courier's track a new start, and so a new id.
    later = index(tmp_path, actors, [-60], hidden_s=5)
    assert [(e.name, len(e.sightings)) for e in later.entities()] == [
        ("The courier'); --", 1),
        ("Night guard", 2),
        ("", 1),
    ]
    assert later.ask("How many times did night guard come in?").value == 2
    assert len(later.entities(as_of=1)) == 4


def test_two_people_seen_together_cannot_be_merged(tmp_path):
    memory = index(tmp_path, [walk(5), walk(5, y=0.95, look=1)], [0])
    with pytest.raises(UsageError, match="seen together"):
        memory.merge(*(entity.id for entity in memory.entities()))
    with pytest.raises(UsageError, match="2 entities fit"):
        memory.name("entity-", "x")
