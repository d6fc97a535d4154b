"""As many distinct rows as a benchmark needs, with real words and lengths. Their scores mean nothing."""

import csv
import random
from pathlib import Path

from core.data.load import load_corpus


def spliced_splits(folder: Path, train: int, dev: int, test: int) -> list[object]:
    """Writes the three files, and returns the arguments that make `run` read them as the study "rows"."""
    sizes = {"rows": train, "dev": dev, "test": test}
    files = [_write(folder / f"{name}.csv", rows, seed) for seed, (name, rows) in enumerate(sizes.items())]
    return [files[0], "--dev", files[1], "--test", files[2]]


def _write(file: Path, rows: int, seed: int) -> Path:
    """Each row is the first half of an MR sentence and the second half of another of its class."""
    words_by_label: dict[object, list[list[str]]] = {}
    for example in load_corpus("mr").train:
        words_by_label.setdefault(example.label, []).append(example.text.split())
    rng, labels = random.Random(seed), list(words_by_label)
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["text", "label"])
        for _ in range(rows):
            label = rng.choice(labels)
            first, second = rng.sample(words_by_label[label], 2)
            writer.writerow([" ".join(first[: len(first) // 2] + second[len(second) // 2 :]), label])
    return file
