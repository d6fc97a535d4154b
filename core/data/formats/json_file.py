"""JSON and JSON Lines, in the shapes that scripts, pandas and annotation tools write."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from ...errors import DataError, Finding, use
from .. import limits, names
from ..options import ReadOptions
from ..tables.header import take_grid
from ..tables.table import Table, read_split_parts
from ..wording import listed, quoted
from . import label_studio, prodigy, squad
from .records import Numbered, cell_text, take_records

# Numbers stay as written, so a label is the file's own value.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]++|(?:```|//|#).*+)*+")  # also comments and Markdown fences
_OPENING = re.compile(r"""\{\s*["}]|\[\s*[\[{]|\[\s*\]\s*$|\[["\d].*,.*\] *\n""")


def looks_like_json(text: str) -> bool:
    gap = _BETWEEN_VALUES.match(text)
    start = gap.end() if gap else 0
    return bool(_OPENING.match(text[start : start + 2_000]))


def read_json(text: str, options: ReadOptions) -> Table:
    values, numbers = _values(text)
    level = values
    for _ in range(limits.MAX_JSON_DEPTH):
        containers = (item for item in level if isinstance(item, dict | list))
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
    if any(isinstance(item, dict | list) for item in level):
        raise _too_deep()
    if len(values) > 1:
        return _table(values, numbers, "line", options)
    document = whole = values[0] if values else []
    while isinstance(document, dict):
        parts = {
            name: value
            for name, value in document.items()
            if value and isinstance(value, list | dict) and not _is_list_of_texts(value)
        }
        joined = _join_keys(parts)
        if table := read_split_parts({name: partial(_read_document, parts[name]) for name in parts}, options):
            table.remarks |= {finding: [] for finding in joined}
            return table
        if len(document) > 1 or not isinstance(inner := next(iter(document.values()), None), dict):
            break
        document = inner
    return _read_document(whole, options)


def _join_keys(parts: dict[str, Any]) -> list[Finding]:
    """Rows under oos_test join those under test. Under a key of no split, rows like train's join train."""
    lists = sorted((name for name in parts if isinstance(parts[name], list)), key=len)
    plainest = {names.split_named(name): name for name in reversed(lists)}
    findings = []
    for name in lists:
        into = plainest.get(names.split_named(name) or "train", name)
        if into != name and _fields(parts[name][0]) == _fields(parts[into][0]):
            parts[into] = parts[into] + parts.pop(name)
            findings.append(Finding(f"Read the rows under {quoted(name)} with those under {quoted(into)}."))
    return findings


def _fields(row: object) -> object:
    return row.keys() if isinstance(row, dict) else len(row) if isinstance(row, list) else None


def _read_document(document: Any, options: ReadOptions) -> Table:
    values = _records(document)
    return _table(values, range(1, len(values) + 1), "record", options)


def _table(values: list[Any], numbers: Sequence[int], unit: str, options: ReadOptions) -> Table:
    limits.refuse_past(len(values), limits.MAX_ROWS, "rows")
    table = Table(format="json", unit=unit, notes=["JSON Lines" if unit == "line" else "JSON"])
    values = [_spacy_record(value) if isinstance(value, list) else value for value in values]
    if values and all(isinstance(value, list) for value in values):
        take_grid(table, [list(map(cell_text, value)) for value in values], numbers, options)
        return table
    records: Numbered = []
    for number, value in zip(numbers, values, strict=True):
        if value is not None and not isinstance(value, dict):
            cause = f"{table.place(number).capitalize()} is {quoted(cell_text(value))}, not an object."
            raise DataError(cause, 'Write each row as {"text": …, "label": …}.')
        records.append((number, value or {}))
    if squad.is_squad(records):
        table.unit = "question"
        take_records(table, squad.questions_in(records))
    elif label_studio.is_full_export(records):
        label_studio.take_full_export(table, records)
    elif prodigy.is_prodigy(records):
        prodigy.take_prodigy(table, records)
    else:  # doccano's records need no change
        take_records(table, records)
        label_studio.reduce_flat_export(table, records)
    return table


def _values(text: str) -> tuple[list[Any], list[int]]:
    """Every top-level value with its line, whether one, one a line, or pretty-printed in a row."""
    values, numbers = [], []
    start, end, line = 0, 0, 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except RecursionError:
            raise _too_deep() from None
        except json.JSONDecodeError as error:
            shown = quoted(text[max(start, error.pos - 20) : error.pos + 20])
            cause = f"Line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}): {shown}."
            raise DataError(cause, "Mend it, or ", use("format"), " if the file is not JSON.") from error
        values.append(value)
        numbers.append(line)
    return values, numbers


def _too_deep() -> DataError:
    cause = f"Its JSON is nested deeper than the limit of {limits.MAX_JSON_DEPTH} levels."
    return DataError(cause, "Export flat records with a text and a label.")


def _records(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        return [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):  # pandas "split"
        header = list(map(cell_text, document["columns"]))
        return [
            dict(zip(header, row, strict=False)) if isinstance(row, list) else row for row in document["data"]
        ]
    if isinstance(document.get("text"), str) or _is_list_of_words(document.get("tokens")):
        return [document]
    nested = {
        name: value
        for name, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict | list)
    }
    are_columns = any(names.name_key(name) in names.INPUTS - {"data"} for name in document)
    is_named = are_columns or any(names.name_key(name) in names.LABEL for name in document)
    values = list(document.values())
    if is_named and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not is_named and len(values) > 1 and all(map(_is_list_of_texts, values)):  # texts listed by class
        return [{"text": text, "label": label} for label, texts in document.items() for text in texts]
    if len(nested) > 1:
        raise DataError(
            f"It holds several lists of records: {listed(map(quoted, nested))}.",
            "Name them train, dev and test, or save each as a file of its own.",
        )
    if nested:
        return next(iter(nested.values()))
    if all(isinstance(value, dict) for value in values):
        if are_columns or all(key.isdecimal() for key in values[0]):  # pandas' default: column, then row
            keys = dict.fromkeys(key for value in values for key in value)
            limits.refuse_large_table(len(keys), len(values))
            return [{name: column.get(key) for name, column in document.items()} for key in keys]
        return _records(values[0]) if len(values) == 1 else values
    return [document]


def _is_list_of_words(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and " " not in item for item in value)


def _is_list_of_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and not item.isdecimal() for item in value)


def _spacy_record(value: list[Any]) -> Any:
    """spaCy's training tuples: [text, {"entities": […]}]."""
    is_tuple = len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], dict)
    return {"text": value[0], **value[1]} if is_tuple else value
