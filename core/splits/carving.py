"""Held-out rows chosen by a column: whole groups, or the latest rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..corpus import Example
from ..data.dates import moments
from ..data.names import name_key
from ..data.wording import counted, listed, quoted
from ..errors import DataError
from ..scoring import Array


def other_columns(examples: Sequence[Example]) -> list[str]:
    """The columns that are neither a text nor the label."""
    return list(examples[0].extra) if examples else []


def _column(examples: Sequence[Example], choice: str, flag: str) -> str:
    columns = other_columns(examples)
    alike = [name for name in columns if name_key(name) in (name_key(choice), f"column{choice}")]
    if choice not in columns and not alike:
        fix = f"Use one of: {listed(map(quoted, columns), 12)}." if columns else "It has none, so add one."
        raise DataError(f"{flag} {quoted(choice)} is not a column beside the text and the label. {fix}")
    column = choice if choice in columns else alike[0]
    if not any(_cells(examples, column)):
        raise DataError(f"{flag} {quoted(choice)}: The column is empty. Fill it in, or choose another.")
    return column


def _cells(examples: Sequence[Example], column: str) -> list[str]:
    return [example.extra.get(column, "").strip() for example in examples]


@dataclass(frozen=True)
class ByGroup:
    column: str

    @classmethod
    def of(cls, examples: Sequence[Example], choice: str) -> "ByGroup":
        return cls(_column(examples, choice, "--group-by"))

    def take(
        self, examples: Sequence[Example], size: int, strata: Array, rng: np.random.Generator
    ) -> list[int]:
        """Groups in random order, while they bring the count nearer to `size`. Each stratum keeps a row."""
        members: dict[object, list[int]] = {}
        for row, cell in enumerate(_cells(examples, self.column)):
            members.setdefault(cell.casefold() or examples[row].texts, []).append(row)
        groups, left = list(members.values()), Counter(strata.tolist())
        taken: list[int] = []
        too_large = []
        for index in rng.permutation(len(groups)):
            group, needs = groups[index], Counter(strata[groups[index]].tolist())
            if any(left[stratum] == count for stratum, count in needs.items()):
                continue
            if 2 * len(taken) + len(group) < 2 * size:
                taken += group
                left.subtract(needs)
            else:
                too_large.append(group)
        return taken or min(too_large, key=len, default=[])

    def refusal(self, examples: Sequence[Example]) -> str:
        groups = counted(len({cell.casefold() for cell in _cells(examples, self.column)}), "value")
        return (
            f"{quoted(self.column)} has {groups}, and no further group can be held out with every label "
            "left in train. Choose a column with more groups, or drop --group-by."
        )

    def note(self, train: Sequence[Example], carved: dict[str, Sequence[Example]]) -> str:
        cells = {split: _cells(rows, self.column) for split, rows in {"train": train, **carved}.items()}
        counts = ", ".join(
            f"{len({cell.casefold() for cell in found if cell}):,} in {split}"
            for split, found in cells.items()
        )
        blank = sum(found.count("") for found in cells.values())
        alone = f" {counted(blank, 'row')} without a value went by text." if blank else ""
        return f"Split by {quoted(self.column)}, with each group on one side: {counts}.{alone}"


@dataclass(frozen=True)
class ByTime:
    column: str
    times: dict[str, float]  # by cell

    @classmethod
    def of(cls, examples: Sequence[Example], choice: str) -> "ByTime":
        column = _column(examples, choice, "--time-by")
        try:
            return cls(column, moments(dict.fromkeys(filter(None, _cells(examples, column)))))
        except DataError as error:
            raise DataError(f"--time-by {quoted(choice)}: {error}") from error

    def take(
        self, examples: Sequence[Example], size: int, strata: Array, rng: np.random.Generator
    ) -> list[int]:
        """The latest rows, cut between two moments. Rows without a date count as the earliest."""
        times = np.array([self.times.get(cell, -np.inf) for cell in _cells(examples, self.column)])
        distinct, counts = np.unique(times[np.isfinite(times)], return_counts=True)
        if len(distinct) < 2:
            return []
        from_here_on = counts[::-1].cumsum()[::-1]
        start = distinct[1 + np.abs(from_here_on[1:] - size).argmin()]
        return [int(row) for row in np.flatnonzero(times >= start)]

    def refusal(self, examples: Sequence[Example]) -> str:
        return (
            f"{quoted(self.column)} has {counted(len(set(self.times.values())), 'distinct time')}, and too few "
            "rows come before the latest. Choose a column with finer times, or drop --time-by."
        )

    def note(self, train: Sequence[Example], carved: dict[str, Sequence[Example]]) -> str:
        starts = ", ".join(
            f"{split} from {min(_cells(rows, self.column), key=self.times.__getitem__)}"
            for split, rows in carved.items()
        )
        blank = _cells(train, self.column).count("")
        undated = f" {counted(blank, 'row')} without a date stayed in train." if blank else ""
        return f"Split by {quoted(self.column)}, with the latest rows held out: {starts}.{undated}"
