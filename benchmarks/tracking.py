"""Score tracks against published boxes with TrackEval: `python -m benchmarks.tracking FOOTAGE`."""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from trackeval.metrics import CLEAR, Identity

from longtake import Memory
from memory_schema.boxes import iou


def read_mot(lines: Iterable[str]) -> np.ndarray:
    """Return rows of (frame, id, left, top, right, bottom)."""
    rows = np.loadtxt(list(lines), delimiter=",", ndmin=2)[:, :6]
    rows[:, 4:] += rows[:, 2:4]
    return rows


def score(truth: np.ndarray, found: np.ndarray) -> dict[str, float]:
    frames = np.union1d(truth[:, 0], found[:, 0])
    data: dict[str, object] = {"num_timesteps": len(frames)}
    boxes = []
    for name, rows in (("gt", truth), ("tracker", found)):
        ids, numbers = np.unique(rows[:, 1], return_inverse=True)
        data[f"num_{name}_ids"], data[f"num_{name}_dets"] = len(ids), len(rows)
        data[f"{name}_ids"] = [numbers[rows[:, 0] == frame] for frame in frames]
        boxes.append([rows[rows[:, 0] == frame, 2:] for frame in frames])
    data["similarity_scores"] = list(map(iou, *boxes))
    quiet = {"PRINT_CONFIG": False}
    return {
        "IDF1": round(float(Identity(quiet).eval_sequence(data)["IDF1"]), 3),
        "MOTA": round(float(CLEAR(quiet).eval_sequence(data)["MOTA"]), 3),
        "tracks": len(np.unique(found[:, 1])),
    }


def score_campus(memory: Memory, footage: Path) -> dict[str, float]:
    truth = read_mot((footage / "campus/gt.txt").read_text().splitlines())
    return score(truth, read_mot(memory.export_mot("person")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    footage = parser.parse_args().footage
    with tempfile.TemporaryDirectory() as scratch:
        memory = Memory(scratch)
        memory.index(footage / "campus")
        print("campus", score_campus(memory, footage))


if __name__ == "__main__":
    main()
