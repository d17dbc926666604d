import numpy as np
import pytest

from longtake import Memory
from testkit import clips
from testkit.command import ask_json
from testkit.scoring.footage import (
    LOBBY_VISITS_S,
    mall_men_are_matched,
    score_clips,
    views_of_people,
)
from testkit.scoring.mot import score_campus
from testkit.synthetic import facts

QUESTION = "How many times did someone come in?"


def test_lobby_has_six_visits_on_either_graph(indexed, neo4j):
    memory, _ = indexed("lobby")
    answer = ask_json(memory.path, "ask", QUESTION)
    assert answer["value"] == 6
    spans = [(span["start_s"], span["end_s"]) for span in answer["evidence"]]
    assert spans == [pytest.approx(visit, abs=1.5) for visit in LOBBY_VISITS_S]
    env = {"LONGTAKE_GRAPH_PASSWORD": neo4j["graph_password"]}
    assert ask_json(memory.path, "ask", QUESTION, "--graph", neo4j["graph"], env=env) == answer


def test_descriptions_find_the_right_visitor_or_nobody(indexed):
    memory, _ = indexed("lobby")
    assert memory.search("a blonde woman in black")[0].start_s == pytest.approx(50.3, abs=1.5)
    assert memory.search("a man in an orange vest") == []
    assert memory.ask("When did the man in the orange vest arrive?").status == "not_found"
    assert memory.ask("Is anyone carrying a gun?").status == "unsure"
    assert memory.ask("Was anyone there at 0:47?").value is False
    assert memory.ask("was anybody in the room one minute in").value is True


def test_a_visit_over_several_files_and_runs_is_one_visit(footage, tmp_path):
    source, files = footage / "lobby/one-by-one.mp4", []
    for second in range(0, 30, 10):
        path = tmp_path / f"recordings/2026-03-14/09/lobby/00.{second:02}.mp4"
        files.append(clips.write(path, clips.frames_of(source, second, min(second + 10, 22))))
    whole, pieces = (Memory(tmp_path / name, settle_s=0, tz="UTC") for name in ("whole", "pieces"))
    whole.index(files)
    for file in files:
        pieces.index(file)
    (visit,) = pieces.ask(QUESTION).evidence
    assert (visit.time[:19], visit.end_s) == ("2026-03-14T09:00:06", pytest.approx(19.7, abs=1))
    assert facts(pieces) == facts(whole)


def test_mall_is_indexed_whole_and_its_offset_found(indexed):
    memory, report = indexed("mall")
    assert [camera.indexed_s for camera in memory.status().cameras] == [
        pytest.approx(15.3, abs=0.2)
    ] * 2
    (offset,) = report.offsets
    assert (offset.camera, offset.applied) == ("front", True)
    assert offset.offset_s == pytest.approx(-3.04, abs=0.5)


def test_campus_tracks_score_as_documented(indexed, footage):
    scores = score_campus(indexed("campus")[0], footage)
    assert scores["IDF1"] >= 0.75
    assert scores["MOTA"] >= 0.78
    assert scores["tracks"] <= 25


def test_every_format_indexes(footage, tmp_path):
    sparse = {"detector_pixels": 160 * 120, "motion_fps": 1, "detector_fps": 0.5}
    memory = Memory(tmp_path, keyframe_every_s=60, **sparse)
    report = memory.index(footage / "formats")
    assert (report.indexed, report.failed) == (len(list((footage / "formats").iterdir())), [])


def test_lobby_visitors_are_described_and_not_merged(indexed):
    people = indexed("lobby")[0].entities("person")
    assert [len(entity.sightings) for entity in people] == [1] * 6
    tops = [entity.description.split()[3] for entity in people]
    assert tops == ["grey", "black", "black", "black", "grey", "grey"]


def test_look_alikes_make_a_count_a_range(indexed):
    memory, _ = indexed("campus")
    answer = memory.ask("How many people were there?")
    assert 8 <= answer.range[0] < answer.value <= answer.range[1]
    # The truth has 19 tracks, as some people leave and come back.
    assert answer.range[0] <= 19 <= answer.range[1]
    assert any(entity.possibly_same for entity in memory.entities("person"))


def test_people_in_several_views_are_one_entity_each(indexed):
    assert mall_men_are_matched(indexed("mall")[0])
    assert views_of_people(indexed("studio")[0]).count(["cam01", "cam02", "cam03", "cam04"]) == 2


def test_falls_are_found_and_calm_footage_raises_no_alarm(indexed, footage):
    assert score_clips(indexed("home")[0], footage / "home", "fall")["right"] >= 9
    for name in ("lobby", "campus", "mall"):
        memory, _ = indexed(name)
        assert memory.events("fall") + memory.events("fight") == []
        # In the other two, people move behind windows and vehicles, and get no track.
        assert memory.ask("Was there a fight?").value is (False if name == "lobby" else None)


def test_a_plain_fight_is_found_and_a_label_of_the_users_is_scored(footage, tmp_path):
    """The score over all the clips is in the benchmark; this shows that the path works."""
    memory = Memory(tmp_path, action_labels=["brawling in a crowd"], action_odds=-5.0)
    memory.index(footage / "street/fight/fi141.mp4")
    assert any(triple.value == "brawling in a crowd" for triple in memory.triples("is"))
    memory = Memory(tmp_path, action_labels=["brawling in a crowd"])
    assert memory.index(footage / "street/fight/fi141.mp4").indexed == 0
    assert memory.ask("How many fights were there?").value == 1


def test_a_parked_van_stays_parked_when_the_camera_pans(footage, tmp_path):
    frames = enumerate(clips.frames_of(footage / "campus/view1.avi", 0, 6))
    pan = [
        np.pad(rgb, ((0, 0), (0, 200), (0, 0)))[:384, 250 + 3 * at :][:, :512].copy()
        for at, rgb in frames
    ]
    memory = Memory(tmp_path / "memory", settle_s=0)
    memory.index(clips.write(tmp_path / "pan.mp4", pan))
    assert memory.ask("Is there a vehicle?").value is True
    assert not [each for each in memory.triples("is") if each.value == "moving"]
    assert memory.ask("Did any vehicle move?").status == "unsure"
    assert memory.ask("Did anyone walk?").value is True


def test_among_too_many_tracks_a_look_is_still_found_but_never_counted_or_denied(
    indexed, monkeypatch
):
    memory, _ = indexed("lobby")
    found = "When did the woman in black come in?", "When did the first woman come in?"
    whole = [memory.ask(question) for question in found]
    monkeypatch.setattr("reasoner.executor.action_query.MAX_TRACKS", 4)
    monkeypatch.setattr("reasoner.executor.action_query._MAX_CANDIDATES", 4)
    for question, answer in zip(found, whole, strict=True):
        assert (answer.status, memory.ask(question).value) == ("answered", answer.value)
    for question in ("How many women came in?", "Was there anyone in a yellow coat?"):
        assert memory.ask(question).status == "unsure"
