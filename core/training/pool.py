"""The rows that cross-validated models learn from: the study's own, then extra labelled ones, then unlabelled ones."""

from contextlib import ExitStack
from fractions import Fraction

import numpy as np
import pyarrow as pa

from ..corpus import Example
from ..errors import Option, StudyError
from ..models.contenders import linear_kind
from ..models.contenders.base import Advance
from ..models.contenders.workspace import Workspace
from ..models.embeddings.inputs import inputs_for
from ..models.fitting.folds import CrossValidation, Solver
from ..scoring import Array, Predictions
from ..store import layout
from ..store.feature_owners import owner_of
from ..store.files import flatten, read_table
from ..store.folds import Folds
from ..store.read import Study, examples_in
from ..study import Contender, Split

_DEV_SHARE, _MOST_DEV_ROWS = 0.1, 1000


class Pool:
    """Its rows are counted from 0, as those of its `folds` are. Unlabelled ones have gold values that mean nothing."""

    def __init__(self, study: Study, folds: Folds | None = None, with_unlabelled: bool = False) -> None:
        self._study, own = study, folds or study.folds
        extra = _added(study, layout.EXTRA, study.manifest.extra is not None, "extra_train")
        unlabelled = _added(study, layout.UNLABELLED, with_unlabelled, "unlabelled")
        added, gold = pa.concat_tables([extra, unlabelled]), study.gold_of(own.rows)
        values, offsets = flatten(added["gold"])
        self.folds = own.with_added(extra["fold"].to_numpy(), len(unlabelled))
        self.gold = study.task.gold(
            np.append(gold.values, values), np.append(gold.offsets, gold.offsets[-1] + offsets[1:])
        )
        self.basis = np.append(
            own.order, len(own.rows) + np.arange(len(extra))
        )  # all that may be learned from
        self._texts = pa.concat_tables(
            [study.all_texts.take(own.rows), added.select(layout.TEXT_SCHEMA.names)]
        ).combine_chunks()
        self._unlabelled_copy_in = unlabelled["fold"].to_numpy()

    def rows_of(self, fold: int) -> Array:
        """The study's own rows in it."""
        return np.flatnonzero(self.folds.of_row[: len(self.folds.rows)] == fold)

    def splits_for(self, fold: int, fraction: Fraction, needs_dev: bool) -> dict[Split, Array]:
        """A refit on all rows has none to be tested on, and answers two of its own."""
        learned = self.folds.training_rows([fold], fraction)
        own, test = learned[learned < len(self.folds.rows)], self.rows_of(fold)
        dev = own[: min(_MOST_DEV_ROWS, max(1, round(_DEV_SHARE * len(own)))) if needs_dev else 0]
        return {"train": learned[len(dev) :], "dev": dev, "test": test if len(test) else own[:2]}

    def unlabelled_for(self, fold: int) -> Array:
        """Without the near copies of that fold's rows."""
        first = len(self.gold) - len(self._unlabelled_copy_in)
        return first + np.flatnonzero(self._unlabelled_copy_in != fold)

    def workspace(self, device: str, caches: ExitStack | None, rows: Array | None = None) -> Workspace:
        task, texts = self._study.task, self._texts if rows is None else self._texts.take(rows)
        seed, owner = self._study.manifest.seed, owner_of(self._study.manifest.model_dump())
        return Workspace(task, inputs_for(task, texts), seed, device, caches, owner)

    def cross_validation(
        self, rung: Contender, device: str | None = None, advance: Advance = lambda share: None
    ) -> CrossValidation:
        """Of a linear model."""
        return CrossValidation(self._study.task, self.gold, self.folds, self.solver(rung, device, advance))

    def solver(
        self, rung: Contender, device: str | None = None, advance: Advance = lambda share: None
    ) -> Solver:
        with ExitStack() as resources:
            where = "cpu"
            if rung.dimension:  # TF-IDF does without torch
                from ..models.nn.device import pick_device
                from ..models.nn.memory import memory_explained

                resources.enter_context(memory_explained(chosen := pick_device(device or "auto")))
                where = str(chosen)
            workspace = self.workspace(where, resources)
            return next(linear_kind(rung).features([rung], workspace, self.gold, self.basis, advance))

    def examples(self, rows: Array) -> list[Example]:
        return examples_in(self._texts, rows, self._study.task)

    def answers_on(self, rows: Array, on_every_row: Predictions) -> Predictions:
        return on_every_row.take(self.gold.items_of(rows))


def _added(study: Study, name: str, wanted: bool, option: str) -> pa.Table:
    if not wanted:
        return layout.ADDED_SCHEMA.empty_table()
    if not (study.path / name).exists():
        raise StudyError(
            f"The study {study.path.name} lacks the rows that it was given as ", Option(option), "."
        )
    return read_table(study.path / name)
