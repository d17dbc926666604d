import json
import shutil
from contextlib import nullcontext

import pytest

from longtake import LongtakeError, Memory
from memory_builder.captions import vlm_client
from memory_builder.captions.vlm_client import jpeg
from testkit.scripted_llm import Raw, Server, completion, failure
from testkit.synthetic import facts

SMALL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


@pytest.fixture
def staged(demo, tmp_path):
    """A copy of the demo's memory, and its footage."""
    shutil.copytree(demo[0], tmp_path / "memory", ignore=shutil.ignore_patterns("staged"))
    return tmp_path / "memory", demo[0] / "staged"


def test_captions_follow_in_a_version_of_their_own_within_the_count(staged, no_inference):
    path, footage = staged
    no_inference()
    memory = Memory(path, describe="auto", captioner=SMALL, sentences="none")
    assert facts(memory)["Caption"] == []
    version = memory.index(footage).version
    held = facts(memory)
    active_s = sum(each.to_s - each.from_s for each in held["MacroEvent"])
    assert 1 <= len(held["Caption"]) <= active_s / 15 + 1
    assert all(len(each.text.split()) > 3 and each.confidence <= 0.8 for each in held["Caption"])
    assert memory.status().reason == "describe"
    assert memory.index(footage).version == version


def test_a_real_server_writes_macro_events_that_say_a_model_asserts_them(staged, llm, monkeypatch):
    path, footage = staged
    # The server's time grows with the size of the picture.
    monkeypatch.setattr(vlm_client, "jpeg", lambda rgb, _: jpeg(rgb, 384))
    # Enough for two or three requests.
    limits = {"vision_frames": 1, "vision_max_tokens": 10_500}
    memory = Memory(path, describe="auto", vision=llm, sentences="none", **limits)
    memory.index(footage)
    calls = [json.loads(line) for line in (path / "calls.jsonl").read_text().splitlines()]
    assert any(call["pictures"] and call["outcome"] == "ok" for call in calls)
    assert "model" in {each.basis for each in facts(memory)["MacroEvent"]}


ACCOUNT = {
    "title": "A <b>bell</b> rings",
    "summary": "A ring makes a woman come to the door.",
    "entities": [
        {"name": "woman", "kind": "person", "track": 0},
        {"name": "bell", "kind": "object", "track": None},
    ],
    "actions": [
        {"text": "the bell rings", "start_s": 0, "end_s": 1, "subject": 1, "object": None},
        {"text": "she comes", "start_s": 1, "end_s": 2, "subject": 0, "object": None},
    ],
    "placements": [{"entity": 0, "relation": "near", "other": 1}],
    "links": [
        {"action": 0, "relation": "causes", "other": 1},
        {"action": 1, "relation": "causes", "other": 0},
    ],
}
CHAPTERS = {
    "chapters": [{"first_event": 0, "title": "Callers", "summary": "Some call."}],
    "summary": "A morning.",
    "themes": ["doors"],
}


@pytest.fixture
def scripted():
    """An endpoint that first plays `faults`: replies, or functions from a request to one."""
    faults, asked = [], []

    def reply(body):
        form = json.dumps(body.get("response_format") or body["tools"])
        step = next(key for key in ("starts_s", "actions", "chapters") if f'"{key}":' in form)
        asked.append(step)
        fault = faults.pop(0) if faults else None
        fault = fault(step, body) if callable(fault) else fault
        return (
            fault or {"starts_s": {"starts_s": []}, "actions": ACCOUNT, "chapters": CHAPTERS}[step]
        )

    with Server(reply) as server:
        yield {"vision": server.url, "describe": "auto", "sentences": "none"}, faults, asked


def test_describing_is_estimated_capped_retried_repaired_and_resumed(staged, scripted, caplog):
    (path, footage), (settings, faults, asked) = staged, scripted
    caplog.set_level("INFO", "longtake")
    report = Memory(path, **settings, vision_max_tokens=0).index(footage)
    assert (asked, "will take about" in caplog.text) == ([], True)
    assert "vision_max_tokens" in report.notes[-1]

    memory = Memory(path, **settings)
    faults += [429, {"nonsense": 1}, None, None, 400]
    with pytest.raises(LongtakeError, match="indexed and can be queried"):
        memory.index(footage)
    told = sum(each.basis == "model" for each in facts(memory)["MacroEvent"])
    assert told >= 1

    asked.clear()
    memory.index(footage)
    macros = facts(memory)["MacroEvent"]
    assert {each.basis for each in macros} == {"model"}
    assert asked.count("actions") == len(macros) - told
    root = memory.story()
    assert (root.summary, root.children[0].children[0].title) == ("A morning.", "Callers")
    graph = memory.subgraph(macros[0].id)
    names = {node.id: node.name for node in graph.nodes}
    causes = [
        (names[e.source], names[e.target], e.basis) for e in graph.edges if e.predicate == "causes"
    ]
    assert causes == [("the bell rings", "she comes", "model")]

    asked.clear()
    memory.clock("door", offset="-7m")
    assert (asked, {each.basis for each in facts(memory)["MacroEvent"]}) == ([], {"model"})


def first_account_gets(reply):
    """Return faults that give this reply to the first segment asked for, however often."""
    first = []

    def fault(step, body):
        if step == "actions":
            first.append(body["messages"])
            return reply if body["messages"] == first[0] else None

    return [fault] * 100


def bases(memory):
    return [each.basis for each in facts(memory)["MacroEvent"]]


CUT = completion('{"title": "A be', "length")


def test_a_content_filter_costs_one_stretch_which_is_not_sent_again(staged, scripted):
    (path, footage), (settings, faults, asked) = staged, scripted
    faults += first_account_gets(failure(400, "Not allowed.", code="content_policy_violation"))
    memory = Memory(path, **settings, vision_model="Qwen/Qwen3-VL-8B-Instruct")
    assert "1 request met the provider's content filter" in memory.index(footage).notes[-1]
    assert len(set(bases(memory))) == 2
    asked.clear()
    memory.index(footage)
    assert asked == []


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (CUT, nullcontext()),
        (failure(400, "For reasons of its own."), pytest.raises(LongtakeError, match="of its own")),
    ],
)
def test_a_cut_or_rejected_account_holds_up_no_other_and_is_asked_for_again(
    staged, scripted, reply, outcome
):
    (path, footage), (settings, faults, asked) = staged, scripted
    faults += first_account_gets(reply)
    memory = Memory(path, **settings)
    with outcome:
        assert "the next run asks again" in memory.index(footage).notes[-1]
    assert len(set(bases(memory))) == 2
    del faults[:], asked[:]
    memory.index(footage)
    assert (asked.count("actions"), set(bases(memory))) == (1, {"model"})


def test_a_model_that_thinks_first_is_cut_once_and_an_empty_reply_is_tried_again(staged, scripted):
    (path, footage), (settings, faults, _) = staged, scripted
    limits = []

    def thinking(_, body):
        limits.append(body["max_completion_tokens"])
        return completion("", "length") if limits[-1] < 3000 else None

    faults += [Raw(200, completion("").body | {"choices": []}), *[thinking] * 100]
    memory = Memory(path, **settings, vision_replies="tool")
    assert not any("vision" in note for note in memory.index(footage).notes)
    assert (limits[0], set(limits[1:]), set(bases(memory))) == (1200, {4800}, {"model"})
