"""Which columns are the texts and which is the label: by option, then by name, then by content."""

from dataclasses import dataclass

from ...errors import DataError, Finding, Option, use
from .. import names
from ..names import name_key
from ..options import ReadOptions
from ..wording import listed
from .label_column import (
    Profiles,
    label_by_content,
    listed_columns,
    multi_hot_columns,
    name_codes,
    named_label,
    one_hot_columns,
    weigh_rivals,
)
from .profiles import profile
from .table import Table, UnlabelledError


@dataclass(frozen=True)
class Columns:
    text: int
    text_b: int | None
    label: int
    one_hot: tuple[int, ...] = ()  # a column a class, of which `label` is the first
    joiners: str | None = None  # between a cell's labels; set once rows are known to have several

    @property
    def texts(self) -> tuple[int, ...]:
        return (self.text,) if self.text_b is None else (self.text, self.text_b)


def choose_columns(table: Table, options: ReadOptions) -> Columns:
    text, text_b = table.chosen(options.text, "text"), table.chosen(options.text_b, "text_b")
    text = table.text_lists[0] if table.text_lists else text
    one_hot = listed_columns(table, options.label)
    label = one_hot[0] if one_hot else table.chosen(options.label, "label")
    given = [column for column in (text, text_b, label, *one_hot[1:]) if column is not None]
    if len(set(given)) < len(given):
        raise DataError("One column is named twice.", "Give each text and the label a column of its own.")
    if table.width < 2:
        cause = f"It has one column, {table.shown(0)}, and needs a text and a label."
        raise UnlabelledError(cause, "Add labels, or ", use("separator"), ".")
    free = {
        at: profile(table.sample(at)) for at in range(table.width) if at not in (*given, *table.text_lists)
    }

    def possible_labels() -> Profiles:
        return {at: free[at] for at in free if table.annotated is None or at in table.annotated}

    joiners = "" if one_hot else None
    if label is None and not (one_hot := one_hot_columns(table, possible_labels())):
        one_hot = multi_hot_columns(table, possible_labels(), options)
        joiners = "" if one_hot else None
    if label is None:
        label = one_hot[0] if one_hot else named_label(table, possible_labels())
    free = {at: free[at] for at in free if at != label and at not in one_hot}
    text, text_b = choose_texts(table, free, text, text_b, options.task, label is not None)
    free = {at: free[at] for at in free if at not in (text, text_b)}
    if label is None:
        label = label_by_content(table, possible_labels(), options.target == "number")
        del free[label]
    if options.label is None and joiners is None:
        weigh_rivals(table, label, possible_labels())
        name_codes(table, label)
    unused = [table.shown(at) for at in free if free[at].is_prose or free[at].is_repeated_text]
    if unused and options.text is None and options.task is None:
        cause = f"The text in {listed(unused)} is not used."
        fix = (use("text"), " to use it instead, or ", Option("text_b"), " for pairs.")
        table.warnings.append(Finding(cause, fix))
    return Columns(text, text_b, label, one_hot, joiners)


def choose_texts(
    table: Table, free: Profiles, text: int | None, text_b: int | None, task: str | None, has_label: bool
) -> tuple[int, int | None]:
    """Finds among the `free` columns whichever text was not given."""
    if text is None and text_b is None and task != "sentence" and (pair := _pair(table, free, has_label)):
        return pair
    first = _text(table, free, "text") if text is None else text
    if text_b is not None or task != "pair":
        return first, text_b
    second = _text(table, {at: free[at] for at in free if at != first}, "text_b")
    return (second, first) if text is None and second < first else (first, second)


def _pair(table: Table, columns: Profiles, has_label: bool) -> tuple[int, int] | None:
    texts = {column: profile for column, profile in columns.items() if not profile.is_numeric}
    for pair in names.PAIRS:
        found = table.with_name(texts, pair)
        # Exports keep an empty text_b beside `text` for single texts.
        if len(found) == 2 and (texts[found[1]].filled or pair[0] != "text"):
            return found[0], found[1]
    # A text that repeats could also be a long label, unless another column is.
    has_label = has_label or any(each.is_label_like and not each.is_wordy for each in columns.values())
    openers = table.with_name(texts, names.FIRST_OF_PAIR)
    # Under a name, a long phrase without a full stop is more often a product or a title.
    sentences = [
        at for at in texts if texts[at].is_repeated_text and (texts[at].has_full_stops or not table.names)
    ]
    repeated = [*openers, *sentences] if has_label else []
    prose = [at for at in texts if texts[at].is_prose or at in repeated]
    if len(prose) != 2:
        return None
    first, second = (name_key(table.name(column)) for column in prose)
    if table.names and first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("12", "ab", "01"):
        return prose[0], prose[1]
    if table.names and not any(texts[at].variety <= 0.7 for at in repeated):
        return None
    cause = f"Read {table.shown(prose[0])} and {table.shown(prose[1])} as a pair of texts."
    table.warnings.append(Finding.of(cause, "For a single text, ", use("task", "sentence"), "."))
    return prose[0], prose[1]


def _text(table: Table, columns: Profiles, option: str) -> int:
    has_prose = any(profile.is_prose for profile in columns.values())
    for column in table.with_name(columns, names.TEXT):
        profile = columns[column]
        is_bookkeeping = profile.is_numeric or profile.filled < 0.5 or profile.variety < 0.1
        if not has_prose or not is_bookkeeping:
            return column
    worded = [column for column, profile in columns.items() if profile.filled and not profile.is_numeric]
    if not worded:
        cause = f"No column is left to hold a text: it has {table.shown_all()}."
        raise DataError(cause, use(option), ", or ", Option("separator"), ".")

    def wordiness(column: int) -> float:
        profile = columns[column]
        return profile.length * profile.words * profile.variety * profile.filled

    column = max(worded, key=wordiness)
    if table.width > 2 and columns[column].words < 2:
        cause = f"No column reads like text; took {table.shown(column)}."
        table.warnings.append(Finding.of(cause, use(option), " to change it."))
    return column
