"""Rows of a table to examples with one label each."""

import re
from collections import Counter

from ...corpus import Example
from ...errors import DataError, use
from .. import limits
from ..wording import counted, listed, quoted
from .cells import cell_value, flag
from .columns import Columns
from .labels import is_number, label_key
from .table import Table, UnlabelledError

# What databases, spreadsheets and pandas write for "no value". NA and none are often real classes.
_NO_LABEL = {
    "",
    "nan",
    "null",
    "n/a",
    "#n/a",
    "<na>",
    "\\n",
    "-",
    "?",
    "#value!",
    "#ref!",
    "#div/0!",
    "#name?",
}
_NO_NUMBER = {"na", "none"}


def labelled_examples(table: Table, columns: Columns, literal_labels: bool) -> list[Example]:
    """With `literal_labels`, only an empty cell is a missing label."""
    texts = [columns.text] if columns.text_b is None else [columns.text, columns.text_b]
    shown = listed(map(table.shown, columns.one_hot or [columns.label]))
    table.notes.append(f"text in {' and '.join(map(table.shown, texts))}, label in {shown}")
    _rejoin_wide_rows(table, columns)
    others = _other_columns(table, {*texts, columns.label, *columns.one_hot})
    cells = (
        _one_hot_cells(table, columns.one_hot) if columns.one_hot else [r[columns.label] for r in table.rows]
    )
    labels = _labels(table, cells, literal_labels or bool(columns.one_hot))
    examples, textless, unlabelled = [], [], []
    for row, cell, number in zip(table.rows, cells, table.numbers, strict=True):
        text = row[columns.text].strip()
        text_b = None if columns.text_b is None else row[columns.text_b].strip()
        label = labels[cell]
        if not text or text_b == "":
            textless.append(number)
        elif not label:
            unlabelled.append(number)
        else:
            if len(text) + len(text_b or "") > limits.MAX_TEXT_CHARACTERS:
                limits.refuse_long_text(max(text, text_b or "", key=len), f"{table.unit} {number}")
            extra = {name: row[at] for name, at in others.items()} if others else {}
            examples.append(Example(text, label, text_b, (), (), extra))
    if unlabelled and not examples:
        raise UnlabelledError(
            f"No row has a label in {table.shown(columns.label)}.", "Fill it in, or ", use("label"), "."
        )
    table.left_out = frozenset((*textless, *unlabelled))
    table.warn(textless, "Left out {} without text")
    table.warn(unlabelled, "Left out {} without a label")
    return examples


def _other_columns(table: Table, used: set[int]) -> dict[str, int]:
    others: dict[str, int] = {}
    for column in range(table.width):
        is_named = bool(table.names and table.names[column])
        if column not in used and (is_named or any(row[column] for row in table.rows)):
            name = table.name(column)
            others[f"{name} ({column + 1})" if name in others else name] = column
    return others


def _one_hot_cells(table: Table, columns: tuple[int, ...]) -> list[str]:
    """The name of the column that holds each row's 1, less what all names start with, such as `cats.`."""
    first = table.name(columns[0])
    openings = (first[: gap.end()] for gap in re.finditer(r"[\W_]+", first[:-1]))
    shared = max((o for o in openings if all(table.name(at).startswith(o) for at in columns)), default="")
    classes = {at: table.name(at).removeprefix(shared) for at in columns}
    return [
        _single(table, [name for at, name in classes.items() if flag(row[at]) is not False], number)
        for row, number in zip(table.rows, table.numbers, strict=True)
    ]


def _single(table: Table, labels: list[str], number: int) -> str:
    if len(set(labels)) > 1:
        raise DataError(
            f"It has several labels per row: {quoted(', '.join(labels))} at {table.unit} {number}.",
            "Keep one label for each row, or make one yes-or-no dataset for each label.",
        )
    return "".join(labels[:1])


def _listed_labels(value: object) -> list[str] | None:
    """Of a list of labels, a vector of 0 and 1, or an object that gives each class a 0 or a 1."""
    if isinstance(value, list) and (len(value) < 2 or None in map(flag, value)):
        return [str(item) for item in value if item is not None]
    if isinstance(value, list):
        return [str(at) for at, item in enumerate(value) if flag(item)]
    if isinstance(value, dict) and "choices" in value:  # Label Studio
        return _listed_labels(value["choices"])
    return (
        [str(name) for name in value if flag(value[name]) is not False] if isinstance(value, dict) else None
    )


def _labels(table: Table, cells: list[str], literal: bool) -> dict[str, str]:
    """Each distinct cell's label, empty where it has none."""
    labels: dict[str, str] = {}
    for cell, number in zip(cells, table.numbers, strict=True):
        if cell not in labels:
            items = _listed_labels(cell_value(cell))
            labels[cell] = cell if items is None else _single(table, items, number)
    missing = {""} if literal else _NO_LABEL
    present = {label.strip().casefold() for label in labels.values()} - missing
    if present == {"+"} or present == {"+", "0"}:
        missing = missing - {"-"}
    elif not literal and present - _NO_NUMBER and all(map(is_number, present - _NO_NUMBER)):
        missing = missing | _NO_NUMBER
    return {cell: "" if label.strip().casefold() in missing else label for cell, label in labels.items()}


def _rejoin_wide_rows(table: Table, columns: Columns) -> None:
    """An unquoted separator in a text makes its row too wide. The label's place shows how to undo it."""
    wide = [at for at, row in enumerate(table.rows) if len(row) > table.width]
    if not wide:
        return
    known = {label_key(row[columns.label]) for row in table.rows if not any(row[table.width :])} - {""}
    padding = min(map(len, table.rows)) - table.width if len(wide) == len(table.rows) else 0
    joined = {at: _joined(table, table.rows[at], columns.text) for at in wide}
    after_joining = Counter(label_key(row[columns.label]) for row in joined.values())
    mended = []
    for at in wide:
        row, label = table.rows[at], label_key(joined[at][columns.label])
        if not any(map(str.strip, row[table.width :])):
            # Padding, unless it is an unlabelled text with a separator in it, which leaves a piece of prose.
            if padding or columns.label < columns.text or not row[columns.label].startswith(" "):
                continue
            joined[at] = [*row[: columns.text], (table.separator or "").join(row[columns.text : -1]), ""]
            if len(joined[at]) != table.width:
                continue
        else:
            is_stray_cell = label_key(row[columns.label]) in known and label not in known
            is_label = (
                label in known or after_joining[label] > 1 or is_number(label) or columns.label < columns.text
            )
            if table.separator is None or columns.text_b is not None or is_stray_cell or not is_label:
                raise DataError(
                    f"{table.unit.capitalize()} {table.numbers[at]} has {counted(len(row), 'cell')} "
                    f"where the others have {table.width}: {quoted((table.separator or ', ').join(row))}.",
                    "Put quotes around texts that hold the separator, or ",
                    use("separator"),
                    ".",
                )
        table.rows[at] = joined[at]
        mended.append(table.numbers[at])
    table.warn(mended, f"Kept an unquoted {table.separator!r} as part of the text in {{}}")


def _joined(table: Table, row: list[str], text: int) -> list[str]:
    cells = list(row)
    while len(cells) > table.width and not cells[-1]:
        cells.pop()
    end = text + len(cells) - table.width + 1
    return [*cells[:text], (table.separator or "").join(cells[text:end]), *cells[end:]]
