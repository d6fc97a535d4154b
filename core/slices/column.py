"""The values of the file's other columns."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.names import name_key
from ..data.tables.labels import is_number
from ..scoring import Array
from ..store.memo import remembered
from ..store.read import Study
from ..store.sharing import SharedStudy
from ..tasks.units import Units
from .base import Grouping, quarters

_MOST_VALUES = 12  # of a column; past this, numbers and dates are cut in quarters and other values pooled
_MOST_COLUMNS = 30
_ROW_NUMBERS = ("id", "idx", "index", "unnamed0")
DATE = re.compile(r"\d{4}-\d\d-\d\d")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_EMPTY, _POOLED = "(empty)", "(all others)"


def by_columns(study: Study, units: Units) -> Iterator[Grouping]:
    for column in sliced_columns(study):
        names, member = by_value(cells_of(study, column).dictionary_decode())
        yield Grouping(f"column:{column}", column, tuple(names), member[units.example])


def sliced_columns(study: Study) -> list[str]:
    """None in what is shared, since a slice is named by its column's value."""
    if isinstance(study, SharedStudy):
        return []
    return [name for name in column_names(study) if name_key(name) not in _ROW_NUMBERS][:_MOST_COLUMNS]


@remembered
def column_names(study: Study) -> list[str]:
    if not study.has_text:
        return []
    extra = study.texts("test")["extra"].combine_chunks()
    entries = extra.keys.slice(extra.offsets[0].as_py(), extra.offsets[-1].as_py() - extra.offsets[0].as_py())
    return list(entries.unique().to_pylist())


@remembered
def cells_of(study: Study, column: str) -> pa.DictionaryArray:
    """For each tested row."""
    cells = pc.map_lookup(study.texts("test")["extra"].combine_chunks(), column, "last")
    return pc.utf8_trim_whitespace(cells.fill_null("")).dictionary_encode()


def by_value(cells: Sequence[str] | pa.Array) -> tuple[list[str], Array]:
    """Each distinct value is looked at once, as a column may have 100,000 cells."""
    encoded = pa.array(cells, pa.string()).dictionary_encode()
    distinct, value_of_cell = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    is_filled = np.array([bool(value) for value in distinct])
    values, filled = [value for value in distinct if value], is_filled[value_of_cell]
    picks = (np.cumsum(is_filled) - 1)[value_of_cell[filled]]
    crowded = len(values) > _MOST_VALUES
    if crowded and not np.isnan(numbers := numbers_in(values)).any():
        names, member = quarters(numbers[picks], "{:.10g}".format)
    elif crowded and all(map(DATE.match, values)):
        names, member = quarters(np.array([value[:10] for value in values])[picks], str)
    else:
        counts = Counter(dict(zip(values, np.bincount(picks).tolist(), strict=True)))
        names = sorted(value for value, count in counts.most_common(_MOST_VALUES) if count > crowded)
        place = {name: position for position, name in enumerate(names)}
        member = np.array([place.get(value, len(names)) for value in values], np.int64)[picks]
        names.append(_POOLED)
    everyone = np.full(len(filled), len(names))
    everyone[filled] = member
    return [*names, _EMPTY], everyone


def numbers_in(values: Sequence[str]) -> Array:
    """NaN for what is no number. Commas mark thousands if they can in every number, and otherwise decimals."""
    with_comma = (value for value in values if "," in value and is_number(value.replace(",", "")))
    comma = "" if all(map(_THOUSANDS.fullmatch, with_comma)) else "."
    plain = (value.replace(",", comma) for value in values)
    return np.array([float(value) if is_number(value) else np.nan for value in plain])
