import os
import shutil
import time

import pytest
from filelock import FileLock, Timeout

from memory_schema.stores import store_cache
from testkit import synthetic
from testkit.command import ask_json
from testkit.synthetic import Line, walk

QUESTION = "How many people came in?"


@pytest.fixture
def memory(tmp_path, monkeypatch):
    monkeypatch.setattr(store_cache, "LARGE_FACTS", 0)
    memory = synthetic.index(tmp_path / "memory", [walk(5), Line(8, 9, "a parcel")], [0])
    assert memory.ask(QUESTION).value == len(memory.search("parcel")) == 1
    yield memory
    store_cache._end_all()


def is_held(memory):
    try:
        with FileLock(memory.path / "stores.lock", timeout=0):
            return False
    except Timeout:
        return True


def test_another_process_gets_the_stores_that_a_reader_keeps_open(memory):
    assert is_held(memory)
    assert ask_json(memory.path, "ask", QUESTION, timeout=60)["value"] == 1


def test_a_reader_that_lingered_sees_the_next_version(memory):
    synthetic.index(memory.path, [walk(70, look=1), Line(75, 76, "a parcel")], [60])
    assert memory.ask(QUESTION).value == len(memory.search("parcel")) == 2
    assert memory.ask(QUESTION, as_of=1).value == 1


def test_the_stores_are_closed_when_the_time_is_up(memory):
    type(memory)(memory.path, linger_s=0).ask(QUESTION)
    for _ in range(3000):
        if not is_held(memory):
            break
        time.sleep(0.01)
    assert not is_held(memory)
    assert memory.ask(QUESTION).value == 1


def test_a_forked_child_does_not_inherit_them(memory):
    if not (child := os.fork()):
        os._exit(len(store_cache._leases))
    assert (os.waitpid(child, 0)[1], is_held(memory)) == (0, False)


def test_a_memory_made_anew_in_its_place_is_not_read_from_the_old_stores(memory):
    shutil.rmtree(memory.path)
    again = synthetic.index(memory.path, [walk(5), walk(30, look=1)], [0])
    assert (again.ask(QUESTION).value, again.search("parcel")) == (2, [])
