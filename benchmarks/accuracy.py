"""Measure perception on real footage: `python -m benchmarks.accuracy FOOTAGE WORK_FOLDER`.

Memories are kept in the work folder, so a second run repeats no inference.
"""

import argparse
from pathlib import Path

from benchmarks.mot import score_campus, score_two_views
from benchmarks.two_views import write_views
from longtake import Memory

# Model-labelled from the frames.
LOBBY_VISITS_S = [
    (6.1, 19.7),
    (22.8, 45.0),
    (50.3, 69.8),
    (74.5, 86.9),
    (92.1, 119.8),
    (123.6, 136.0),
]
MALL_OFFSET_S = -3.04


def score_clips(memory: Memory, folder: Path, kind: str) -> dict[str, int]:
    """The clips in the subfolder named after the kind of event have one; the others do not."""
    flagged = {Path(event.file) for event in memory.events(kind)}
    clips = set(folder.absolute().glob("*/*.mp4"))
    true = {clip for clip in clips if clip.parent.name == kind}
    wrong = {"missed": len(true - flagged), "false": len(flagged - true)}
    return {"clips": len(clips), "right": len(clips) - sum(wrong.values()), **wrong}


def views_of_people(memory: Memory) -> list[list[str]]:
    people = memory.entities("person")
    return sorted(sorted(s.camera for s in e.sightings) for e in people if len(e.sightings) > 1)


def mall_men_are_matched(memory: Memory) -> bool:
    """The man in black is first into the corridor; the other is first into the front view."""
    people = (entity for entity in memory.entities("person") if len(entity.sightings) > 1)
    starts_s = sorted(
        [s.start_s for s in sorted(e.sightings, key=lambda s: s.camera)] for e in people
    )
    if views_of_people(memory) != [["corridor", "front"]] * 2:
        return False
    black, pale = starts_s
    return black[0] < 3 and 6 < pale[0] < 7 and pale[1] < black[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    footage, work = (path.resolve() for path in vars(parser.parse_args()).values())

    def index(name: str, folder: Path | None = None, synced: bool = False) -> Memory:
        memory = Memory(work / name, describe="none")
        memory.index(folder or footage / name, synced=synced)
        return memory

    calm = {"campus": index("campus"), "lobby": index("lobby"), "mall": index("mall", synced=True)}
    print("campus", score_campus(calm["campus"], footage))
    stays = [(s.start_s, s.end_s) for e in calm["lobby"].entities("person") for s in e.sightings]
    errors_s = [
        abs(a - b)
        for pair in zip(stays, LOBBY_VISITS_S, strict=False)
        for a, b in zip(*pair, strict=True)
    ]
    people = len(calm["lobby"].entities("person"))
    print("lobby", {"visits": len(stays), "entities": people, "worst_s": round(max(errors_s), 2)})
    offset_s = calm["mall"].status().cameras[1].offset_s
    print(
        "mall",
        {"offset_error_s": round(abs(offset_s - MALL_OFFSET_S), 2)},
        {"men_matched": mall_men_are_matched(calm["mall"])},
    )
    print("studio", views_of_people(index("studio", synced=True)))
    print("false alarms", {n: len(m.events("fall") + m.events("fight")) for n, m in calm.items()})
    for name, kind in (("home", "fall"), ("street", "fight")):
        print(name, score_clips(index(name), footage / name, kind))
    if not (cut := work / "cut-from-campus").exists():
        write_views(footage / "campus/view1.avi", cut)
    print("two views", score_two_views(index("two-views", cut, synced=True), footage))


if __name__ == "__main__":
    main()
