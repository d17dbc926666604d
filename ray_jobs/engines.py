"""Run the extractor over many stretches: in this process, or in Ray actors."""

import logging
import os
import socket
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psutil

from memory_schema.errors import LongtakeError, first_line
from memory_schema.settings import Perception, Settings
from ray_jobs.extractor import Advanced, Done, Extractor, Stretch
from ray_jobs.models.cache import compiled
from ray_jobs.models.runtimes import choose_device

# One process keeps about this many cores busy, so a smaller machine gains nothing from Ray.
_CORES_PER_PROCESS = 4
# Less footage than this is done before Ray's start is repaid.
_RAY_WORTH_S = 600
_WORKER_BYTES = 1500 << 20
_ATTEMPTS = 3


def cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def choose_engine(settings: Settings, stretches: int, footage_s: float) -> str:
    if settings.engine != "auto":
        return settings.engine
    worth_it = cores() > _CORES_PER_PROCESS and stretches > 1 and footage_s > _RAY_WORTH_S
    return "ray" if settings.ray_address or settings.workers or worth_it else "inline"


def run_inline(settings: Settings, stretches: list[Stretch]) -> Iterator[Advanced | Done]:
    threads = min(cores(), _CORES_PER_PROCESS)
    perception, deadline_s = settings.only(Perception), settings.decode_deadline_s
    with closing(Extractor(perception, settings.device, threads, deadline_s)) as extractor:
        for stretch in stretches:
            yield from extractor.extract(stretch)


def run_on_ray(settings: Settings, stretches: list[Stretch]) -> Iterator[Advanced | Done]:
    if not settings.ray_address and choose_device(settings.device) == "cpu":
        # Here the user is told of the wait; in a worker nobody would be.
        compiled("detector", settings.detector)
        compiled("embedder", settings.embedder)
    with _connected(settings.ray_address) as ray:
        actors = _start_actors(ray, settings, len(stretches))
        try:
            yield from _schedule(ray, actors, stretches)
        finally:
            for actor in actors:
                ray.kill(actor)


@contextmanager
def _connected(address: str | None) -> Iterator[Any]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Under `uv run`, Ray would otherwise ship the working directory to every worker.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    if not address or address.startswith(("127.", "localhost")):
        # Despite its name, this is the switch that keeps Ray's servers on loopback.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    if ray.is_initialized():
        yield ray
        return
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address:
        _require_listener(address)
    try:
        if address:
            ray.init(address, **quiet)
        else:
            ray.init("local", include_dashboard=False, object_store_memory=200 << 20, **quiet)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise LongtakeError(
            f"Cannot start or join Ray ({first_line(error)}); check it, or pass --engine inline."
        ) from None
    try:
        yield ray
    finally:
        ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray itself retries a dead address for minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host, int(port)), timeout=5).close()
    except (OSError, ValueError, OverflowError):
        raise LongtakeError(
            f"No Ray cluster answers at {address}; start one with `ray start --head` and give its "
            "HOST:PORT, or leave out --ray-address."
        ) from None


def _start_actors(ray: Any, settings: Settings, stretches: int) -> list[Any]:
    resources = ray.cluster_resources()
    cpus, gpus = int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
    gpus = 0 if settings.device == "cpu" else gpus
    if not cpus:
        raise LongtakeError("The Ray cluster has no CPUs; add a worker node.")
    fitting = max(int(resources.get("memory", 0) // _WORKER_BYTES), 1)
    count = min(settings.workers or min(2 * gpus or max(cpus // 2, 2), fitting), stretches, cpus)
    threads = min(cpus // count, 2)
    share = 1 / -(-count // gpus) if gpus else 0
    worker = ray.remote(Extractor).options(num_cpus=threads, num_gpus=share, max_restarts=-1)
    arguments = (settings.only(Perception), settings.device, threads, settings.decode_deadline_s)
    return [worker.remote(*arguments) for _ in range(count)]


def _schedule(ray: Any, actors: list[Any], stretches: list[Stretch]) -> Iterator[Advanced | Done]:
    """Give each actor one stretch at a time, once it is up, and retry those of a dead worker."""
    waiting = deque(range(len(stretches)))
    attempts: Counter[int | None] = Counter()
    running: dict[Any, tuple[Any, int | None]] = {a.ready.remote(): (a, None) for a in actors}
    while waiting or any(at is not None for _, at in running.values()):
        (task,), _ = ray.wait(list(running))
        actor, at = running[task]
        try:
            if at is None:
                ray.get(task)
            else:
                yield ray.get(next(task))
                continue
        except StopIteration:
            pass
        except ray.exceptions.RayActorError as error:
            attempts[at] += 1
            if attempts[at] == _ATTEMPTS:
                cause = str(error).strip().splitlines()[-1][:200]
                raise LongtakeError(f"Ray workers keep dying ({cause}); see Ray's logs.") from None
            if at is not None:
                waiting.appendleft(at)
            del running[task]
            running[actor.ready.options(max_task_retries=_ATTEMPTS * 10).remote()] = actor, None
            continue
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        del running[task]
        if waiting:
            at = waiting.popleft()
            running[actor.extract.remote(stretches[at])] = actor, at
