"""A file's first rows and the guess at its columns, for a person to confirm or correct."""

from dataclasses import dataclass
from pathlib import Path

from ..corpus import Kind
from ..errors import DataError
from .columns import choose_columns
from .detect import read_table
from .options import ReadOptions
from .table import Table
from .tagged_columns import find_tagged_columns

PREVIEW_ROWS = 5
_SHOWN_CHARACTERS = 300


@dataclass(frozen=True)
class Preview:
    """Columns are positions from 0. The guesses are None where the readers could make none."""

    names: list[str]
    choices: list[str]  # for each column, the value of --text or --label that picks it
    rows: list[list[str]]
    kind: Kind | None = None
    text: int | None = None
    text_b: int | None = None
    label: int | None = None


def preview_file(path: Path, options: ReadOptions) -> Preview | None:
    """None where the file is no table at all. Reading it as a corpus then says why."""
    try:
        table = read_table(path, options, {})
    except DataError:
        return None
    columns = range(table.width)
    shown = (
        [table.name(at) for at in columns],
        [_choice(table, at) for at in columns],
        [[row[at][:_SHOWN_CHARACTERS] for at in columns] for row in table.rows[:PREVIEW_ROWS]],
    )
    if not table.rows or not table.width:
        return None
    try:
        if tagged := find_tagged_columns(table, options):
            return Preview(*shown, "tagging", tagged.text, None, tagged.tags)
        found = choose_columns(table, options)
    except DataError:
        return Preview(*shown)
    return Preview(
        *shown, "sentence" if found.text_b is None else "pair", found.text, found.text_b, found.label
    )


def _choice(table: Table, column: int) -> str:
    name = table.names[column] if table.names else ""
    return name if name and table.named(name) == column else str(column + 1)
