"""The rows of a first look, and which of them each of its models learns from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from ..scoring import Array
from ..study import NO_FOLD, subset_size


@dataclass(frozen=True)
class Folds:
    rows: Array  # ascending positions in the stored tables; the other arrays count in these
    of_row: Array
    order: Array  # of the rows that models may learn from; a subset is a prefix of what its folds leave
    most_rows: int | None = None  # that one model learns from
    # Extra training rows follow the study's own. For each, the fold that holds a near copy of it, or -1.
    extra: Array = field(default_factory=lambda: np.empty(0, np.int8))

    @classmethod
    def of(
        cls,
        ids: Sequence[str],
        folds: Array,
        test: Array,
        sample: int | None = None,
        most_rows: int | None = None,
    ) -> "Folds":
        """A sample is the rows with the lowest content hashes. Test rows outside it are scored, and teach nothing."""
        order = np.argsort(np.array(ids), kind="stable")
        order = order[folds[order] != NO_FOLD][:sample]
        rows = np.union1d(order, test)
        return cls(rows, folds[rows], np.searchsorted(rows, order), most_rows)

    @cached_property
    def present(self) -> list[int]:
        return [fold for fold in np.unique(self.of_row).tolist() if fold != NO_FOLD]

    @property
    def has_own_test(self) -> bool:
        """Whether the test rows lie outside the folds, as given ones do."""
        return bool((self.of_row[: len(self.rows)] == NO_FOLD).any())

    @property
    def n_learned(self) -> int:
        """Of the study's own rows, by the model that leaves out no fold."""
        return len(self.order[: self.most_rows])

    @property
    def tested(self) -> list[int]:
        """The folds whose rows give a model's score. The first holds the test split."""
        return [NO_FOLD] if self.has_own_test else self.present

    def with_added(self, extra: Array, unlabelled: int) -> "Folds":
        """For the solver of a table that goes on with such rows. They are in no fold, so they judge nothing."""
        added = np.full(len(extra) + unlabelled, NO_FOLD, self.of_row.dtype)
        return replace(self, of_row=np.append(self.of_row, added), extra=extra)

    def training_rows(self, without: Collection[int], fraction: Fraction) -> Array:
        pool = self.order[~np.isin(self.of_row[self.order], list(without))][: self.most_rows]
        extra = len(self.rows) + np.flatnonzero(~np.isin(self.extra, list(without)))
        return np.append(pool[: subset_size(len(pool), fraction)], extra)

    def n_train(self, tested_folds: Collection[int], fraction: Fraction) -> int:
        return round(float(np.mean([len(self.training_rows([fold], fraction)) for fold in tested_folds])))
