"""One spelling for each label across all splits, and whether labels are classes or numbers."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from decimal import Decimal

from ...errors import DataError, Finding, Option, use
from .. import limits
from ..wording import counted, listed, quoted

_NUMBER = re.compile(r"[-+]?(\d++,\d++|\d++\.?\d*+|\.\d++)([eE][-+]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", re.ASCII)
_WHOLE = re.compile(r"([-+]?\d+)(\.0*|,0{1,2})?", re.ASCII)
_SCIENTIFIC = re.compile(r"-?\d([.,]\d+)?[eE]\+\d\d?", re.ASCII)  # without the plus, 2E1 is a code
_DOTTED_CODE = re.compile(r"\d+\.[1-9]\d?", re.ASCII)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))
_FEW_VALUES = 10
_MANY_NUMBERED_CLASSES = 20


def is_number(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label))


def whole_number(cell: str) -> str | None:
    """'1' for 1, 1.0 and 1E+00. None for any other cell."""
    if _SCIENTIFIC.fullmatch(cell):
        cell = f"{Decimal(cell.replace(',', '.')):f}"
    whole = _WHOLE.fullmatch(cell)
    return whole and whole[1]


def label_key(label: str) -> str:
    """Equal for spellings of one label."""
    key = _tidy(unicodedata.normalize("NFKC", label)).casefold()
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def _tidy(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFC", label).translate(_INVISIBLE).split())
    return whole_number(label) or label


def are_numbers(labels: Counter[str], decimal_comma: bool) -> bool:
    """Regression takes numbers of which some are not whole. A few words among them are then an error.

    '3,5' may also be classes 3 and 5, so it takes `decimal_comma`, or most labels written that way.
    """
    if _are_codes(labels):
        return False
    plain: Counter[str] = Counter()
    with_comma: Counter[str] = Counter()
    for label, count in labels.items():
        value = _plain_digits(label)
        if is_number(value):
            (with_comma if "," in value else plain)[value.replace(",", ".")] += count
    numeric = plain + with_comma if decimal_comma or with_comma.total() > plain.total() else plain
    return 2 * numeric.total() > labels.total() and any(not float(value).is_integer() for value in numeric)


def _are_codes(labels: Collection[str]) -> bool:
    """Sections 1.1 and 1.10 would be one number. Quantities also come as 4, 4.0 or 0.125."""
    codes = {label.strip() for label in labels}
    return all(map(_DOTTED_CODE.fullmatch, codes)) and 1 < len({*map(float, codes)}) < len(codes)


def _plain_digits(label: str) -> str:
    """Before a decimal sign of another kind, a sign can only mark thousands."""
    value = unicodedata.normalize("NFKC", label).strip().replace("−", "-")
    return value.replace(grouped[1], "") if (grouped := _GROUPED.fullmatch(value)) else value


def doubts_about_target(labels: Collection[str], regression: bool) -> list[Finding]:
    """Codes such as 2.1 look like quantities, whole quantities like classes, and −1 may be no label at all."""
    if regression:
        cause = f"Took the labels as quantities to predict, though there are only {len(labels)} values."
        doubt = Finding.of(cause, "If they are classes, ", use("target", "class"), ".")
        return [doubt] if len(labels) <= _FEW_VALUES else []
    as_numbers = ("If they are quantities, ", use("target", "number"), ".")
    if _are_codes(labels):
        return [Finding("Took the labels as codes, since some differ only in a final 0.", as_numbers)]
    if len(labels) > _MANY_NUMBERED_CLASSES and all(map(is_number, labels)):
        return [Finding(f"Took {len(labels)} different whole numbers as classes.", as_numbers)]
    if "-1" in labels and len(labels) > 2 and sum(label.startswith("-") for label in labels) == 1:
        cause = "Took -1 as a class, though it often marks a row without a label."
        return [Finding.of(cause, "Remove those rows, or ", use("target", "class"), " to confirm it.")]
    return []


def number_spellings(labels: Collection[str]) -> dict[str, str]:
    """Every label as `float` reads it."""
    spellings = {label: _plain_digits(label) for label in labels}
    commas, points = ([value for value in spellings.values() if sign in value] for sign in ",.")
    for marked in (commas, points):
        if commas and marked and all(map(_THOUSANDS.fullmatch, marked)):
            cause = f"The label {quoted(marked[0])} could have thousands or decimals."
            raise DataError(cause, "Write numbers with a decimal point and no thousands separator.")
    for label, value in spellings.items():
        spellings[label] = value.replace(",", ".")
        if not is_number(value) or not math.isfinite(float(spellings[label])):
            cause = f"The label {quoted(label)} is not a number, so it cannot be a regression target."
            raise DataError(cause, "Mend it, or ", use("target", "class"), ".")
    return spellings


def class_spellings(
    train: Counter[str], others: Counter[str], noun: str = "labels"
) -> tuple[dict[str, str], list[Finding]]:
    """Every label's class, spelt as train most often has it, and a warning about those that merged."""
    groups: dict[str, list[str]] = defaultdict(list)
    for label in train + others:
        groups[label_key(label)].append(label)
    if len(groups) > limits.MAX_CLASSES:
        raise DataError(
            f"It has {counted(len(groups), 'class', 'classes')}, above the limit of {limits.MAX_CLASSES:,} "
            f"({listed(map(quoted, groups), most=3)}).",
            *(use("label"), " if that is the wrong column, or ", Option("target", "number")),
            " if the labels are quantities.",
        )
    spellings, merged = {}, []
    for group in groups.values():
        name = _tidy(
            max(group, key=lambda label: (train[label], others[label], label == label.strip().lower()))
        )
        spellings.update(dict.fromkeys(group, name))
        variants = [label for label in group if label != name and not whole_number(label)]
        if variants and len(group) > 1:
            merged.append(f"{listed(map(quoted, variants))} as {quoted(name)}")
    more = f"; and {len(merged) - 10} more" if len(merged) > 10 else ""
    cause = f"Merged {noun} that differ only in case, spaces or a full stop: {'; '.join(merged[:10])}{more}."
    return spellings, [Finding(cause)] if merged else []
