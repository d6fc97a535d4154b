"""Long texts whose label lies at the very end: plot summaries from Subj, and then one request from SNIPS.

python -m benchmarks.long_texts FILE
"""

import csv
import random
import sys
from pathlib import Path

from core.data.load import load_corpus

_ROWS, _FILLER_WORDS = 1050, 480  # that many words fill an encoder's first window
_OBJECTIVE = "1"


def write_long_texts(file: Path) -> None:
    rng = random.Random(1)
    plots = [each.text.split() for each in load_corpus("subj").train if each.label == _OBJECTIVE]
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["text", "label"])
        for request in rng.sample(load_corpus("snips").train, _ROWS):
            words: list[str] = []
            while len(words) < _FILLER_WORDS:
                words += rng.choice(plots)
            writer.writerow([" ".join([*words, request.text]), request.label])


if __name__ == "__main__":
    write_long_texts(Path(sys.argv[1]))
