"""Lists and objects that stand in one cell, as JSON or as Python and NumPy print them."""

import ast
import json
import re
import warnings
from typing import Any

from .. import limits
from .labels import whole_number

_ITEM = re.compile(r"'(?:[^'\\]|\\.)*+'" r'|"(?:[^"\\]|\\.)*+"' r"|-?\d++\.?\d*+|True|False")
_NUMPY_LIST = re.compile(rf"\[(?:\s*+(?:{_ITEM.pattern})(?=[\s\]]))++\s*\]")
_NUMPY_CALL = re.compile(r"array\((\[.*\])(?:,\s*dtype=[^()]*)?\)", re.DOTALL)
_NUMPY_FIELD = re.compile(rf"(?<=: )array\((\[(?:[\s,]|{_ITEM.pattern})*+\])(?:,\s*dtype=[^()]*)?\)")
_NUMPY_SCALAR = re.compile(rf"\bnp\.\w+\(({_ITEM.pattern})\)")
_FLAGS = {"1": True, "true": True, "0": False, "false": False, "": False}


def cell_value(cell: str) -> object:
    """None unless the cell holds a list or an object."""
    cell = cell.strip()
    if call := _NUMPY_CALL.fullmatch(cell):
        cell = call[1]
    if cell[:1] + cell[-1:] not in ("[]", "{}"):
        return None
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return _python_value(cell) if len(cell) <= 2 * limits.MAX_TEXT_CHARACTERS else None


def cell_list(cell: str) -> list[Any] | None:
    value = cell_value(cell)
    return value if isinstance(value, list) else None


def cell_items(cell: str) -> list[str]:
    """A list's items, or else the words."""
    items = cell_list(cell)
    return cell.split() if items is None else ["" if item is None else str(item) for item in items]


def flag(value: object) -> bool | None:
    """What a 0 or a 1 says, however it is spelt. None for any other value."""
    spelt = str(value).strip().lower()
    return _FLAGS.get(whole_number(spelt) or spelt)


def _python_value(cell: str) -> object:
    cell = _NUMPY_SCALAR.sub(r"\1", cell)
    if cell.startswith("{"):
        cell = _NUMPY_FIELD.sub(r"\1", cell)
    if _NUMPY_LIST.fullmatch(cell):  # no commas, so Python would join the strings into one
        cell = f"[{','.join(_ITEM.findall(cell))}]"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
