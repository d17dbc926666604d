"""Time warm keyless answers on the generated month: python -m benchmarks.answering MEMORY"""

import sys
import time
from statistics import median

from longtake import Memory

QUESTIONS = (
    "How many people came in?",
    "How many times did a car arrive at the gate on 12 May?",
    "Was anyone in the yard between 10pm and 6am?",
    "When did the last truck leave?",
    "Who stayed the longest?",
    "Did anyone fall?",
    "Who came in after the first horse?",
    "What happened in the lobby on 12 May between 9am and 10am?",
    "Which cameras saw a truck?",
    "What changed between 11 May and 16 May?",
    # These read every stay of the month.
    "What is the most people in view at once?",
    "How long do people stay on average?",
)


def main() -> None:
    memory = Memory(sys.argv[1])
    for question in QUESTIONS:
        status, took_s = memory.ask(question).status, []
        for _ in range(5):
            started_s = time.perf_counter()
            memory.ask(question)
            took_s.append(time.perf_counter() - started_s)
        print(f"{1000 * median(took_s):5.0f} ms  {status:11} {question}")


if __name__ == "__main__":
    main()
