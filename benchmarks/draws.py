"""A small labelled file drawn from a large public dataset, with fresh rows to score on, and unlabelled ones."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.analysis.intervals import Estimate, score_draws
from core.corpus import Corpus, Example, ScoreName
from core.data.load import load_corpus
from core.data.splits.copies import near_copies
from core.data.splits.making import make_splits
from core.scoring import SCORES, Array, Gold
from core.tasks import task_of

ROWS, FRESH_ROWS, UNLABELLED_ROWS = 1000, 1500, 2000
_MORE_UNLABELLED = {"banking77": 4000}  # for its 77 classes


class Draw:
    """No fresh row is a near copy of a labelled or an unlabelled one."""

    def __init__(self, name: str, seed: int = 0) -> None:
        corpus = load_corpus(name)
        order = np.random.default_rng(seed).permutation(len(corpus.train))
        rows = [replace(corpus.train[row], extra={}) for row in order]
        family, rest = near_copies(rows), np.arange(ROWS, len(rows))
        fresh = rest[~np.isin(family[rest], family[:ROWS])][:FRESH_ROWS]
        unlabelled = rest[~np.isin(family[rest], family[fresh])][
            : _MORE_UNLABELLED.get(name, UNLABELLED_ROWS)
        ]
        self.name, self.labelled = name, rows[:ROWS]
        self.fresh, self.unlabelled = ([rows[row] for row in each] for each in (fresh, unlabelled))
        drawn = Corpus(name, corpus.kind, self.labelled, test=self.fresh, target=corpus.target)
        self.task = task_of(make_splits(drawn, seed).dataset)
        self.score: ScoreName = "entity_f1" if self.task.level == "word" else "accuracy"

    def gold(self, rows: Sequence[Example]) -> Gold:
        return self.task.gold(np.concatenate([*map(self.task.encode, rows)]), self.task.offsets(rows))

    def scored(self, answers: Array) -> Estimate:
        """On the fresh rows."""
        return score_draws(SCORES[self.score], self.gold(self.fresh), [answers], False).estimate()


def write_rows(file: Path, rows: Sequence[Example], labelled: bool = True) -> Path:
    def record(row: Example) -> dict[str, object]:
        if row.tokens:
            return {"tokens": row.tokens} | ({"tags": row.tags} if labelled else {})
        return dict(zip(("text", "text_b"), row.texts, strict=False)) | (
            {"label": row.label} if labelled else {}
        )

    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(record(row)) + "\n" for row in rows), encoding="utf-8")
    return file
