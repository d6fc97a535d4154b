"""Records with named fields, as JSON and Parquet hold them, to a table."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .. import limits
from ..tables.table import Table

_ROWS_BETWEEN_CHECKS = 1_000
_SURROGATE = re.compile("[\ud800-\udfff]")  # of an emoji cut in two, which cannot be stored as UTF-8

Record = dict[str, Any]
Numbered = list[tuple[int, Record]]


def objects(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def take_records(table: Table, records: Iterable[tuple[int, Mapping[str, object]]]) -> None:
    """Nested objects become dotted columns; lists stay whole, as JSON in one cell."""
    columns: dict[str, None] = {}
    for number, record in records:
        cells: dict[str, str] = {}
        _flatten(record, "", cells)
        if not cells.keys() <= columns.keys() or not number % _ROWS_BETWEEN_CHECKS:
            columns |= dict.fromkeys(cells)
            limits.refuse_large_table(len(table.rows), len(columns))
        row = [cells.get(name, "") for name in columns]
        if not all(map(str.isascii, row)) and any(map(_SURROGATE.search, row)):
            table.warn_at(number, "Replaced half of a character with \ufffd in {row}")
            row = [_SURROGATE.sub("\ufffd", cell) for cell in row]
        table.add(number, row)
    limits.refuse_large_table(len(table.rows), len(columns))
    table.names, table.width = [_SURROGATE.sub("\ufffd", name) for name in columns], len(columns)
    for row in table.rows:
        row.extend([""] * (table.width - len(row)))


def _flatten(record: Mapping[str, object], prefix: str, cells: dict[str, str]) -> None:
    for name, value in record.items():
        if isinstance(value, dict) and "choices" not in value:  # which is one answer in Label Studio
            _flatten(value, f"{prefix}{name}.", cells)
        else:
            cells[f"{prefix}{name}"] = cell_text(value)


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
