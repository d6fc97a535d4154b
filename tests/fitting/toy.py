"""Tiny problems, where one word of each text gives the answer away."""

import numpy as np
import torch

from core.models.embeddings.features import WordFeatures
from core.models.fitting.trial import Problem
from core.study import FULL, Architecture, Dataset, Recipe
from core.tasks import task_of

TRAIN, DEV = 64, 40
CPU = torch.device("cpu")


def problem_of(head="cnn", target="class", pair=False, width=8, dimension=12, longest=6, **recipe):
    """Words 0 and 1 are the cues: the class, the higher or lower value, or an entity of that type."""
    rng = np.random.default_rng(0)
    target = "tags" if head == "bilstm-crf" else target
    lengths = rng.integers(1, longest, (TRAIN + DEV, 2 if pair else 1))
    texts = [rng.integers(2, 10, total) for total in lengths.sum(1)]
    for row, text in enumerate(texts):
        text[rng.integers(len(text))] = row % 2
    answers = {
        "class": lambda text: [text.min()],
        "number": lambda text: [5000.0 + 1000 * text.min()],
        "tags": lambda text: np.where(text < 2, 2 * text + 1, 0),
    }[target]
    dataset = Dataset(
        name="cues",
        title="Cues",
        kind="tagging" if target == "tags" else "pair" if pair else "sentence",
        target=target,
        labels=() if target == "number" else ("a", "b"),
        score={"class": "accuracy", "number": "pearson", "tags": "entity_f1"}[target],
        rows={"train": TRAIN, "dev": DEV},
        fingerprint="",
    )
    task = task_of(dataset)

    def gold(part):
        values = [answers(text) for text in part]
        return task.gold(np.concatenate(values), np.cumsum([0, *map(len, values)]))

    defaults = {"rates": (0.03,), "first_rates": (0.03,), "passes": 16, "checks": 4}
    return Problem(
        task=task,
        recipe=Recipe(architecture=Architecture(head=head, width=width, dropout=0.1), **defaults | recipe),
        features=WordFeatures(rng.standard_normal((10, dimension), np.float32), texts, lengths),
        train=gold(texts[:TRAIN]),
        n_train=TRAIN,
        fraction=FULL,
        dev=gold(texts[TRAIN:]),
        dev_rows=range(TRAIN, TRAIN + DEV),
        seed=0,
        device=CPU,
    )
