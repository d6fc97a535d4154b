"""Rows of a table to examples with one label each."""

from collections import Counter

from ...corpus import Example
from ...errors import DataError
from .. import limits
from ..wording import counted, quoted
from .cells import cell_list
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
    table.notes.append(
        f"text in {' and '.join(map(table.shown, texts))}, label in {table.shown(columns.label)}"
    )
    _rejoin_wide_rows(table, columns)
    others = _other_columns(table, {*texts, columns.label})
    labels = _labels(table, columns.label, literal_labels)
    examples, textless, unlabelled = [], [], []
    for row, number in zip(table.rows, table.numbers, strict=True):
        text = row[columns.text].strip()
        text_b = None if columns.text_b is None else row[columns.text_b].strip()
        label = labels[row[columns.label]]
        if not text or text_b == "":
            textless.append(number)
        elif not label:
            unlabelled.append(number)
        else:
            limits.refuse_long_text(max(text, text_b or "", key=len), f"{table.unit} {number}")
            examples.append(
                Example(text, label, text_b, extra={name: row[at] for name, at in others.items()})
            )
    if unlabelled and not examples:
        raise UnlabelledError(
            f"No row has a label in {table.shown(columns.label)}. Fill it in, or pass --label."
        )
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


def _labels(table: Table, column: int, literal: bool) -> dict[str, str]:
    """Each distinct cell's label, empty where it has none."""
    labels: dict[str, str] = {}
    for row, number in zip(table.rows, table.numbers, strict=True):
        cell = row[column]
        if cell in labels:
            continue
        items = cell_list(cell)
        if items is not None and len(set(map(str, items))) > 1:
            raise DataError(
                f"It has several labels per row: {quoted(', '.join(map(str, items)))} at "
                f"{table.unit} {number}. Keep one label for each row, "
                "or make one yes-or-no dataset for each label."
            )
        labels[cell] = cell if items is None else "".join(str(item) for item in items[:1] if item is not None)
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
                    f"where the others have {table.width}: {quoted((table.separator or ', ').join(row))}. "
                    "Put quotes around texts that hold the separator, or pass --separator."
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
