"""The labels in a row's cells: joined in one, as a list, as a vector of 0 and 1, or as a column for each."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from ...errors import DataError, Option, use
from ..wording import quoted
from .cells import cell_list, cell_value, flag
from .labels import is_number, label_key, whole_number
from .table import Table

JOINERS = ";|,#"  # where a file shows none, the first that it holds
_FEWEST_SECOND_NUMBERS = 3  # after the comma of ratings there is only a 5


def from_flags(table: Table, columns: tuple[int, ...]) -> list[tuple[str, ...] | None]:
    """Each row's columns with a 1, less what all names start with, such as `cats.`. None where all are empty."""
    first = table.name(columns[0])
    openings = (first[: gap.end()] for gap in re.finditer(r"[\W_]+", first[:-1]))
    shared = max((o for o in openings if all(table.name(at).startswith(o) for at in columns)), default="")
    for at in columns:
        for number, row in table.numbered():
            if flag(row[at]) is None:
                cause = f"{table.shown(at)} holds {quoted(row[at])} at {table.unit} {number}."
                raise DataError(cause, "Make it 0 or 1, or ", use("label"), " to choose the columns.")
    names = {at: table.name(at).removeprefix(shared) for at in columns}
    return [
        tuple(names[at] for at in columns if flag(row[at]))
        if any(row[at].strip() for at in columns)
        else None
        for row in table.rows
    ]


def from_lists(cells: Iterable[str]) -> dict[str, list[str]]:
    """For the cells that hold a list or an object. [0, 1] is a vector only where all lists are like it."""
    values = {cell: cell_value(cell) for cell in cells}
    # Label Studio wraps a row's several choices in an object.
    values |= {cell: v["choices"] for cell, v in values.items() if isinstance(v, dict) and "choices" in v}
    lists = [value for value in values.values() if isinstance(value, list) and value]
    are_vectors = all(len(each) == len(lists[0]) > 1 and None not in map(flag, each) for each in lists)
    found = {}
    for cell, value in values.items():
        if isinstance(value, dict):
            found[cell] = _named_by(value)
        elif isinstance(value, list) and are_vectors:
            found[cell] = [str(at) for at, item in enumerate(value) if flag(item)]
        elif isinstance(value, list):
            found[cell] = (_by_person(value) or [[]])[-1]
    return found


def is_disputed(cell: str) -> bool:
    return '"user' in cell and len({frozenset(own) for own in _by_person(cell_list(cell) or [])}) > 1


def _by_person(items: list[object]) -> list[list[str]]:
    """doccano lists every user's annotations together."""
    found: dict[str, list[str]] = defaultdict(list)
    for item in items:
        if isinstance(item, dict):
            found[str(item.get("user", item.get("user_id")))] += _named_by(item)
        elif item is not None:
            found[""].append(str(item))
    return list(found.values())


def _named_by(value: dict[str, object]) -> list[str]:
    """An object is never a label. It has a field for one, or a 0 or 1 for each, as spaCy's cats do."""
    for field in ("label", "label_id", "name", "class", "category", "intent", "tag", "value"):
        if field in value and not isinstance(value[field], dict | list | bool):
            return [] if value[field] is None else [str(value[field])]
    if any(flag(item) is None and not is_number(str(item)) for item in value.values()):
        raise DataError(f"The object {quoted(str(value))} names no label.", "Give it a field named label.")
    return [str(name) for name in value if flag(value[name]) is not False]


def split(cell: str, joiners: str) -> list[str]:
    parts = re.split(f"[{re.escape(joiners)}]", cell) if joiners else [cell]
    return [part.strip() for part in parts if part.strip()]


def joiners_in(cells: Collection[str]) -> str:
    """'food, price' is two labels where its parts recur; 'Arts, crafts' alone is one."""
    keys = set(map(label_key, cells))
    uses = Counter(part for key in keys for part in set(split(key, JOINERS)))

    def joins(sign: str) -> bool:
        lists = (set(split(key, JOINERS)) for key in keys if len(split(key, sign)) > 1)
        return any(
            len(parts) > 1 and (parts & keys or all(uses[part] > 1 for part in parts)) for parts in lists
        )

    return "".join(filter(joins, JOINERS))


def may_be_decimals(cells: Collection[str]) -> bool:
    """'3,5' may be a number, or the labels 3 and 5. Labels come in threes too, and each also stands alone."""
    joined = [cell for cell in cells if "," in cell]
    seconds = {cell.rpartition(",")[2] for cell in joined}
    alone = seconds.intersection(cells)
    are_labels = len(alone) >= _FEWEST_SECOND_NUMBERS and 2 * len(alone) > len(seconds)
    return bool(joined) and all(map(is_number, joined)) and not are_labels


def refuse_lists(labels: Collection[str]) -> None:
    """Of labels that were not read as lists: they may be decimals, or stand in dev or test alone."""
    decimals = [label for label in labels if "," in label and is_number(label.strip())]
    are_whole = len(decimals) == len(labels) and all(whole_number(label.strip()) for label in decimals)
    if signs := joiners_in(labels) or "," * bool(decimals and not are_whole):
        example = next(label for label in labels if len(split(label, signs)) > 1)
        raise several_labels(
            example, (", or ", Option("target", "number"), " if it is a decimal") if decimals else ()
        )


def several_labels(example: str, more: tuple[str | Option, ...] = ()) -> DataError:
    return DataError(
        f"It seems to have several labels per row, such as {quoted(example)}.",
        *(use("task", "multilabel"), " if it has, or ", Option("target", "class")),
        *(" to take each combination as a class", *more, "."),
    )
