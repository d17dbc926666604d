"""Time whole commands: `python -m benchmarks.speed FOLDER...`. Run nothing else meanwhile."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import av
import psutil

QUESTIONS = ("How many times did someone come in?", "When did the woman in black arrive?")


class Timed(NamedTuple):
    seconds: float
    peak_gb: float
    output: Any


def longtake(memory: Path, *arguments: str | Path) -> Timed:
    """Peak memory is the sum of the resident sizes of the command and all its children."""
    command = [sys.executable, "-m", "longtake", *map(str, arguments), "--memory", str(memory)]
    with tempfile.TemporaryFile() as output:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen([*command, "--json"], stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.2)
        seconds = time.perf_counter() - began
        output.seek(0)
        return Timed(seconds, peak / 1e9, json.load(output))


def decode_s(files: list[str]) -> float:
    """Return the time to decode every frame on all cores, and do nothing else."""
    began = time.perf_counter()
    for file in files:
        with av.open(file) as container:
            for stream in container.streams.video[:1]:
                stream.thread_type = "AUTO"
                sum(1 for _ in container.decode(stream))
    return time.perf_counter() - began


def measure(folder: Path, memory: Path) -> dict[str, float]:
    plan = longtake(memory, "index", folder, "--dry-run").output
    footage_s = sum(file["duration_s"] for file in plan["files"])
    first = longtake(memory, "index", folder)
    size = sum(file.stat().st_blocks * 512 for file in memory.rglob("*"))
    return {
        "footage_s": footage_s,
        "index_s": first.seconds,
        "times_real_time": footage_s / first.seconds,
        "index_over_decode": first.seconds / decode_s([file["file"] for file in plan["files"]]),
        "peak_gb": first.peak_gb,
        "disk_mb": size / 1e6,
        "estimate_over_time": plan["estimate_s"] / first.seconds,
        "estimate_over_disk": plan["estimate_bytes"] / size,
        "again_s": longtake(memory, "index", folder).seconds,
        "cold_count_s": longtake(memory, "ask", QUESTIONS[0]).seconds,
        "cold_description_s": longtake(memory, "ask", QUESTIONS[1]).seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    for folder in parser.parse_args().folders:
        with tempfile.TemporaryDirectory() as scratch:
            figures = measure(folder, Path(scratch, "memory"))
        print(folder.name, {name: round(value, 2) for name, value in figures.items()}, flush=True)


if __name__ == "__main__":
    main()
