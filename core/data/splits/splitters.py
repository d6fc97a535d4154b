"""The ways to hold rows out: by content, by passage, by a group column, or by time. None of them reads a label."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np

from ...corpus import Example
from ...errors import DataError, Option, use
from ...scoring import Array
from ...study import FOLDS, Split
from ..dates import moments
from ..names import name_key
from ..wording import counted, listed, quoted
from .copies import near_copies, plain_text

# Where each split's lots begin, its share of the rows, and its most rows. Test is fold 0.
CARVED: dict[Split, tuple[float, float, int]] = {
    "test": (0, 1 / FOLDS, 10_000),
    "dev": (1 / FOLDS, 0.1, 2_000),
}
_UNEVEN = 0.5  # a fold this far from its due share has the lots spread out
_NO_DATE = ("-", "?", "na", "n/a", "nan", "nat", "none", "null", "unknown")


class Splitter:
    """By content: near copies form a group, and a hash of the group draws its lot."""

    tests_on_a_fold = True  # or else the test rows differ from the others on purpose

    def names(self, examples: Sequence[Example], copies: Array) -> list[str]:
        """What each row's group is called. Near copies take the first of their texts."""
        first: dict[int, str] = {}
        for copy, example in zip(copies.tolist(), examples, strict=True):
            text = "\n".join(map(plain_text, example.texts))
            first[copy] = min(text, first.get(copy, text))
        return [first[copy] for copy in copies.tolist()]

    def take(self, split: Split, examples: Sequence[Example], lots: Array, free: Array) -> Array:
        """A mask of the rows to hold out, from among the `free` ones."""
        start, share, most = CARVED[split]
        drawn = np.sort(lots[free & (lots >= start)])
        if not len(drawn):
            return np.zeros_like(free)
        # At least one group, however the lots fell.
        last = drawn[max(0, min(most, int(np.searchsorted(drawn, start + share))) - 1)]
        return np.asarray(free & (lots >= start) & (lots <= last))

    def refusal(self, examples: Sequence[Example]) -> DataError:
        cause = "It has too few distinct texts per label."
        return DataError(cause, "Check the text and label columns, or ", use("test"), ".")

    def note(self, train: Sequence[Example], carved: Mapping[Split, Sequence[Example]]) -> str:
        return ""


class ByPassage(Splitter):
    """A model that had seen a passage's other questions would know where its answers tend to stand."""

    def names(self, examples: Sequence[Example], copies: Array) -> list[str]:
        passages = [Example(example.texts[1]) for example in examples]
        return super().names(passages, near_copies(passages))

    def refusal(self, examples: Sequence[Example]) -> DataError:
        passages = counted(len({example.text_b for example in examples}), "passage")
        return DataError(f"It has {passages}, and each stays on one side.", "Add more, or ", use("test"), ".")

    def note(self, train: Sequence[Example], carved: Mapping[Split, Sequence[Example]]) -> str:
        splits = (("train", train), *carved.items())
        counts = ", ".join(f"{len({row.text_b for row in rows}):,} in {split}" for split, rows in splits)
        return f"Split by passage: {counts}." if carved else ""


class ByGroup(Splitter):
    def __init__(self, examples: Sequence[Example], choice: str) -> None:
        self.column = _column(examples, Option("group_by", quoted(choice)), choice)

    def names(self, examples: Sequence[Example], copies: Array) -> list[str]:
        by_text = super().names(examples, copies)
        return [
            f"\t{cell.casefold()}" if cell else text
            for cell, text in zip(cells_of(examples, self.column), by_text, strict=True)
        ]

    def refusal(self, examples: Sequence[Example]) -> DataError:
        groups = counted(len({cell.casefold() for cell in cells_of(examples, self.column)}), "value")
        cause = f"{quoted(self.column)} has {groups}, and no further group can be held out with its labels in train."
        return DataError(cause, "Choose a column with more groups, or drop ", Option("group_by"), ".")

    def note(self, train: Sequence[Example], carved: Mapping[Split, Sequence[Example]]) -> str:
        cells = {split: cells_of(rows, self.column) for split, rows in (("train", train), *carved.items())}
        counts = ", ".join(
            f"{len({cell.casefold() for cell in found if cell}):,} in {split}"
            for split, found in cells.items()
        )
        blank = sum(found.count("") for found in cells.values())
        alone = f" {counted(blank, 'row')} without a value went by text." if blank else ""
        given = " Your test rows are used as given, whatever their groups." * ("test" not in carved)
        return f"Split by {quoted(self.column)}, with each group on one side: {counts}.{alone}{given}"


class ByTime(Splitter):
    tests_on_a_fold = False

    def __init__(self, examples: Sequence[Example], choice: str) -> None:
        option = Option("time_by", quoted(choice))
        self.column = _column(examples, option, choice)
        try:
            self.times = moments(dict.fromkeys(filter(None, dates_of(examples, self.column))))
        except DataError as error:
            raise DataError(
                f"has no sure order: {error.finding.cause}", *error.finding.fix, what=option
            ) from error

    def take(self, split: Split, examples: Sequence[Example], lots: Array, free: Array) -> Array:
        """The latest rows, cut between two moments. Rows without a date count as the earliest."""
        _, share, most = CARVED[split]
        times = np.array([self.times.get(cell, -np.inf) for cell in dates_of(examples, self.column)])
        distinct, counts = np.unique(times[free & np.isfinite(times)], return_counts=True)
        if len(distinct) < 2:
            return np.zeros_like(free)
        from_here_on, size = counts[::-1].cumsum()[::-1], min(round(share * len(examples)), most)
        return np.asarray(free & (times >= distinct[1 + np.abs(from_here_on[1:] - size).argmin()]))

    def refusal(self, examples: Sequence[Example]) -> DataError:
        times = counted(len(set(self.times.values())), "distinct time")
        cause = f"{quoted(self.column)} has {times}, and too few rows come before the latest."
        return DataError(cause, "Choose a column with finer times, or drop ", Option("time_by"), ".")

    def note(self, train: Sequence[Example], carved: Mapping[Split, Sequence[Example]]) -> str:
        starts = ", ".join(
            f"{split} from {min(dates_of(rows, self.column), key=self.times.__getitem__)}"
            for split, rows in carved.items()
        )
        blank = dates_of(train, self.column).count("")
        undated = f" {counted(blank, 'row')} without a date stayed in train." if blank else ""
        return f"Split by {quoted(self.column)}, with the latest rows held out: {starts}.{undated}"


def draw_lots(names: Sequence[str], seed: int) -> Array:
    """A number from 0 to 1 per row, from its group's name alone. Its fold is that times five.

    Few or large groups can leave a fold nearly empty. The groups then keep their order, and are spaced by size.
    """
    digests = (hashlib.blake2b(f"{seed} {name}".encode(), digest_size=6).digest() for name in names)
    lots = np.array([int.from_bytes(each) for each in digests]) / 2**48
    shares = np.bincount((lots * FOLDS).astype(np.int64), minlength=FOLDS) / len(lots)
    if np.abs(shares * FOLDS - 1).max() <= _UNEVEN:
        return np.asarray(lots)
    _, group, sizes = np.unique(lots, return_inverse=True, return_counts=True)
    return np.asarray(((np.cumsum(sizes) - sizes) / len(lots) + 1e-9)[group])


def other_columns(examples: Sequence[Example]) -> list[str]:
    """The columns that are neither a text nor the label."""
    return list(examples[0].extra) if examples else []


def _column(examples: Sequence[Example], option: Option, choice: str) -> str:
    columns = other_columns(examples)
    alike = [name for name in columns if name_key(name) in (name_key(choice), f"column{choice}")]
    if choice not in columns and not alike:
        fix = f"Use one of: {listed(map(quoted, columns), 12)}." if columns else "It has none, so add one."
        raise DataError("is not a column beside the text and the label.", fix, what=option)
    column = choice if choice in columns else alike[0]
    if not any(cells_of(examples, column)):
        raise DataError("is an empty column.", "Fill it in, or choose another.", what=option)
    return column


def cells_of(examples: Sequence[Example], column: str) -> list[str]:
    return [example.extra.get(column, "").strip() for example in examples]


def dates_of(examples: Sequence[Example], column: str) -> list[str]:
    return ["" if cell.casefold() in _NO_DATE else cell for cell in cells_of(examples, column)]
