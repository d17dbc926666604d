"""How a memory follows its archive. Most of these run the real models on the staged footage."""

import shutil
from datetime import datetime

import numpy as np
import pytest

from longtake import Memory
from memory_builder.engine import expectations
from memory_builder.registry import PIPELINE
from testkit import clips
from testkit.recorder import SETTINGS, Recorder
from testkit.synthetic import walk

QUESTION = "How many times did someone come in?"
DOOR, YARD = (f"{camera}.20260504_090000Z.mp4" for camera in ("door", "yard"))


@pytest.fixture
def archive(demo, tmp_path):
    return shutil.copytree(demo[0] / "staged", tmp_path / "archive")


@pytest.fixture
def memory(demo, archive, tmp_path, no_inference):
    """A copy of the demo's memory, whose footage has moved to `archive`."""
    path = shutil.copytree(demo[0], tmp_path / "memory", ignore=shutil.ignore_patterns("staged"))
    copy = Memory(path, settle_s=0)
    from memory_schema.ledger import Ledger

    for name in (DOOR, YARD):
        Ledger(path / "ledger.sqlite").files.forget(str(demo[0] / "staged" / name))
    copy.index(archive)
    return copy


def cited(memory):
    return [(s.file.rpartition("/")[2], s.source) for s in memory.ask(QUESTION).evidence]


def test_only_new_files_are_processed_and_old_versions_keep_their_answers(tmp_path, monkeypatch):
    recorder = Recorder(tmp_path / "archive", [walk(10), walk(70, look=1)])
    recorder.install(monkeypatch.setattr, without_dagster=False)
    memory = Memory(tmp_path / "memory", **SETTINGS)
    first = memory.index(recorder.record(0))
    recorder.record(60)
    second, third = (memory.index(recorder.folder) for _ in range(2))
    counts = [(r.version, r.indexed, r.unchanged) for r in (first, second, third)]
    assert (counts, len(recorder.observed)) == ([(1, 1, 0), (2, 1, 1), (2, 0, 2)], 2)
    assert [memory.ask(QUESTION, as_of=v).value for v in (1, 2, "2099-01-01")] == [1, 2, 2]


def test_moved_and_duplicated_files_cost_nothing_and_citations_follow(
    memory, archive, no_inference
):
    no_inference()
    (archive / DOOR).rename(archive / "renamed.mp4")
    shutil.copy(archive / YARD, archive / "z copy.mp4")
    report = memory.index(archive)
    assert (report.version, report.indexed, report.unchanged) == (1, 0, 3)
    assert [name for name, _ in cited(memory)] == ["renamed.mp4", YARD, "renamed.mp4"]


def test_facts_outlive_a_source_that_is_overwritten_deleted_or_unmounted(memory, archive):
    clips.write(archive / YARD, clips.room(3))
    assert memory.index(archive).indexed == 1
    (archive / DOOR).unlink()
    assert cited(memory) == [(DOOR, "gone"), (YARD, "expired"), (DOOR, "gone")]
    assert "overwritten" in memory.ask(QUESTION).text
    shutil.rmtree(archive)
    assert {state for _, state in cited(memory)} == {"offline"}


def test_a_file_that_has_grown_replaces_its_earlier_part(demo, tmp_path):
    whole = clips.write(
        tmp_path / "whole.ts", clips.frames_of(demo[0] / "staged" / DOOR)
    ).read_bytes()
    memory, path = Memory(tmp_path / "memory", settle_s=0), tmp_path / "live.ts"
    for size, visits in ((len(whole) // 2 // 188 * 188, 1), (len(whole), 2)):
        path.write_bytes(whole[:size])
        memory.index(path)
        assert memory.ask(QUESTION).value == visits
    assert [camera.name for camera in memory.status().cameras] == ["live"]
    assert memory.ask(QUESTION, as_of=1).evidence[0].source == "expired"


def test_a_clock_is_corrected_without_inference(memory, no_inference):
    def arrivals(**options):
        return [span.time[11:19] for span in memory.ask(QUESTION, **options).evidence]

    no_inference()
    before = arrivals()
    assert memory.clock("DOOR", offset="-7m", since="2026-05-05").version == 2
    assert arrivals() == before
    assert memory.clock("door", offset="-7m").version == 3
    assert memory.clock("door", offset=-420).version == 3
    assert arrivals() == ["08:53:02", "08:53:15", "09:00:11"]
    assert arrivals(as_of=1) == before


def test_a_wrong_zone_is_corrected_by_indexing_again(tmp_path, no_inference):
    path = clips.write(tmp_path / "gate.20260504_120000.mp4", clips.room(2))
    memory = Memory(tmp_path / "memory", settle_s=0)
    memory.index(path, tz="UTC")
    no_inference()
    memory.index(path, tz="Asia/Tokyo")
    memory.index(path)
    assert memory.status().cameras[0].start == "2026-05-04T12:00:00+09:00"


def test_settings_and_subtitles_apply_without_inference(memory, archive, no_inference):
    no_inference()
    (memory.path / "longtake.toml").write_text(
        '[cameras.door]\nname = "front"\naliases = ["way in"]'
    )
    sidecar = archive / DOOR.replace(".mp4", ".en.srt")
    sidecar.write_text("1\n00:00:04,000 --> 00:00:06,000\nLeave the parcel here.\n")
    memory.index(archive)
    assert memory.ask("How many people came in at the way in?").value == 2
    (speech,) = memory.events("speech")
    assert (speech.camera, speech.start_s, speech.description) == (
        "front",
        4,
        "Leave the parcel here.",
    )
    assert memory.search("the parcel")[0].kind == "speech"


def test_a_correction_whose_facts_fail_a_check_publishes_a_gap_in_their_place(memory, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(
            PIPELINE.suites["global_entities"],
            "Sighting",
            [expectations.between("confidence", 2)],
        )
        assert "Sighting.confidence" in memory.clock("door", offset=60).failed[0].reason
    assert (memory.entities(), memory.ask(QUESTION).status) == ([], "not_covered")
    assert memory.clock("door", offset=30).failed == []
    assert memory.ask(QUESTION).status == "answered"


def test_a_missing_value_fails_its_expectation():
    row = {"id": "a", "count": 1, "total_s": float("nan")}
    assert (
        "total_s"
        in expectations.check_rows(
            PIPELINE.suites["semantic_layer"], [("Statistic", row)]
        ).failures[0]
    )


def test_views_are_aligned_by_their_sound_and_a_weak_estimate_is_not_applied(tmp_path):
    sound, hiss = clips.clatter(30, 1), np.random.default_rng(2).normal(0, 0.02, 20 * 16000)
    tracks = {"a": sound[:320000], "b": 0.3 * sound[68000:388000] + hiss, "c": clips.clatter(20, 3)}
    for name, track in tracks.items():
        clips.write(tmp_path / f"views/{name}.mp4", clips.room(20, ord(name)), sound=track)
    memory = Memory(tmp_path / "memory", settle_s=0)
    same, other = memory.index(tmp_path / "views", synced=True).offsets
    assert (same.camera, same.basis, same.applied) == ("b", "sound", True)
    assert same.offset_s == pytest.approx(4.25, abs=0.03)
    assert (other.camera, other.applied) == ("c", False)
    assert [camera.offset_s for camera in memory.status().cameras] == [0, same.offset_s, 0]
    assert memory.index(tmp_path / "views", synced=True).version == 1


def test_a_recorders_clock_is_questioned_but_moved_only_when_synced(tmp_path):
    sound = clips.clatter(30, 1)
    for name, track in (("east", sound[:320000]), ("west", sound[32000:352000])):
        path = tmp_path / f"a/{name}.20260504_120000Z.mp4"
        clips.write(path, clips.room(20, ord(name[0])), sound=track)
    memory = Memory(tmp_path / "memory", settle_s=0)
    for synced, second in ((False, 0), (True, 2)):
        (offset,) = memory.index(tmp_path / "a", synced=synced).offsets
        assert (round(offset.offset_s), offset.applied) == (2, synced)
        assert datetime.fromisoformat(memory.status().cameras[1].start).second == second


def test_a_pattern_or_a_camera_given_later_corrects_indexed_files(tmp_path, no_inference):
    path = clips.write(tmp_path / "gate 04-05-2026 19.42.mp4", clips.room(2))
    memory = Memory(tmp_path / "memory", settle_s=0, tz="UTC")
    assert "pattern" in memory.index(path).notes[0]
    no_inference()
    pattern = r"(?P<day>..)-(?P<month>..)-(?P<year>....) (?P<hour>..)\.(?P<minute>..)"
    Memory(memory.path, settle_s=0, pattern=pattern).index(path)
    (camera,) = memory.status().cameras
    assert (camera.name, camera.start) == ("gate", "2026-05-04T19:42:00+00:00")
    assert [memory.index(path, camera="side").version for _ in range(2)] == [3, 3]
    assert memory.index(path).version == 3
    assert [camera.name for camera in memory.status().cameras] == ["side"]


def test_a_dead_picture_across_two_files_is_one_gap_and_gives_no_answer(tmp_path):
    live = list(clips.room(9))
    for second, pictures in ((0, [*live, *[live[0] * 0] * 10]), (10, [*[live[0] * 0] * 15, *live])):
        clips.write(tmp_path / f"a/gate.20260504_1200{second:02}Z.mp4", pictures)
    memory = Memory(tmp_path / "memory", settle_s=0, tz="UTC")
    memory.index(tmp_path / "a")
    stretches = [(s.state, round(s.end_s)) for s in memory.coverage()[0].stretches]
    assert stretches == [("indexed", 9), ("black", 12), ("indexed", 20)]
    assert memory.ask("Was anyone there at 12:00:10?").status == "not_covered"
    assert memory.ask("Was anyone there at 12:00:15?").value is False
