import json
import shutil
import subprocess
import sys

import cv2
import pytest
from skimage import data

from infra.neo4j.launch import free_port
from longtake.demo_data import PASSAGES, START
from testkit import clips
from testkit.command import ask_json, run

SPAN = {"camera", "file", "start_s", "end_s", "time"}


def test_the_demo_answers_match_its_staged_truth(demo):
    count, cat, when = demo[1]
    people = sorted((p for p in PASSAGES if p.label == "person"), key=lambda p: p.start_s)
    assert count["value"] == len(people)
    for span, passage in zip(count["evidence"], people, strict=True):
        assert span["camera"] == passage.camera
        assert [span["start_s"], span["end_s"]] == pytest.approx(passage[3:], abs=1)
    assert (cat["value"], cat["evidence"][0]["camera"]) == (True, "yard")
    assert when["evidence"][0]["time"].startswith(f"{START:%Y-%m-%dT%H:%M}:02")


def test_each_command_prints_the_promised_json(demo):
    memory = demo[0]
    answer = ask_json(memory, "ask", "Was there a horse?")
    assert answer.keys() >= {"id", "version", "status", "text", "value", "confidence", "steps"}
    assert (answer["value"], answer["evidence"][0].keys() >= SPAN) == (False, True)
    (cat,) = ask_json(memory, "entities", "--label", "Cats")
    assert cat.keys() >= {"id", "label", "description"}
    (event,) = (
        e for e in ask_json(memory, "events", "--kind", "enter") if cat["id"] in e["entities"]
    )
    assert event.keys() >= SPAN | {"id", "kind", "description"}
    assert ask_json(memory, "status")["version"] == 1
    assert ask_json(memory, "search", "an astronaut")[0].keys() >= SPAN | {"score"}
    assert ask_json(memory, "search", "a red double-decker bus") == []


def test_a_photograph_finds_its_subject_and_the_citation_shows_it(demo, tmp_path):
    cv2.imwrite(tmp_path / "cat.png", data.chelsea()[..., ::-1])
    best = ask_json(demo[0], "search", "--image", tmp_path / "cat.png")[0]
    assert (best["camera"], 2 <= best["start_s"] <= 8) == ("yard", True)
    ask_json(demo[0], "frame", best["file"], best["start_s"], "--out", tmp_path / "seen.png")
    assert cv2.imread(tmp_path / "seen.png").shape == (360, 640, 3)


def test_a_file_of_questions_runs_as_a_job(demo, tmp_path):
    (tmp_path / "q.txt").write_text("\ufeffWas there a cat?\r\n\r\nWas there a horse?\r\n")
    assert [a["value"] for a in ask_json(demo[0], "ask", "--file", tmp_path / "q.txt")] == [
        True,
        False,
    ]


def test_asking_imports_nothing_heavy(demo):
    script = (
        "import sys, longtake.cli; longtake.Memory(sys.argv[1]).ask('Is there a man in red?');"
        "print({'dagster', 'ray', 'great_expectations', 'torch', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, demo[0]], text=True) == "set()\n"


def assert_one_line(done, status, *words):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done.stderr
    assert all(word in done.stderr for word in words), done.stderr


def test_mistakes_get_one_line_with_cause_and_cure(demo, tmp_path):
    staged, memory = demo[0] / "staged", tmp_path / "memory"
    (tmp_path / "empty").mkdir()
    dead = f"127.0.0.1:{free_port()}"
    assert_one_line(run(memory, "ask", "Was anyone there?"), 1, "no memory", "longtake index")
    assert_one_line(run(memory, "index", tmp_path / "typo"), 1, "typo does not exist")
    assert_one_line(run(memory, "index", staged, "--tz", "Mars/Olympus"), 2, "no time zone")
    assert not memory.exists()
    assert_one_line(run(memory, "index", tmp_path / "empty"), 1, "no video")
    assert_one_line(
        run(memory, "index", staged, "--graph", f"bolt://{dead}"), 1, "Neo4j", "start it"
    )
    assert_one_line(run(memory, "index", staged, "--vectors", f"http://{dead}"), 1, "Qdrant")
    assert_one_line(run(memory, "index", staged, "--ray-address", dead), 1, "No Ray cluster")
    offline = {"HF_HUB_OFFLINE": "1"}
    done = run(memory, "index", staged, "--detector", "no/such-model", env=offline)
    assert_one_line(done, 1, "Cannot get the detector model", "LONGTAKE_DETECTOR")
    assert_one_line(run(demo[0], "status", "--as-of", "9"), 2, "no version 9")
    assert_one_line(run(demo[0], "status", "--as-of", "03/04/2026"), 2, "two ways")
    assert_one_line(run(demo[0], "ask", "x" * 5000), 2, "limit")
    assert_one_line(run(demo[0], "clock", "attic", "--offset", "-7m"), 2, "door, yard")


def test_a_newer_format_is_refused(demo, tmp_path):
    shutil.copytree(demo[0], memory := tmp_path / "memory")
    manifest = memory / "longtake-memory.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    assert_one_line(run(memory, "status"), 1, "format 99", "upgrade")
    assert_one_line(run(memory, "index", memory / "staged"), 1, "format 99", "upgrade")


def test_bad_files_are_named_and_the_good_ones_indexed(tmp_path):
    archive = tmp_path / "archive"
    _, cut, headless, growing = (
        clips.write(archive / f"gate.20260504_1000{second}0Z.{suffix}", clips.room(10, second))
        for second, suffix in enumerate(("mp4", "mkv", "mp4", "ts"))
    )
    for path in (cut, headless):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (empty := archive / "empty.mp4").touch()
    with growing.open("ab"):
        report = ask_json(tmp_path / "memory", "index", archive, status=3)
    reasons = {problem["file"]: problem["reason"] for problem in report["failed"]}
    assert reasons.keys() == {str(cut), str(headless), str(empty)}
    assert "empty" in reasons[str(empty)]
    assert all("truncated" in reasons[str(path)] for path in (cut, headless))
    assert (report["indexed"], report["waiting"][0]["file"]) == (2, str(growing))
    stretches = ask_json(tmp_path / "memory", "coverage")[0]["stretches"]
    assert [s["state"] for s in stretches] == ["indexed", "damaged", "waiting"]

    report = ask_json(tmp_path / "memory", "index", archive, status=3)
    assert (report["indexed"], report["unchanged"], report["waiting"]) == (1, 2, [])
