import pytest

from benchmarks.mot import score_campus
from longtake import Memory
from tests import clips
from tests.command import ask_json
from tests.synthetic import facts

QUESTION = "How many times did someone come in?"
# Model-labelled from the frames.
VISITS_S = [(6.1, 19.7), (22.8, 45.0), (50.3, 69.8), (74.5, 86.9), (92.1, 119.8), (123.6, 136.0)]


def test_lobby_has_six_visits_on_either_graph(indexed, neo4j):
    memory, _ = indexed("lobby")
    answer = ask_json(memory.path, "ask", QUESTION)
    assert answer["value"] == 6
    spans = [(span["start_s"], span["end_s"]) for span in answer["evidence"]]
    assert spans == [pytest.approx(visit, abs=1.5) for visit in VISITS_S]
    env = {"LONGTAKE_GRAPH_PASSWORD": neo4j["graph_password"]}
    assert ask_json(memory.path, "ask", QUESTION, "--graph", neo4j["graph"], env=env) == answer


def test_descriptions_find_the_right_visitor_or_nobody(indexed):
    memory, _ = indexed("lobby")
    assert memory.search("a blonde woman in black")[0].start_s == pytest.approx(50.3, abs=1.5)
    assert memory.search("a man in an orange vest") == []
    assert memory.ask("When did the man in the orange vest arrive?").status == "not_found"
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
    assert scores["MOTA"] >= 0.75


def test_every_format_indexes(indexed, footage):
    _, report = indexed("formats")
    assert (report.indexed, report.failed) == (len(list((footage / "formats").iterdir())), [])
