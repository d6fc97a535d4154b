"""Lists that stand in one cell, as JSON or as Python and NumPy print them."""

import ast
import json
import re
import warnings
from typing import Any

from .. import limits

_STRING = re.compile(r"'(?:[^'\\]|\\.)*+'" r'|"(?:[^"\\]|\\.)*+"')
_NUMPY_LIST = re.compile(rf"\[(?:\s*+(?:{_STRING.pattern}))++\s*\]")


def cell_list(cell: str) -> list[Any] | None:
    cell = cell.strip()
    if cell.startswith('{"choices":') and cell.endswith("}"):  # Label Studio's CSV
        cell = cell.partition(":")[2][:-1].strip()
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        value = _python_list(cell) if len(cell) <= 2 * limits.MAX_TEXT_CHARACTERS else None
    return value if isinstance(value, list) else None


def cell_items(cell: str) -> list[str]:
    """A list's items, or else the words."""
    items = cell_list(cell)
    return cell.split() if items is None else ["" if item is None else str(item) for item in items]


def _python_list(cell: str) -> object:
    if _NUMPY_LIST.fullmatch(cell):  # no commas, so Python would join the strings into one
        cell = f"[{','.join(_STRING.findall(cell))}]"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
