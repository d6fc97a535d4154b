"""A study's contenders on its tested rows: their runs, their answers and the right ones."""

import copy
import uuid
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from ..corpus import Example
from ..goal import Goal
from ..scoring import Array, Gold, Predictions, items_of
from ..study import NO_FOLD, Contender, Run, Split, subset_size
from ..tasks.base import Task
from . import layout
from .files import flatten, read_table, reading
from .memo import remembered
from .stored import Stored

# Which rows are scored: the test split, the rows in folds, all that the first look has answers for, or those of the
# ladder's that a given model has answered.
Scope = Literal["test", "folds", "look", "answered"]


class Study(Stored):
    """A snapshot of a study folder: runs that finish later need a new `Study`.

    It scores the contenders of its `manifest` on its rows of "test". As opened, those are the held-out contenders
    and the test split. `view` gives the same interface to other contenders, and to other rows.
    """

    whole: "Study"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._views: dict[object, Study] = {}
        self._begin("test")

    def _begin(self, scope: Scope) -> None:
        self.scope = scope
        self.snapshot = uuid.uuid4().hex  # names this reading of the folder, for caches

    def view(self, contenders: Iterable[Contender], scope: Scope | None = None) -> "Study":
        chosen, whole = tuple(contenders), self.whole
        key = (chosen, scope or self.scope)
        if key not in whole._views:
            part = whole._views[key] = copy.copy(whole)
            part.manifest = manifest = whole.manifest.replace(contenders=chosen)
            if manifest.look and part.cross_validated:
                part.manifest = manifest.replace(fractions=manifest.look.fractions, seeds=(manifest.seed,))
            part._begin(scope or self.scope)
        return whole._views[key]

    def aiming_at(self, goal: Goal) -> "Study":
        """The whole study, scored at this operating point. As opened, it has none."""
        whole = self.whole
        if goal == whole.goal:
            return whole
        aimed = whole._views.get(Goal)  # only the latest is kept, as each holds its own results
        if aimed is None or aimed.goal != goal:
            aimed = whole._views[Goal] = copy.copy(whole)
            aimed.whole, aimed.goal, aimed._views = aimed, goal, {}
            vars(aimed).pop("_all_gold", None)
            aimed._begin("test")
        return aimed

    @property
    def cross_validated(self) -> bool:
        return bool(self.manifest.trained) and all(each.cross_validated for each in self.manifest.trained)

    def contender(self, key: str) -> Contender:
        return next(contender for contender in self.manifest.contenders if contender.key == key)

    # Runs

    @property
    def runs(self) -> list[Run]:
        """Small fractions first."""
        places = product(self.manifest.fractions, self.manifest.trained)
        return [run for fraction, each in places for run in self.runs_at(each.key, fraction)]

    @remembered
    def runs_at(self, key: str, fraction: Fraction) -> list[Run]:
        """Given predictions stand as one run, the same at every fraction."""
        own = (each for each in self.manifest.contenders if each.key == key)
        return [run for each in own for run in self.runs_of(each, fraction)]

    @remembered
    def predicted(self, run: Run) -> Array:
        """The run's answers on test."""
        return np.asarray(self._prediction_table(run, "test", ["predicted"])["predicted"].to_numpy())

    def predictions(self, run: Run, split: Split = "test") -> Predictions:
        table = self._prediction_table(run, split, None)
        confidence = table["confidence"].to_numpy() if "confidence" in table.column_names else None
        has_matrix = "probabilities" in table.column_names
        matrix = flatten(table["probabilities"])[0].reshape(len(table), -1) if has_matrix else None
        return Predictions(table["predicted"].to_numpy(), confidence, matrix)

    def _prediction_table(self, run: Run, split: Split, columns: list[str] | None) -> pa.Table:
        contender = self.contender(run.contender)
        if contender.role == "given":
            given, file = self.given(run.contender), layout.given_file(self.path, run.contender)
            return self._own_items(pa.table({"predicted": given.values}), np.unique(given.row), split, file)
        folders = [self.run_folder(contender, run.fraction, run.seed, fold) for fold in run.folds or [None]]
        table = pa.concat_tables(
            [read_table(each / layout.PREDICTIONS, columns, redo=each) for each in folders]
        )
        answered = self.folds.rows if contender.cross_validated else self._stored_rows("dev", "test")
        if run.folds:
            answered = np.concatenate([answered[self.folds.of_row == fold] for fold in run.folds])
        return self._own_items(table, answered, split, folders[-1] / layout.PREDICTIONS)

    def stored_metrics(self, fraction: Fraction) -> dict[str, Array]:
        """Per test item, counted on the subsets of this fraction. Empty where none are stored yet."""
        file = layout.metrics_file(self.root(self.cross_validated), fraction)
        if not file.exists():
            return {}
        measured = self.folds.rows if self.cross_validated else self._stored_rows("test")
        table = self._own_items(read_table(file, redo=file), measured, "test", file)
        return {name: table[name].to_numpy() for name in table.column_names}

    def _own_items(self, table: pa.Table, its_rows: Array, split: Split, file: Path) -> pa.Table:
        """From a table with a row for each item of `its_rows`, those of the split."""
        offsets = np.concatenate([[0], np.cumsum(np.diff(self.whole._all_gold.offsets)[its_rows])])
        with reading(file):
            if offsets[-1] != len(table):
                raise ValueError("it has the wrong length")
        order = np.argsort(its_rows)
        return _taken(
            table, items_of(offsets, order[np.searchsorted(its_rows, self.rows(split), sorter=order)])
        )

    # Rows

    @remembered
    def rows(self, split: Split) -> Array:
        """Positions in the stored tables, of rows that every contender in view has answered.

        Rungs have answers for the folds outside test, which serve as their dev.
        """
        found = self._stored_rows(split)
        if split == "test" and self.scope == "answered":
            in_folds = self.cross_validated and not self.folds.has_own_test
            found = np.intersect1d(
                self.folds.rows if in_folds else found,
                self.given(self.manifest.contenders[-1].key).rows_answered,
            )
        elif split == "test" and self.scope != "test":
            found = self.folds.rows[(self.folds.of_row != NO_FOLD) | (self.scope == "look")]
        elif split == "dev" and self.cross_validated:
            found = np.setdiff1d(self.folds.rows, self.rows("test"))
        elif split == "dev" and any(each.cross_validated for each in self.manifest.contenders):
            found = np.intersect1d(self.folds.rows, found)
        for each in self.manifest.contenders if split != "train" else ():
            if each.by_fold:
                answered = self.folds.rows[np.isin(self.folds.of_row, self.answered_folds(each))]
                found = np.intersect1d(found, answered)
        return found

    def training_rows(self, fraction: Fraction) -> Iterator[tuple[Array, Array]]:
        """For each model of a run: a mask of the test rows that it answered, and the rows that it learned from."""
        if not self.cross_validated:
            yield np.ones(len(self.rows("test")), bool), np.arange(self.n_train(fraction))
            return
        fold_of = self.tested_folds
        for fold in np.unique(fold_of).tolist():
            yield fold_of == fold, self.folds.rows[self.folds.training_rows([fold], fraction)]

    def n_train(self, fraction: Fraction) -> int:
        if self.cross_validated:
            return self.folds.n_train(np.unique(self.tested_folds).tolist(), fraction)
        return subset_size(self.dataset.rows["train"], fraction)

    @property
    def tested_folds(self) -> Array:
        return np.asarray(self.folds.of_row[np.searchsorted(self.folds.rows, self.rows("test"))])

    @remembered
    def gold(self, split: Split) -> Gold:
        return self.gold_of(self.rows(split))

    @property
    def error_digits(self) -> int:
        return self.task.error_digits(self.gold("test"))

    # Text

    @remembered
    def texts(self, split: Split) -> pa.Table:
        return _taken(self.all_texts, self.rows(split))

    def examples(self, rows: Array) -> list[Example]:
        return examples_in(self.all_texts, rows, self.task)


def examples_in(texts: pa.Table, rows: Array, task: Task) -> list[Example]:
    return [task.as_sent(**row) for row in texts.select(["text", "text_b", "words"]).take(rows).to_pylist()]


def _taken(table: pa.Table, rows: Array) -> pa.Table:
    """A run of rows needs no copy."""
    unbroken = len(rows) and (np.diff(rows) == 1).all()
    return table.slice(rows[0], len(rows)) if unbroken else table.take(rows)
