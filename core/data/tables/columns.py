"""Which columns are the texts and which is the label: by option, then by name, then by content."""

import re
from collections import Counter
from dataclasses import dataclass

from ...errors import DataError, use
from .. import names
from ..names import name_key, name_words
from ..options import ReadOptions
from ..wording import listed
from .labels import is_number
from .table import Table, UnlabelledError

_PROSE_WORDS = 3  # the mean number of words from which a column is running text
_LONGEST_LABEL = 80
_FEW_ROWS = 10
_CLOCK = re.compile(r"\d:\d\d:\d\d")
_NOT_A_LABEL = {"id", "confidence", "date", "time", "prob", "probability", "pred", "predicted", "prediction"}


@dataclass(frozen=True)
class Columns:
    text: int
    text_b: int | None
    label: int


@dataclass(frozen=True)
class _Profile:
    filled: float  # share of rows
    distinct: int
    variety: float  # distinct values per filled cell
    words: float
    length: float
    is_numeric: bool
    is_whole: bool
    is_list: bool

    @property
    def is_prose(self) -> bool:
        return self.words >= _PROSE_WORDS and self.variety > 0.25 and self.filled > 0.5 and not self.is_list

    @property
    def is_label_like(self) -> bool:
        repeats = self.variety <= 0.7 and self.length <= _LONGEST_LABEL
        return self.filled > 0.5 and (repeats or (self.is_numeric and not self.is_whole))


def choose_columns(table: Table, options: ReadOptions) -> Columns:
    text, text_b, label = (
        table.chosen(options.text, "--text"),
        table.chosen(options.text_b, "--text-b"),
        table.chosen(options.label, "--label"),
    )
    given = [column for column in (text, text_b, label) if column is not None]
    if len(set(given)) < len(given):
        raise DataError("--text, --text-b and --label name one column twice. Give each its own.")
    if table.width < 2:
        raise UnlabelledError(
            f"It has one column, {table.shown(0)}, and needs a text and a label. "
            "Add labels, or pass --separator."
        )
    profiles = {
        column: _profile(table.sample(column)) for column in range(table.width) if column not in given
    }
    label = _named_label(table, profiles) if label is None else label
    profiles.pop(-1 if label is None else label, None)
    if text is None and text_b is None and options.task != "sentence":
        text, text_b = _pair(table, profiles) or (None, None)
    if text is None:
        text = _text(table, profiles, "--text")
    profiles.pop(text, None)
    if text_b is None and options.task == "pair":
        text_b = _text(table, profiles, "--text-b")
        if options.text is None:
            text, text_b = sorted((text, text_b))
    profiles = {column: profile for column, profile in profiles.items() if column not in (text, text_b)}
    if label is None:
        label = _label_by_content(table, profiles, options.target == "number")
    unused = [table.shown(at) for at, profile in profiles.items() if at != label and profile.is_prose]
    if unused and options.text is None and options.task is None:
        table.warnings.append(
            f"The text in {listed(unused)} is not used. Pass --text to use it instead, or --text-b for pairs."
        )
    return Columns(text, text_b, label)


def _profile(cells: list[str]) -> _Profile:
    values = Counter(cell.casefold() for cell in cells if cell)
    count = max(1, values.total())
    is_numeric = bool(values) and all(map(is_number, values))
    return _Profile(
        filled=values.total() / max(1, len(cells)),
        distinct=len(values),
        variety=len(values) / count,
        words=sum(_count_words(value) * times for value, times in values.items()) / count,
        length=sum(len(value) * times for value, times in values.items()) / count,
        is_numeric=is_numeric,
        is_whole=is_numeric and all(re.fullmatch(r"[-+]?\d+([.,]0+)?", value) for value in values),
        is_list=all(value.startswith("[") and value.endswith("]") for value in values),
    )


def _count_words(cell: str) -> int:
    """A timestamp has spaces too, but is no text."""
    return 1 if len(cell) < 40 and _CLOCK.search(cell) else len(cell.split())


def _with_name(table: Table, columns: dict[int, _Profile], wanted: tuple[str, ...]) -> list[int]:
    """In the order of `wanted`. A nested field such as data.text goes by its last part."""
    keys = {at: name_key(table.name(at).rpartition(".")[2]) for at in columns} if table.names else {}
    return [column for name in wanted for column, key in keys.items() if key == name]


def _named_label(table: Table, columns: dict[int, _Profile]) -> int | None:
    plain = [at for at in _with_name(table, columns, names.LABEL) if not _is_running_text(columns[at])]
    if plain:
        filled = [column for column in plain if columns[column].filled] or plain
        twins = [
            column for column in filled if name_key(table.name(column)) == name_key(table.name(filled[0]))
        ]
        return _only(table, twins)
    usable = {
        at: profile for at, profile in columns.items() if profile.filled and not _is_running_text(profile)
    }
    partly_named = [
        column
        for column, profile in usable.items()
        if profile.is_label_like
        and (words := set(name_words(table.name(column)))) & {*names.LABEL, *names.ASPECT}
        and not words & _NOT_A_LABEL
    ]
    for found in (
        _with_name(table, usable, names.ASPECT),
        partly_named,
        _with_name(table, usable, names.SCORE),
    ):
        if found:
            return _only(table, [column for column in found if usable[column].distinct > 1] or found)
    return None


def _is_running_text(profile: _Profile) -> bool:
    return profile.is_prose and profile.variety > 0.9 and profile.length > 40


def _only(table: Table, candidates: list[int]) -> int:
    if len(candidates) > 1:
        shown = listed(
            f"{table.shown(at)} (such as {max(table.sample(at))[:20]!r})" for at in sorted(candidates)
        )
        raise DataError(f"Several columns could be the label: {shown}.", use("label"), ".")
    return candidates[0]


def _pair(table: Table, columns: dict[int, _Profile]) -> tuple[int, int] | None:
    texts = {column: profile for column, profile in columns.items() if not profile.is_numeric}
    for pair in names.PAIRS:
        found = _with_name(table, texts, pair)
        # Exports keep an empty text_b beside `text` for single texts.
        if len(found) == 2 and (texts[found[1]].filled or pair[0] != "text"):
            return found[0], found[1]
    prose = [column for column, profile in columns.items() if profile.is_prose]
    if len(prose) != 2:
        return None
    first, second = (name_key(table.name(column)) for column in prose)
    if table.names is None:
        table.warnings.append(
            f"Read {table.shown(prose[0])} and {table.shown(prose[1])} as a pair of texts. "
            "For a single text, pass --text."
        )
    elif first[:-1] != second[:-1] or first[-1:] + second[-1:] not in ("12", "ab", "01"):
        return None
    return prose[0], prose[1]


def _text(table: Table, columns: dict[int, _Profile], flag: str) -> int:
    has_prose = any(profile.is_prose for profile in columns.values())
    for column in _with_name(table, columns, names.TEXT):
        profile = columns[column]
        is_bookkeeping = profile.is_numeric or profile.filled < 0.5 or profile.variety < 0.1
        if not has_prose or not is_bookkeeping:
            return column
    worded = [column for column, profile in columns.items() if profile.filled and not profile.is_numeric]
    if not worded:
        raise DataError(
            f"No column holds text for {flag}: it has {table.shown_all()}. Pass {flag}, or --separator."
        )

    def wordiness(column: int) -> float:
        profile = columns[column]
        return profile.length * profile.words * profile.variety * profile.filled

    column = max(worded, key=wordiness)
    if table.width > 2 and columns[column].words < 2:
        table.warnings.append(
            f"No column reads like text; took {table.shown(column)}. Pass {flag} to change it."
        )
    return column


def _label_by_content(table: Table, columns: dict[int, _Profile], is_number_target: bool) -> int:
    bookkeeping = _with_name(table, columns, names.IDENTIFIER + names.BOOKKEEPING)
    usable = {
        column: profile
        for column, profile in columns.items()
        if profile.filled and column not in bookkeeping and not _is_running_text(profile)
    }
    likely = [column for column, profile in usable.items() if profile.is_label_like]
    likely = [column for column in likely if usable[column].distinct > 1] or likely
    if not likely and len(usable) == 1:  # too few rows for labels to repeat, or whole quantities
        likely = [
            at for at, p in usable.items() if p.variety < 1 or p.distinct <= _FEW_ROWS or is_number_target
        ]
    if not likely:
        raise UnlabelledError(
            f"No label column was found among {table.shown_all()}. Add labels, or pass --label."
        )
    # Without names, class numbers beside codes or words are the label, as in CoLA.
    whole = [column for column in likely if usable[column].is_whole]
    if table.names is None and len(likely) > 1 and len(whole) == 1 and usable[whole[0]].distinct <= 2:
        others = listed(table.shown(column) for column in likely if column != whole[0])
        table.warnings.append(
            f"Took {table.shown(whole[0])} as the label, not {others}. Pass --label to change it."
        )
        return whole[0]
    return _only(table, likely)
