"""Fault injection: kill writers, fill the disk and restart Neo4j.

Each trial starts from a copy of an undisturbed memory and takes the next step of its life in a
child process. Then every version must read as the undisturbed memory's did, and running the step
again must redo no inference and end with the same facts. The observations are scripted.
"""

import importlib
import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from infra.neo4j.launch import free_port, neo4j_server
from longtake import LongtakeError, Memory, UsageError
from memory_schema.ledger import Ledger
from testkit.recorder import SETTINGS, Recorder, facts_at, people
from testkit.synthetic import Line, walk

FORK = multiprocessing.get_context("fork")
FILES = [
    (hour * 3600 + minute * 60 - early_s, camera)
    for hour in (9, 10)
    for minute in (30, 58, 59)
    for camera, early_s in (("gate", 0), ("yard", 600))
]
# What is killed: the step of the memory's life, and the progress report from which time counts.
TARGETS = {"indexing": (2, "Starting"), "publishing": (2, "Publishing"), "erasing": (3, "Starting")}
TARGETS |= {"first index": (0, "Starting"), "forgetting": (4, "Starting")}
SHARES = ["indexing", "publishing", "erasing"] * 3 + ["first index", "forgetting"]
_IMPORTED_LATE = (
    "pandas pyarrow.parquet longtake.maintenance_runs memory_admin.lineage.replay reasoner.keyless "
    "memory_schema.stores.ladybug memory_schema.stores.qdrant_edge"
).split()


def in_child(function, *arguments):
    """Call it in a child, so that this process never holds a store or a thread when it forks."""
    inbox, outbox = FORK.Pipe(duplex=False)
    (process := FORK.Process(target=lambda: outbox.send(function(*arguments)))).start()
    outbox.close()
    result = inbox.recv()
    process.join()
    return result


class FaultTrials:
    def __init__(self, folder, without_dagster=False):
        script = [
            walk(start_s + after_s, y=0.4 + after_s / 100, camera=camera, look=3 * n + after_s % 3)
            for n, (start_s, camera) in enumerate(FILES)
            for after_s in (5, 12, 40)
        ]
        self.folder, self.stores = folder, {}
        self.recorder = Recorder(folder / "archive", [*script, Line(34206, 34209, "Hello there.")])
        self.recorder.install(without_dagster=without_dagster)
        self.files = in_child(lambda: [self.recorder.record(*each) for each in FILES])
        # For each step: the facts of every version after it, and when each report came.
        self.histories, self.times_s = {-1: {}}, {}
        for step in range(5):
            path = self.copy(step, folder / f"after-{step}")
            self.times_s[step], _ = self.disturb(step, path)
            self.histories[step] = in_child(self.history, path)

    def memory(self, path):
        return Memory(path, **SETTINGS, **self.stores)

    def take(self, step, path, progress=lambda *_: None):
        memory = self.memory(path)
        progress("Starting")
        if step in (0, 2):
            memory.index(self.files[: 12 if step else 4], progress=progress)
        elif step == 1:
            memory.name(people(memory)[FILES[0][0] + 5].id, "Zebulon")
        elif step == 3:
            memory.erase("Zebulon", yes=True, progress=progress)
        else:
            memory.forget("1d", progress=progress)

    def copy(self, step, path):
        shutil.rmtree(path, ignore_errors=True)
        if step:
            # Unlike shutil, cp keeps the vector store's files sparse.
            subprocess.run(["cp", "-R", self.folder / f"after-{step - 1}", path], check=True)
        return path

    def history(self, path):
        memory = self.memory(path)
        if not (path / "ledger.sqlite").exists() or not memory._folder.exists():
            return {}
        with closing(Ledger(path / "ledger.sqlite")) as ledger:
            numbers = [version.version for version in ledger.versions.between()]
        return {number: facts_at(memory, number) for number in numbers}

    def disturb(self, step, path, since=None, delay_s=0.0, act=None):
        """Take the step in a child, and `act` a while after a report. Returns times and outcome."""
        inbox, outbox = FORK.Pipe(duplex=False)

        def child():
            os.setsid()
            try:
                self.take(step, path, lambda doing, *_: outbox.send(doing))
                outbox.send("Done")
            except (LongtakeError, OSError, sqlite3.OperationalError) as error:
                outbox.send(f"Failed: {error}")

        (process := FORK.Process(target=child)).start()
        outbox.close()
        times_s, last, disturbed = {}, "", bool(act)
        with suppress(EOFError):
            while last != "Done" and not last.startswith("Failed"):
                times_s.setdefault(last := inbox.recv(), time.monotonic())
                if act and last == since:
                    time.sleep(delay_s)
                    act, _ = None, act(process.pid)
        process.join()
        assert process.exitcode <= 0, "the step raised an error that names no cause"
        return (
            times_s,
            f"signal {-process.exitcode} in {last}" if process.exitcode and not disturbed else last,
        )

    def delay_s(self, rng, step, since):
        return rng.uniform(0, self.times_s[step]["Done"] - self.times_s[step][since])

    def recover(self, step, path):
        """Check what was left, and take the step again. Returns how many versions it had added."""
        memory, before, after = self.memory(path), self.histories[step - 1], self.histories[step]
        left = self.history(path)
        whole = before if len(left) == len(before) else dict(list(after.items())[: len(left)])
        assert len(left) >= len(before), "a published version was lost"
        assert left == whole, "a version is partial"
        kept = set()
        if left:
            problems = [each for each in memory.verify().problems if "did not finish" not in each]
            assert not problems, problems
        if (path / "ledger.sqlite").exists():
            with closing(Ledger(path / "ledger.sqlite")) as ledger:
                kept = {Path(s.path).name for s in ledger.recordings.all() if s.observed}
        try:
            self.take(step, path)
        except UsageError:
            assert step == 3 and len(left) > len(before), "only a finished erasure finds nobody"  # noqa: PT018
        assert not kept.intersection(self.recorder.observed), "finished work was redone"
        assert self.history(path) == after, "the facts differ from an undisturbed run's"
        assert not memory.verify().problems
        return len(left) - len(before)


def kill_writers(life, rng, count):
    tally = Counter()
    for trial in range(count):
        step, since = TARGETS[name := SHARES[trial % len(SHARES)]]
        last = "Done"
        # A kill that comes after the end is no trial.
        while last == "Done":
            path = life.copy(step, life.folder / "trial")
            delay_s = life.delay_s(rng, step, since)
            _, last = life.disturb(step, path, since, delay_s, _kill)
        added = in_child(life.recover, step, path)
        tally[name] += 1
        print(
            f"killed while {name} ({last}), {'after' if added else 'before'} a commit", flush=True
        )
    return tally


def _kill(pid):
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


def full_disk(life, rng, disk, count):
    """Leave a random amount of room, from none to more than the step needs."""
    for trial in range(count):
        step = (2, 3, 4, 0)[trial % 4]
        path = life.copy(step, disk / "trial")
        room = int(2 ** rng.uniform(12, 28))
        with (disk / "ballast").open("wb") as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - room)
        _, last = life.disturb(step, path)
        (disk / "ballast").unlink()
        in_child(life.recover, step, path)
        print(f"step {step} with {room >> 10} kB free: {last[:150]}", flush=True)
    shutil.rmtree(disk / "trial")


def neo4j_restarts(life, rng, count):
    home, port = life.folder / "neo4j", free_port()
    with ExitStack() as servers:
        server = servers.enter_context(neo4j_server(home, port))
        for trial in range(count):
            step, since = TARGETS[("publishing", "erasing")[trial % 2]]
            life.stores = {"graph": server.url, "graph_password": server.password}
            path = life.copy(step, life.folder / "trial")
            in_child(lambda path=path: life.memory(path).rebuild())
            delay_s = life.delay_s(rng, step, since) / 2
            crash = partial(lambda pid, _: os.kill(pid, signal.SIGKILL), server.pid)
            _, last = life.disturb(step, path, since, delay_s, crash)
            server = servers.enter_context(neo4j_server(home, port, server.password))
            in_child(life.recover, step, path)
            print(f"Neo4j killed in step {step}: {last[:110]}", flush=True)
    life.stores = {}


def read_during_indexing(life):
    """Ask in other processes all the while that footage is added, a file at a time."""
    path, done = life.copy(1, life.folder / "trial"), FORK.Event()
    question = "How many times did someone come in?"

    def read(outbox):
        memory, seen = life.memory(path), Counter()
        while not done.is_set():
            answer = memory.ask(question)
            seen[answer.version, answer.value] += 1
            time.sleep(0.1)
        outbox.send(seen)

    pipes = [FORK.Pipe(duplex=False) for _ in range(2)]
    for _, outbox in pipes:
        FORK.Process(target=read, args=(outbox,)).start()
        outbox.close()
    try:
        in_child(lambda: [life.memory(path).index(life.files[at : at + 2]) for at in (4, 6, 8, 10)])
    finally:
        done.set()
    seen = sum((inbox.recv() for inbox, _ in pipes), Counter())
    # Version 1 has four files and each later one two more, with three people in each.
    assert all(value == 3 * (2 + 2 * version) for version, value in seen), seen
    print(f"{seen.total()} answers from {len(seen)} versions were right", flush=True)


def soak(kills, seed=0, readers=False, small_disk=None, fillings=0, neo4j=0, without_dagster=False):
    """Run the trials. They fork, so call this in a process that holds no store or thread."""
    # Once here, and not in each child.
    for module in (*_IMPORTED_LATE, *["great_expectations"] * (not without_dagster)):
        importlib.import_module(module)
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        life = FaultTrials(Path(folder), without_dagster)
        tally = kill_writers(life, rng, kills)
        if readers:
            read_during_indexing(life)
        if small_disk:
            full_disk(life, rng, small_disk, fillings)
        if neo4j:
            neo4j_restarts(life, rng, neo4j)
    print(f"Nothing was lost in {tally.total()} kills: {dict(tally)}")
