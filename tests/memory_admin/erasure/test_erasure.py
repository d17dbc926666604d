"""Erasure: gone from every version and every byte, and nothing brings it back."""

from contextlib import closing

import pytest

from longtake import Memory, UsageError
from memory_builder.model_descriptions import (
    DESCRIPTIONS,
    ModelCaption,
    RecordingDescriptions,
    VlmAction,
    VlmElement,
    VlmSegment,
)
from memory_schema.ledger import Ledger
from memory_schema.ledger.parts import Scope
from memory_schema.record.observations import SampledFrames
from testkit.recorder import SETTINGS, copy_of, facts_at, files_holding, people, picture
from testkit.scenarios.gate import TEN_S
from testkit.synthetic import MIDNIGHT_S

HOUR = int(MIDNIGHT_S + TEN_S) // 3600


def spoken(memory, version=None):
    return [event.description for event in memory.events("speech", as_of=version)]


def test_a_preview_names_who_goes_and_changes_nothing(memory):
    known, before = people(memory), facts_at(memory)
    preview = memory.erase("zebulon")
    assert [each.name for each in preview.entities] == ["Zebulon"]
    assert [each.id for each in preview.bystanders] == [known[TEN_S + 9].id]
    assert (preview.erased, preview.mentions, facts_at(memory)) == (False, 1, before)


def test_nothing_brings_an_erased_person_back(memory, recorder, tmp_path):
    traces = b"Zebulon", b"zebulon", b"swordfish", picture(TEN_S + 10)
    memory.ask("When did zebulon come in?")
    kept = memory.ask("Was there a horse at 10:01:30?")
    memory.tag("zebulon-case")
    memory.backup(tmp_path / "copy.tar")
    head = memory.verify().head
    assert all(files_holding(memory.path, trace) for trace in traces)

    receipt = memory.erase("Zebulon", yes=True)
    assert any("copy.tar" in line for line in receipt.remains)
    assert not files_holding(memory.path, *traces)
    assert memory.trace(kept.id).label == "Answer"
    memory.rollback(2)
    assert "Erased" not in facts_at(memory)["root"].summary
    memory.rebuild()
    Memory(memory.path, **SETTINGS, base_fps=2).index(recorder.folder)
    assert len(recorder.observed) == 2
    for entry in memory.log():
        assert {TEN_S + 9, TEN_S + 40} <= people(memory, entry.version).keys() - {TEN_S + 5}
        assert TEN_S + 5 not in people(memory, entry.version)
        assert spoken(memory, entry.version) == ["Lovely weather."]
    assert not files_holding(memory.path, *traces)
    assert memory.verify(head=head, sources=True).problems == []


def test_captions_and_a_models_segments_go_with_the_person(memory):
    def describe(workspace):
        def segment(start_s, end_s, text):
            said = {
                "elements": [VlmElement(name=text, kind="object")],
                "relations": [],
                "model": "scripted",
            }
            acts = [VlmAction(start_s=start_s, end_s=end_s, text=text)]
            return VlmSegment(
                start_s=start_s, end_s=end_s, title=text, summary=text, actions=acts, **said
            )

        words = RecordingDescriptions(
            recording=people(memory)[TEN_S + 5].sightings[0].recording,
            captions=[
                ModelCaption(at_s=at_s, text=text, model="scripted", confidence=0.5)
                for at_s, text in ((10, "a tattooed man"), (45, "a grey path"))
            ],
            segments=[segment(5, 19, "limping"), segment(40, 50, "strolling")],
        )
        workspace.put(DESCRIPTIONS, words, Scope(words.recording, 0))
        workspace.ledger.parts.mark_stale("episodic_layer", [Scope("wall", HOUR)])

    memory._correct("describe", describe)
    assert all(word in str(facts_at(memory)) for word in ("tattooed", "limping"))
    memory.erase("Zebulon", yes=True)
    assert not files_holding(memory.path, b"attooed", b"imping")
    for version in (4, None):
        told = str(facts_at(memory, version))
        assert ("a grey path" in told, "strolling" in told) == (True, True)
    assert memory.verify().ok


def test_an_erased_stretch_is_not_covered_and_stays_out_of_another_copy(memory, recorder, tmp_path):
    memory.erase(camera="gate", start="2026-05-05 10:00:25", end="2026-05-05 10:01:10", yes=True)
    for version in (1, None):
        assert TEN_S + 40 not in people(memory, version)
        assert "Lovely weather." not in spoken(memory, version)
        assert memory.ask("Was anyone there at 10:00:45?", as_of=version).status == "not_covered"
    assert people(memory).keys() == {TEN_S + 5, TEN_S + 9, TEN_S + 80}

    memory.rollback(1)
    recorder.folder = tmp_path / "copies"
    (path := recorder.record(TEN_S + 60)).write_bytes(path.read_bytes() + bytes(8))
    assert memory.index(path).indexed == 1
    assert not files_holding(memory.path, b"Lovely", picture(TEN_S + 45), picture(TEN_S + 65))


def test_a_person_whom_only_an_old_version_holds_can_be_erased(memory):
    id = people(memory)[TEN_S + 80].id
    memory.rollback(2)
    memory.erase(id, as_of=3, yes=True)
    assert TEN_S + 80 not in people(memory, 3)


def test_a_hold_or_a_half_given_stretch_stops_an_erasure(memory):
    hold = memory.hold(camera="gate", start="2026-05-05 10:00:00", end="2026-05-05 10:00:30")
    with pytest.raises(UsageError, match=hold.id):
        memory.erase("Zebulon", yes=True)
    with pytest.raises(UsageError, match="--from"):
        memory.erase(camera="gate", yes=True)
    assert memory.log(1)[0].version == 3


def test_an_answer_begun_before_an_erasure_is_not_stored_after_it(memory):
    with memory._reader.open() as reasoner:
        memory.erase("Zebulon", yes=True)
        reasoner.ask("Where is Zebulon?")
    assert not files_holding(memory.path, b"Zebulon")


def test_real_vectors_thumbnails_and_dagster_runs_are_erased(demo, tmp_path, no_inference):
    no_inference()
    memory = copy_of(demo[0], tmp_path / "memory")
    woman = max(memory.entities("person"), key=lambda each: "orange" in each.description)
    memory.name(woman.id, "Eileen Collins")
    memory.ask_all(["When did Eileen Collins come in?"])
    secrets = []
    with closing(Ledger(memory.path / "ledger.sqlite")) as ledger:
        for span in woman.sightings:
            digest = ledger.recordings.get(span.recording).observed
            (seen,) = memory._folder.record.get("sampled_frames", digest, SampledFrames).observed
            own = [t for t in seen.tracklets if span.start_s <= t.times_s[0] < span.end_s]
            secrets += [t.vector_f16 for t in own if t.label == "person" and t.vector_f16]
            secrets += [seen.end_state.background.thumbnail]
    assert all(files_holding(memory.path, secret) for secret in secrets)
    assert any(name.startswith("dagster") for name in files_holding(memory.path, b"Eileen"))
    before = {each.id for each in memory.entities()}

    gone = {each.id for each in memory.erase("Eileen Collins", yes=True).entities}
    assert not files_holding(memory.path, b"Eileen", *secrets)
    for version in (1, None):
        left = memory.entities(as_of=version)
        assert {each.id for each in left} == before - gone
        assert sorted(each.label for each in left) == ["cat", "person"]
    assert memory.verify().ok
