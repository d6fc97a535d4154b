"""Ways to divide the test set, beside the paper's three: by length, by class, and by the file's other columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.names import name_key
from ..data.tables.labels import is_number
from ..scoring import Array
from ..store.memo import remembered
from ..store.read import Study
from ..tasks.base import UnitName

_MOST_VALUES = 12  # of a column; past this, numbers and dates are cut in quarters and other values pooled
_MOST_COLUMNS = 30
_ROW_NUMBERS = ("id", "idx", "index", "unnamed0")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_EMPTY, _POOLED = "(empty)", "(all others)"


@dataclass(frozen=True)
class Grouping:
    key: str
    title: str
    names: tuple[str, ...]
    member: Array  # each unit's position in `names`


@remembered
def groupings(study: Study, unit: UnitName) -> dict[str, Grouping]:
    """Those that give at least two groups. Length and columns need the study's text."""
    units, found = study.task.units(unit, study.gold("test")), []
    if study.has_text:
        words = pc.list_value_length(study.texts("test")["words"]).to_numpy()
        names, member = _quarters(words, str)
        found.append(
            Grouping("length", "Length", tuple(f"{name} words" for name in names), member[units.example])
        )
    found.append(
        Grouping("class", (study.task.class_noun or "label").capitalize(), units.classes, units.gold)
    )
    for column, cells in _columns(study).items():
        names, member = by_value(cells)
        found.append(Grouping(f"column:{column}", column, tuple(names), member[units.example]))
    return {each.key: each for each in found if len(np.unique(each.member)) > 1}


def _columns(study: Study) -> dict[str, pa.Array]:
    if not study.has_text:
        return {}
    extra = study.texts("test")["extra"].combine_chunks()
    entries = extra.keys.slice(extra.offsets[0].as_py(), extra.offsets[-1].as_py() - extra.offsets[0].as_py())
    names = [name for name in entries.unique().to_pylist() if name_key(name) not in _ROW_NUMBERS]
    return {
        name: pc.utf8_trim_whitespace(pc.map_lookup(extra, name, "last").fill_null(""))
        for name in names[:_MOST_COLUMNS]
    }


def by_value(cells: Sequence[str] | pa.Array) -> tuple[list[str], Array]:
    """Each distinct value is looked at once, as a column may have 100,000 cells."""
    encoded = pa.array(cells, pa.string()).dictionary_encode()
    distinct, value_of_cell = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    is_filled = np.array([bool(value) for value in distinct])
    values, filled = [value for value in distinct if value], is_filled[value_of_cell]
    picks = (np.cumsum(is_filled) - 1)[value_of_cell[filled]]
    crowded = len(values) > _MOST_VALUES
    if crowded and (numbers := _numbers(values)) is not None:
        names, member = _quarters(numbers[picks], "{:.10g}".format)
    elif crowded and all(map(_DATE.match, values)):
        names, member = _quarters(np.array([value[:10] for value in values])[picks], str)
    else:
        counts = Counter(dict(zip(values, np.bincount(picks).tolist(), strict=True)))
        names = sorted(value for value, count in counts.most_common(_MOST_VALUES) if count > crowded)
        place = {name: position for position, name in enumerate(names)}
        member = np.array([place.get(value, len(names)) for value in values], np.int64)[picks]
        names.append(_POOLED)
    everyone = np.full(len(filled), len(names))
    everyone[filled] = member
    return [*names, _EMPTY], everyone


def _numbers(values: Sequence[str]) -> Array | None:
    """Commas mark thousands if they can in every value, and otherwise decimals."""
    comma = "" if all(_THOUSANDS.fullmatch(value) for value in set(values) if "," in value) else "."
    plain = {value: value.replace(",", comma) for value in set(values)}
    return (
        np.array([float(plain[value]) for value in values]) if all(map(is_number, plain.values())) else None
    )


def _quarters(values: Array, spell: Callable[[object], str]) -> tuple[list[str], Array]:
    """Up to four ranges of about equal size. Equal values stay together."""
    distinct, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / len(values)
    quarter = np.unique((4 * middles).astype(np.int64), return_inverse=True)[1]
    ranges = (distinct[quarter == each] for each in range(quarter.max() + 1))
    return [" to ".join(dict.fromkeys(map(spell, (own[0], own[-1])))) for own in ranges], quarter[position]
