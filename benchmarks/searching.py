"""Time search and the tools on a memory: `python -m benchmarks.searching MEMORY`.

Models are loaded before timing starts. Every call opens and closes the stores, as a user's does.
"""

import argparse
import time
from functools import partial
from statistics import median

from longtake import Memory

SEARCHES = ("a person in red", "car", "people talking", "parcel", "穿红衣服的人", "giraffe")
RUNS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memory")
    memory = Memory(parser.parse_args().memory)
    middle = memory.tool("get_super_events", {"limit": 1}).total // 2
    phase = memory.tool("get_super_events", {"offset": middle}).items[0]
    scene = memory.tool("get_macro_events", {"super_event": phase.id}).items[0]
    node = memory.tool("get_subgraph", {"macro_event": scene.id}).items[0]
    moment = scene.time or scene.start_s
    calls = {f"search {text}": partial(memory.search, text) for text in SEARCHES}
    for name, arguments in (
        ("get_video_summary", {}),
        ("get_super_events", {"offset": middle}),
        ("get_macro_events", {"super_event": phase.id}),
        ("get_subgraph", {"macro_event": scene.id}),
        ("search_by_time", {"start": moment, "end": moment}),
        ("get_relations", {"node": node.id}),
        ("search_words", {"query": "parcel"}),
        ("search_nodes", {"query": "a person in red"}),
        ("search_nodes", {"query": "who talked with the person in red"}),
        ("search_nodes", {"query": "why did the person in red run"}),
    ):
        calls[f"{name} {arguments.get('query', '')}"] = partial(memory.tool, name, arguments)
    print(f"{sum(memory.status().counts.values()):,} facts; the median of {RUNS} runs")
    for name, call in calls.items():
        found, times_s = call(), []
        for _ in range(RUNS):
            began = time.perf_counter()
            call()
            times_s.append(time.perf_counter() - began)
        rows = len(getattr(found, "items", found))
        print(f"{1000 * median(times_s):6.0f} ms  {rows:3} rows  {name}", flush=True)


if __name__ == "__main__":
    main()
