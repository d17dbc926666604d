"""A failure in a stage or a check costs its file or hour. Observations here are scripted."""

import errno
import tarfile

import pytest
from typer.testing import CliRunner

from longtake import LongtakeError, Memory
from longtake.cli import app
from memory_builder.captions.keyframe_captions import KeyframeCaptioner
from memory_builder.engine import expectations
from memory_builder.registry import PIPELINE
from testkit.recorder import Recorder, copy_of, files_holding, people
from testkit.synthetic import MIDNIGHT_S, Actor, facts, index, walk

HOUR_S = 3600
TEN = int(MIDNIGHT_S // HOUR_S) + 10
VISITS_S = [hour * HOUR_S + 10 for hour in (8, 10, 12)]
STAGES = {stage.name: stage for stage in PIPELINE.hourly}


def break_stage(patch, name, fails=lambda scope: scope.slot == TEN and scope.timeline, error=None):
    load = STAGES[name].load

    def broken(reader, scope, parameters):
        if fails(scope):
            raise error or ValueError("a secret word")
        return load(reader, scope, parameters)

    patch.setitem(vars(STAGES[name]), "load", broken)


def quarantined_s(memory):
    return {each.camera: each.totals_s.get("quarantined", 0) for each in memory.coverage()}


def dog_at(memory, hour):
    return memory.ask(f"Was there a dog on 2026-05-05 between {hour}:00 and {hour}:01?")


@pytest.fixture
def recorder(tmp_path, monkeypatch):
    recorder = Recorder(tmp_path / "in", [walk(s, look=at) for at, s in enumerate(VISITS_S)])
    recorder.install(monkeypatch.setattr, without_dagster=False)
    for start_s in VISITS_S:
        recorder.record(start_s - 10)
    return recorder


@pytest.fixture
def memory(tmp_path):
    return Memory(tmp_path / "memory", tz="UTC", settle_s=0, sentences="none")


@pytest.mark.parametrize("name", STAGES)
def test_a_failed_hour_leaves_its_neighbours_whole_whatever_reaches_into_it(
    tmp_path, monkeypatch, name
):
    parked = Actor(((9 * HOUR_S - 60, 0.5, 0.3), (11 * HOUR_S + 300, 0.5, 0.3)), "car")
    crossing = [walk(hour * HOUR_S - 5, look=hour) for hour in (9, 10, 11)]
    script = [parked, *crossing, walk(11 * HOUR_S + 100, look=1)]
    break_stage(monkeypatch, name)
    memory = index(tmp_path, script, range(9 * HOUR_S - 300, 11 * HOUR_S + 1, 300), file_s=300)
    seen_s = {round(each.from_s - MIDNIGHT_S) for each in facts(memory)["Sighting"]}
    assert {9 * HOUR_S - 60, 9 * HOUR_S - 5, 11 * HOUR_S + 100} <= seen_s
    assert dog_at(memory, 10).status == "not_covered"
    assert dog_at(memory, 11).value is False
    assert memory.verify().ok


def test_a_quarantined_hour_is_named_erasable_around_and_lifted(
    tmp_path, monkeypatch, recorder, memory
):
    with monkeypatch.context() as patch:
        break_stage(patch, "global_entities")
        (failed,) = memory.index(recorder.folder).failed
        assert failed.file.endswith("20260505_100000Z.mp4")
        assert "2026-05-05 10:00 of gate: building global_entities failed" in failed.reason
        with open(failed.reason.rpartition("see ")[2]) as log:
            assert 'raise error or ValueError("a secret word")' in log.read()
        assert quarantined_s(memory) == {"gate": 60}
        assert memory.ask("Was there a dog?").status == "not_covered"
        again = memory.index(recorder.folder)
        assert (again.version, again.failed) == (1, [failed])

        first, last = people(memory).values()
        memory.name(first.id, "Ada")
        with tarfile.open(memory.backup(tmp_path / "copy.tar").path) as backup:
            assert not [name for name in backup.getnames() if name.endswith(".log")]
        assert memory.erase(last.id, yes=True).erased
        assert files_holding(tmp_path / "memory", b"a secret word") == set()
        assert quarantined_s(memory) == {"gate": 60}
    with_gap = memory.status().version

    assert memory.index(recorder.folder).failed == []
    assert (list(people(memory)), quarantined_s(memory)) == (VISITS_S[:2], {"gate": 0})
    memory.rollback(with_gap)
    assert dog_at(memory, 10).status == "not_covered"
    assert memory.verify().ok


def test_a_quarantine_ends_the_command_with_status_3(monkeypatch, recorder, tmp_path):
    recorder.install(monkeypatch.setattr)
    break_stage(monkeypatch, "global_entities")
    monkeypatch.setenv("LONGTAKE_SETTLE_S", "0")
    monkeypatch.setenv("LONGTAKE_SENTENCES", "none")
    done = CliRunner().invoke(app, ["index", str(recorder.folder), "--memory", f"{tmp_path}/new"])
    assert (done.exit_code, "quarantined" in done.output) == (3, True)


def reject_the_second_file(patch, recorder, stage):
    table, column = {
        "recordings": ("Source", "from_s"),
        "sampled_frames": ("Tracklet", "length_s"),
        "view_triples": ("Coverage", "from_s"),
        "global_entities": ("Sighting", "from_s"),
        "episodic_layer": ("Event", "from_s"),
        "semantic_layer": ("Statistic", "from_s"),
    }[stage]
    recorder.script[1] = walk(VISITS_S[1], 20)
    bad = [20, *(MIDNIGHT_S + VISITS_S[1] + by_s for by_s in (-10, 0))]
    expectation = expectations.Expectation(
        "ExpectColumnValuesToNotBeInSet", column, {"value_set": bad}
    )
    patch.setitem(PIPELINE.suites[stage], table, [expectation])


@pytest.mark.parametrize("stage", PIPELINE.suites)
def test_what_fails_a_check_is_quarantined_and_the_rest_is_published(
    monkeypatch, recorder, memory, stage
):
    reject_the_second_file(monkeypatch, recorder, stage)
    (failed,) = memory.index(recorder.folder).failed
    assert ("100000Z" in failed.file, "a check failed" in failed.reason) == (True, True)
    assert set(VISITS_S[::2]) <= people(memory).keys()
    assert quarantined_s(memory) == {"gate": 60}
    assert [dog_at(memory, hour).value for hour in (8, 10)] == [False, None]


def test_a_file_that_fails_its_check_leaves_the_others_of_its_part(monkeypatch, recorder, memory):
    recorder.record(VISITS_S[1] + 50)
    recorder.script.append(walk(VISITS_S[1] + 70, look=5))
    with monkeypatch.context() as patch:
        reject_the_second_file(patch, recorder, "sampled_frames")
        assert memory.index(recorder.folder).indexed == 3
        assert VISITS_S[1] + 70 in people(memory)
    report = memory.index(recorder.folder)
    assert (report.indexed, report.failed, len(people(memory))) == (1, [], 4)
    assert memory.verify().ok


def test_two_hours_that_give_the_same_fact_cost_one(monkeypatch, recorder, memory):
    stage, first = vars(STAGES["view_triples"]), []
    build = stage["build"]

    def repeating(inputs, parameters):
        part = build(inputs, parameters)
        if not part.tracks:
            return part
        first[:] = first or part.recordings
        at_ten = part.recordings[0].from_s // HOUR_S == TEN
        return part.model_copy(update={"recordings": first}) if at_ten else part

    monkeypatch.setitem(stage, "build", repeating)
    (failed,) = memory.index(recorder.folder).failed
    assert "two outputs both hold" in failed.reason
    assert list(people(memory)) == VISITS_S[::2]


def test_a_failed_story_and_failed_captions_are_gaps_until_they_succeed(
    tmp_path, monkeypatch, recorder
):
    def describe(_, hour):
        if hour.scope.slot == TEN:
            raise RuntimeError("no words")
        return []

    memory = Memory(tmp_path / "memory", tz="UTC", settle_s=0, sentences="none", describe="auto")
    monkeypatch.setattr(KeyframeCaptioner, "describe", lambda *_: [])
    with monkeypatch.context() as patch:
        patch.setitem(vars(PIPELINE["story"]), "build", lambda *_: 1 / 0)
        assert len(memory.index(recorder.folder).failed) == 3
        assert list(people(memory)) == VISITS_S
    with monkeypatch.context() as patch:
        patch.setattr(KeyframeCaptioner, "describe", describe)
        recorder.record(VISITS_S[1] + 50)
        (failed,) = memory.index(recorder.folder).failed
        assert "captioning failed (RuntimeError: no words)" in failed.reason
        assert dog_at(memory, 10).status == "not_covered"
    wordless = copy_of(tmp_path / "memory", tmp_path / "copy", sentences="none", describe="none")
    for each in (memory, wordless):
        assert (each.index(recorder.folder).failed, quarantined_s(each)) == ([], {"gate": 0})


@pytest.mark.parametrize(
    ("how", "raised", "cause"),
    [
        ({"error": OSError(errno.ENOSPC, "No space left")}, OSError, "No space"),
        ({"error": KeyboardInterrupt()}, KeyboardInterrupt, None),
        ({"fails": lambda _: True}, LongtakeError, "even with no footage"),
    ],
)
def test_a_fault_that_is_not_the_hours_fails_the_run(tmp_path, monkeypatch, how, raised, cause):
    break_stage(monkeypatch, "episodic_layer", **how)
    with pytest.raises(raised, match=cause):
        index(tmp_path, [walk(VISITS_S[1])], [10 * HOUR_S])
    monkeypatch.undo()
    memory = index(tmp_path, [], [])
    assert (list(people(memory)), quarantined_s(memory)) == ([VISITS_S[1]], {"gate": 0})
