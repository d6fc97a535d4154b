"""A file's first rows and the guess at its columns, for a person to confirm or correct."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..corpus import Corpus, Kind
from ..errors import DataError
from ..tasks.answers import in_full
from ..tasks.questions import KINDS, Questions
from .formats.detect import read_table
from .options import ReadOptions
from .split_file import find_columns
from .tables.table import Table
from .tables.text_lists import spread_text_lists

PREVIEW_ROWS = 5
_SHOWN_CHARACTERS = 200
_VALUE_BANDS = 10


@dataclass(frozen=True)
class Preview:
    """Columns are positions from 0. The guesses are None where the readers could make none."""

    names: list[str]
    choices: list[str]  # for each column, the option's value that picks it; none if fixed
    rows: list[list[str]]
    kind: Kind | None = None
    text: int | None = None
    text_b: int | None = None
    label: int | None = None
    sheets: Sequence[str] = ()


def preview_file(path: Path, options: ReadOptions) -> Preview | None:
    """None where the file is no table at all. Reading it as a corpus then says why."""
    try:
        table = read_table(path, options)
    except DataError:
        return None
    if not table.rows or not table.width:
        return None
    try:
        spread_text_lists(table, options)
        found = find_columns(table, options)
    except DataError:
        found = None
    names, choices = [*map(table.name, table.columns)], [_choice(table, at) for at in table.columns]
    rows = [[*map(_cut, row[: table.width])] for row in table.rows[:PREVIEW_ROWS]]
    if found is None:
        return Preview(names, choices, rows, sheets=table.sheets)
    return Preview(names, choices, rows, found.kind, found.text, found.text_b, found.label, table.sheets)


def preview_corpus(corpus: Corpus) -> Preview:
    """For a catalogue entry, whose reading is fixed. Rows come from all over it, as many are sorted by label."""
    names, is_pair = corpus.about.label_names, corpus.kind == "pair"
    rows = [
        [*map(_cut, row.texts), _cut(" ".join(row.tags) or names.get(row.label, row.label))]
        for row in corpus.train[:: len(corpus.train) // PREVIEW_ROWS + 1]
    ]
    headers = ["Text", *["Second text"] * is_pair, "Tags" if corpus.kind == "tagging" else "Label"]
    return Preview(headers, [], rows, corpus.kind, 0, 1 if is_pair else None, len(headers) - 1)


def balance(corpus: Corpus) -> list[tuple[str, int]]:
    """Training rows by class or entities by type, the most first; for regression, rows by band of values."""
    if corpus.regression:
        counts, edges = np.histogram([float(row.label) for row in corpus.train], _VALUE_BANDS)
        return [
            (" to ".join(map(in_full, edges[at : at + 2])), int(count)) for at, count in enumerate(counts)
        ]
    if corpus.target == "span":
        return Counter(KINDS[kind] for kind in Questions.strata(corpus.train)).most_common()
    found = Counter(dict.fromkeys(corpus.label_counts(), 0))
    found.update(corpus.counts_in(corpus.train))
    return [(corpus.about.label_names.get(label, label), count) for label, count in found.most_common()]


def _cut(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"


def _choice(table: Table, column: int) -> str:
    name = table.names[column] if table.names else ""
    return name if name and table.named(name) == column else str(column + 1)
