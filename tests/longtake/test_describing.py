import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from longtake import LongtakeError, Memory
from tests.synthetic import facts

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


def test_a_real_server_writes_macro_events_that_say_a_model_asserts_them(staged, llm):
    path, footage = staged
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
    """An endpoint that first plays `faults`: an HTTP status, or a reply that does not fit."""
    faults, asked = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            form = body["response_format"]["json_schema"]["schema"]["properties"]
            asked.append(
                step := next(key for key in ("starts_s", "actions", "chapters") if key in form)
            )
            fault = faults.pop(0) if faults else None
            reply = (
                fault
                or {"starts_s": {"starts_s": []}, "actions": ACCOUNT, "chapters": CHAPTERS}[step]
            )
            message = {"role": "assistant", "content": json.dumps(reply)}
            choices = [{"index": 0, "finish_reason": "stop", "message": message}]
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            whole = {
                "id": "1",
                "object": "chat.completion",
                "created": 1,
                "model": "m",
                "choices": choices,
            }
            self.wfile.write(json.dumps(whole).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield (
            {
                "vision": f"http://127.0.0.1:{server.server_port}/v1",
                "describe": "auto",
                "sentences": "none",
            },
            faults,
            asked,
        )
        server.shutdown()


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
