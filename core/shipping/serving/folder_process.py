"""A script that runs a shipped folder as a stranger would, with none of what worthit trains with.

It reads the rows to answer and the rows to time as JSON, and prints what it found.
"""

import json
import runpy
import statistics
import sys
import time

import psutil

_ABSENT = ("core", "worthit", "torch", "transformers", "sklearn", "scipy", "pandas", "onnx")
_FEWEST_ROUNDS, _MOST_ROUNDS, _ENOUGH_SECONDS = 3, 20, 0.15
# A thread's own time leaves out other work, but Windows counts it in steps of 16 ms.
_clock = time.perf_counter if sys.platform == "win32" else time.thread_time


def main() -> None:
    sys.modules.update(dict.fromkeys(_ABSENT))  # type: ignore[arg-type]
    asked, model = json.load(sys.stdin), runpy.run_path(sys.argv[1])["Model"]()
    answers, rounds = [model.predict(row) for row in asked["answer"]], list[list[float]]()
    while len(rounds) < _FEWEST_ROUNDS or (
        len(rounds) < _MOST_ROUNDS and sum(map(sum, rounds)) < _ENOUGH_SECONDS
    ):
        rounds.append([])
        for row in asked["time"]:
            started = _clock()
            model.predict(row)
            rounds[-1].append(_clock() - started)
    # Each row counts with its quickest round, which is the one that other work disturbed least.
    quickest = [min(times) for times in zip(*rounds, strict=True)]
    costs = {
        "median_ms": 1000 * statistics.median(quickest or [0]),
        "p95_ms": 1000 * max(quickest, default=0),
        "memory_bytes": psutil.Process().memory_info().rss,
    }
    print("\n" + json.dumps({"answers": answers, **costs}))


if __name__ == "__main__":
    main()
