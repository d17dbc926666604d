"""A memory of each released format opens whole, in every version, and can be added to."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

import pyarrow.parquet as pq
import pytest
from pydantic import BaseModel

from longtake import LongtakeError, Memory
from memory_builder.registry import PIPELINE
from memory_schema.facts import Keyframe
from memory_schema.folder import FORMAT_VERSION, MANIFEST, MemoryFolder
from memory_schema.ledger import Ledger
from testkit.format_samples import RELEASED_FORMATS, FormatSample
from testkit.recorder import SETTINGS, Recorder, facts_at, files_holding, people
from testkit.scenarios.gate import SCRIPT, TEN_S

ERASED_WORDS = (b"Quillon", b"quillon")


@pytest.fixture(scope="module", params=RELEASED_FORMATS)
def opened(request, tmp_path_factory):
    """A sample that is only read."""
    return FormatSample(request.param, tmp_path_factory.mktemp("sample"))


@pytest.fixture(params=RELEASED_FORMATS)
def sample(request, tmp_path):
    return FormatSample(request.param, tmp_path)


def assert_reads_as_released(memory, expected):
    """Fields that are newer than the sample are left out of the comparison."""
    for version, released in enumerate(expected["versions"], 1):
        rows = map(json.loads, memory.export("jsonl", as_of=version))
        for old, new in zip(released, rows, strict=True):
            assert {name: new[name] for name in old} == old, f"version {version}"
    assert memory.verify(head=expected["seal"]).problems == []


def assert_answers_trace(memory, expected):
    for answer in expected["answers"]:
        trace = memory.trace(answer["id"])
        assert (trace.version, trace.text) == (
            answer["version"],
            f"{answer['question']} {answer['text']}",
        )
        assert answer["evidence"][0]["fact"] in {fact.id for fact in trace.facts}
        assert answer["evidence"][0]["recording"] in {s.sha256 for s in trace.sources if s.frames}


def assert_stays_erased(memory, expected):
    for id in expected["erased"]:
        with pytest.raises(LongtakeError):
            memory.trace(id)
    # The journal keeps an erased entity's id, a hash, as the key of a blank row.
    ids = [id.encode() for id in expected["erased"] if not id.startswith("entity-")]
    assert files_holding(memory.path, *ERASED_WORDS, *ids) == set()
    assert files_holding(memory.path, b"Zebulon")


def sightings_by_name(memory):
    return {
        each.name: [seen.camera for seen in each.sightings]
        for each in memory.entities("person")
        if each.sightings[0].camera != "gate"
    }


def test_every_earlier_format_has_a_sample():
    assert set(range(1, FORMAT_VERSION)) <= set(RELEASED_FORMATS)


def test_every_version_has_the_facts_that_its_release_read(opened):
    assert opened.memory.status().version == len(opened.expected["versions"])
    assert_reads_as_released(opened.memory, opened.expected)


def test_every_part_of_the_record_is_read(opened):
    folder = MemoryFolder(opened.memory.path)
    with closing(folder.open_ledger()) as ledger:
        rows = ledger.parts.all()
    parts = [folder.record.get(row.stage, row.digest, PIPELINE.schemas[row.stage]) for row in rows]
    for row, part in zip(rows, parts, strict=True):
        [stored] = pq.read_table(folder.record.path(row.stage, row.digest)).to_pylist()
        assert_is_read(stored, part, row.stage)
    held = {fact.id for part in parts for fact in part.facts()}
    versions = opened.expected["versions"]
    assert {row["id"] for rows in versions for row in rows if "node" in row} <= held


def assert_is_read(stored, value, where):
    """A column that no field reads would be dropped in silence."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        names = {field.validation_alias: name for name, field in fields.items()}
        for column, each in stored.items():
            name = names.get(column, column)
            assert name in fields, f"{where}.{column}"
            assert_is_read(each, getattr(value, name), f"{where}.{column}")
    elif isinstance(value, list | tuple):
        for each, own in zip(stored, value, strict=True):
            assert_is_read(each, own, where)


def test_stored_answers_are_traced_to_frames(opened):
    assert_answers_trace(opened.memory, opened.expected)


def test_corrections_tags_and_holds_are_kept_and_questions_answered(opened):
    memory = opened.memory
    assert sightings_by_name(memory) == {"Zebulon": ["door", "yard"]}
    assert [hold.note for hold in memory.holds()] == ["kept for the insurer"]
    assert memory.status(as_of="reviewed").version == 8
    for old in opened.expected["answers"]:
        new = memory.ask(old["question"], as_of=old["version"])
        assert (new.status, new.value) == (old["status"], old["value"])
        assert new.evidence[0].time == old["evidence"][0]["time"]
    assert memory.search("weather")[0].description == "Lovely weather."
    assert_stays_erased(memory, opened.expected)
    assert memory.status().format == opened.format


def test_its_ledger_migrates_to_the_tables_of_a_new_one(opened, tmp_path):
    def tables(path):
        Ledger(path).close()
        with closing(sqlite3.connect(path)) as db:
            return sorted(db.execute("SELECT name, sql FROM sqlite_master WHERE sql NOTNULL"))

    assert tables(opened.memory.path / "ledger.sqlite") == tables(tmp_path / "new.sqlite")


def test_its_backup_is_restored(opened, tmp_path):
    memory = Memory(tmp_path / "restored", **SETTINGS)
    memory.restore(opened.backup)
    assert memory.verify(head=opened.expected["seal"]).problems == []


def test_indexing_more_raises_the_format_and_keeps_its_history(sample, tmp_path, monkeypatch):
    memory, recorder = sample.memory, Recorder(tmp_path / "archive", SCRIPT)
    recorder.install(monkeypatch.setattr)
    memory.index(recorder.record(TEN_S))
    assert memory.status().format == FORMAT_VERSION
    assert {TEN_S + 5, TEN_S + 9, TEN_S + 40} <= people(memory).keys()
    assert sightings_by_name(memory) == {"Zebulon": ["door", "yard"]}
    assert_reads_as_released(memory, sample.expected)
    assert_answers_trace(memory, sample.expected)
    assert_stays_erased(memory, sample.expected)


def test_a_second_erasure_rewrites_its_old_files(sample):
    memory = sample.memory
    memory.release(memory.holds()[0].id)
    memory.erase("Zebulon", yes=True)
    assert sightings_by_name(memory) == {}
    assert [each.label for each in memory.entities(as_of="reviewed")] == ["cat"]
    assert files_holding(memory.path, b"Zebulon", *ERASED_WORDS) == set()
    assert memory.verify(head=sample.expected["seal"]).problems == []


def test_forgetting_rewrites_its_old_files_and_spares_what_is_held(sample):
    def keyframes():
        return Counter(f.camera for f in facts_at(sample.memory).values() if type(f) is Keyframe)

    before = keyframes()
    sample.memory.forget("0d")
    assert list(before - keyframes()) == ["door"]
    assert sample.memory.verify(head=sample.expected["seal"]).problems == []


def test_a_newer_format_is_refused(memory):
    manifest = json.loads((memory.path / MANIFEST).read_text())
    (memory.path / MANIFEST).write_text(json.dumps(manifest | {"format": FORMAT_VERSION + 1}))
    with pytest.raises(LongtakeError, match="upgrade"):
        memory.log()
