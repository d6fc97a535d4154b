"""Scores on the GLUE diagnostic set, by category and phenomenon, as in the paper's Table 3."""

from dataclasses import dataclass

import numpy as np

from ..corpus import NLI_LABELS
from ..scoring import SCORES, Array
from ..store.keys import stored_key
from ..store.read import Study
from ..study import FULL, Contender
from .intervals import score_draws

CATEGORIES = ("Lexical Semantics", "Predicate-Argument Structure", "Logic", "Knowledge")
OVERALL = "Overall"


@dataclass(frozen=True)
class DiagnosticScore:
    embedding: str
    category: str
    phenomenon: str | None  # None for a whole category
    rows: int
    mcc: float  # in points
    mcc_low: float
    mcc_high: float
    accuracy: float


def diagnosable(study: Study) -> bool:
    return study.task.texts_per_row == 2 and study.dataset.labels == NLI_LABELS


def prediction_column(contender: Contender, seed: int) -> str:
    return f"predicted:{stored_key(contender)}:{seed}"


class Diagnostic:
    """The stored answers of a study that has been diagnosed."""

    def __init__(self, study: Study) -> None:
        table = study.diagnostic
        assert table is not None
        self.study, self.table = study, table
        self.gold: Array = table["gold"].to_numpy()
        self.predicted: dict[str, list[Array]] = {}
        for run in study.runs:
            name = prediction_column(study.contender(run.contender), run.seed)
            if run.fraction == FULL and name in table.column_names:
                self.predicted.setdefault(run.contender, []).append(table[name].to_numpy())
        self.groups: dict[tuple[str, str | None], Array] = {}
        for category in CATEGORIES:
            cells = [
                {name.strip() for name in cell.split(";")} - {""} for cell in table[category].to_pylist()
            ]
            if phenomena := sorted(set().union(*cells)):
                self.groups[category, None] = np.flatnonzero(list(map(bool, cells)))
            for name in phenomena:
                self.groups[category, name] = np.flatnonzero([name in cell for cell in cells])
        self.groups[OVERALL, None] = np.arange(len(table))

    @property
    def categories(self) -> list[str]:
        return [category for category in CATEGORIES if (category, None) in self.groups]

    def phenomena(self, category: str) -> list[str]:
        return sorted(name for group, name in self.groups if group == category and name)

    def scores(self) -> list[DiagnosticScore]:
        found = []
        for (category, phenomenon), rows in self.groups.items():
            gold = self.study.task.gold(self.gold[rows], np.arange(len(rows) + 1))
            for key, seeds in self.predicted.items():
                answers = [predicted[rows] for predicted in seeds]
                mcc = score_draws(SCORES["mcc"], gold, answers, as_reference=True).estimate()
                accuracy = float(np.mean([SCORES["accuracy"](gold, each) for each in answers]))
                figures = len(rows), mcc.value, mcc.low, mcc.high, accuracy
                found.append(DiagnosticScore(key, category, phenomenon, *figures))
        return found

    def examples(self, category: str, phenomenon: str | None, right: list[str], wrong: list[str]) -> Array:
        """The group's rows that the first seed of these contenders got right and wrong."""
        rows = self.groups[category, phenomenon]
        for keys, wanted in ((right, True), (wrong, False)):
            for key in filter(self.predicted.__contains__, keys):
                rows = rows[(self.predicted[key][0][rows] == self.gold[rows]) == wanted]
        return rows
