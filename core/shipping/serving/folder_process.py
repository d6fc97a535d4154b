"""A script that runs a shipped folder as a stranger would, with none of what worthit trains with.

It reads the rows to answer and the rows to time as JSON, and prints what it found.
"""

import json
import runpy
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import psutil

_ABSENT = ("core", "worthit", "torch", "transformers", "sklearn", "scipy", "pandas", "onnx")
FEWEST_ROUNDS, _ENOUGH_MS = 4, 200
# Processor time leaves out other work, but Windows counts it in steps of 16 ms.
_clock = time.perf_counter if sys.platform == "win32" else time.process_time


def times_of(predict: Callable[[Any], object], rounds: Sequence[Sequence[object]]) -> dict[str, float]:
    """Each row is asked once, since caches make a repeat quicker than any new row."""
    times: list[list[float]] = []
    for rows in rounds:
        if len(times) >= FEWEST_ROUNDS and sum(map(sum, times)) > _ENOUGH_MS:
            break
        times.append([])
        for row in rows:
            started = _clock()
            predict(row)
            times[-1].append(1000 * (_clock() - started))
    warm = times[len(times) // 3 :] or [[0]]
    return {
        "median_ms": statistics.median(each for own in warm for each in own),
        "p95_ms": statistics.median(map(max, warm)),
    }


def main() -> None:
    sys.modules.update(dict.fromkeys(_ABSENT))  # type: ignore[arg-type]
    asked, model = json.load(sys.stdin), runpy.run_path(sys.argv[1])["Model"]()
    answers, times = [model.predict(row) for row in asked["answer"]], times_of(model.predict, asked["time"])
    memory = psutil.Process().memory_info().rss
    print("\n" + json.dumps({"answers": answers, "memory_bytes": memory, **times}))


if __name__ == "__main__":
    main()
