"""Rows of a table to examples with their labels."""

from collections import Counter
from dataclasses import replace
from itertools import chain

from ...corpus import Example
from ...errors import DataError, Finding, use
from ..options import ReadOptions
from ..wording import listed, quoted
from . import label_sets
from .columns import Columns
from .labels import are_numbers, is_number, label_key
from .table import TEXTLESS, Table, UnlabelledError

# What databases, spreadsheets and pandas write for "no value". NA and none are often real classes.
_SPREADSHEET_ERRORS = {"#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!"}
NO_LABEL = {"", "nan", "null", "n/a", "<na>", "\\n", "-", "?", *_SPREADSHEET_ERRORS}
_NO_NUMBER = {"na", "none"}
_UNLABELLED = "Left out {row} without a label"
_NONE_APPLIES = "Took an empty cell to mean that no label applies, in {row}"
_DISPUTED = "Used the last person's labels in {row} where people differ"

Labels = tuple[str, ...]


def labelled_examples(table: Table, columns: Columns, options: ReadOptions) -> tuple[list[Example], Columns]:
    """The columns come back with `joiners` where rows may have several labels."""
    shown = listed(map(table.shown, columns.one_hot or [columns.label]))
    table.notes.append(f"text in {' and '.join(map(table.shown, columns.texts))}, label in {shown}")
    _rejoin_wide_rows(table, columns)
    extras = table.extras(*columns.texts, columns.label, *columns.one_hot)
    labels, joiners = _labels(table, columns, options)
    several = joiners is not None
    if several:
        table.notes[-1] += ", any number of labels a row"
    examples = []
    for row, own, number in zip(table.rows, labels, table.numbers, strict=True):
        text = row[columns.text].strip()
        text_b = None if columns.text_b is None else row[columns.text_b].strip()
        if not text or text_b == "":
            table.warn_at(number, TEXTLESS)
        elif own is None or not (own or several):
            table.warn_at(number, _UNLABELLED)
        else:
            label, tags = ("", own) if several else (own[0], ())
            examples.append(table.placed(Example(text, label, text_b, (), tags, extras(row)), number))
    if not any(labels) or (not examples and Finding(_UNLABELLED) in table.remarks):
        raise UnlabelledError(
            f"No row has a label in {table.shown(columns.label)}.", "Fill it in, or ", use("label"), "."
        )
    return examples, replace(columns, joiners=joiners)


def _labels(table: Table, columns: Columns, options: ReadOptions) -> tuple[list[Labels | None], str | None]:
    """Each row's, or None where it was not labelled. With the signs that join them, or None for one a row."""
    if columns.one_hot:
        rows, joiners = label_sets.from_flags(table, columns.one_hot), columns.joiners
    else:
        rows, joiners = _labels_in_cells(table, columns, options)
    longest = max((row or () for row in rows), key=len)
    if options.target == "class":
        return [row and ("; ".join(sorted(row)),) for row in rows], None
    if len(longest) > 1 and options.target == "number":
        raise DataError(f"A row has several labels, {quoted(', '.join(longest))}.", "Keep one number a row.")
    return rows, "" if joiners is None and (options.wants_labels or len(longest) > 1) else joiners


def _labels_in_cells(
    table: Table, columns: Columns, options: ReadOptions
) -> tuple[list[Labels | None], str | None]:
    column = [row[columns.label] for row in table.rows]
    cells = Counter(column)
    lists = label_sets.from_lists(cells)
    missing = _missing([*(cells.keys() - lists.keys()), *chain(*lists.values())], options.target == "class")

    def is_label(value: str) -> bool:
        return value.strip().casefold() not in missing

    plain = Counter({cell: count for cell, count in cells.items() if cell not in lists and is_label(cell)})
    joiners = _joiners(table, plain, options) if columns.joiners is None else columns.joiners
    found = {cell: label_sets.split(cell, joiners) if joiners else [cell] for cell in plain} | lists
    labels = {cell: tuple(dict.fromkeys(filter(is_label, own))) for cell, own in found.items()}
    # Joined labels have no other way to say that none applies.
    if (joiners or options.wants_labels) and not lists:
        table.warn_where(lambda row: not row[columns.label].strip(), _NONE_APPLIES)
        labels |= {cell: () for cell in cells if not cell.strip()}
    if disputed := {*filter(label_sets.is_disputed, lists)}:
        table.warn_where(lambda row: row[columns.label] in disputed, _DISPUTED)
    return [*map(labels.get, column)], joiners


def _joiners(table: Table, cells: Counter[str], options: ReadOptions) -> str | None:
    if options.wants_labels:
        signs = label_sets.JOINERS + " " * (options.task == "multilabel")
        held = (sign for sign in signs if any(len(label_sets.split(cell, sign)) > 1 for cell in cells))
        return label_sets.joiners_in(cells) or next(held, None)
    stripped = {cell.strip() for cell in cells}
    are_quantities = are_numbers(cells, table.separator == ";") and not any(c.count(",") > 1 for c in cells)
    if options.target or are_quantities or label_sets.may_be_decimals(stripped):
        return None
    if joiners := label_sets.joiners_in(cells):
        example = next(cell for cell in cells if len(label_sets.split(cell, joiners)) > 1)
        cause = f"Took cells such as {quoted(example)} to hold several labels."
        table.warn(cause, "If each combination is a class, ", use("target", "class"), ".")
    return joiners or None


def _missing(labels: list[str], literal: bool) -> set[str]:
    """What stands for no label. With `literal`, only an empty cell does."""
    missing = {""} if literal else NO_LABEL
    present = {label.strip().casefold() for label in labels} - missing
    if present == {"+"} or present == {"+", "0"}:
        return missing - {"-"}
    if not literal and present - _NO_NUMBER and all(map(is_number, present - _NO_NUMBER)):
        return missing | _NO_NUMBER
    return missing


def _rejoin_wide_rows(table: Table, columns: Columns) -> None:
    """An unquoted separator in a text makes its row too wide. The label's place shows how to undo it."""
    wide = [at for at, row in enumerate(table.rows) if len(row) > table.width]
    if not wide:
        return
    known = {label_key(row[columns.label]) for row in table.rows if not any(row[table.width :])} - {""}
    padding = min(map(len, table.rows)) - table.width if len(wide) == len(table.rows) else 0
    joined = {at: table.rejoined(table.rows[at], columns.text) for at in wide}
    after_joining = Counter(label_key(row[columns.label]) for row in joined.values())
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
                raise table.too_wide(table.numbers[at], row)
        table.rows[at] = joined[at]
        table.warn_at(
            table.numbers[at], f"Kept an unquoted {table.separator!r} as part of the text in {{row}}"
        )
