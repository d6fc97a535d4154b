"""Which columns are the texts and which is the label: by option, then by name, then by content."""

from dataclasses import dataclass
from typing import Literal

from ...corpus import Kind
from ...errors import DataError, Option, use
from .. import names
from ..names import name_key
from ..options import ReadOptions
from ..wording import listed
from . import label_column
from .label_column import Profiles
from .profiles import Profile
from .table import Table, UnlabelledError


@dataclass(frozen=True)
class Columns:
    text: int
    text_b: int | None
    label: int  # or the tags, spans or answers
    layout: Literal["labels", "answers", "token rows", "lists", "spans"] = "labels"
    one_hot: tuple[int, ...] = ()  # a column a class, of which `label` is the first
    joiners: str | None = None  # between a cell's labels; set once rows are known to have several
    starts: int | None = None  # where the answers start

    @property
    def texts(self) -> tuple[int, ...]:
        return (self.text,) if self.text_b is None else (self.text, self.text_b)

    @property
    def kind(self) -> Kind:
        if self.layout not in ("labels", "answers"):
            return "tagging"
        return "sentence" if self.text_b is None else "pair"


def given_columns(table: Table, options: ReadOptions) -> tuple[int | None, int | None, tuple[int, ...]]:
    """The texts and the labels that the options name. `billing,bug` is two labels, unless a column is called so."""
    text, text_b = table.chosen(options.text, "text"), table.chosen(options.text_b, "text_b")
    text, choices = table.text_lists[0] if table.text_lists else text, [options.label]
    if options.label and "," in options.label and table.named(options.label) is None:
        choices = [*filter(None, map(str.strip, options.label.split(",")))] or choices
    labels = [at for choice in choices if (at := table.chosen(choice, "label")) is not None]
    given = [at for at in (text, text_b, *labels) if at is not None]
    if len(set(given)) < len(given):
        raise DataError("One column is named twice.", "Give each text and the label a column of its own.")
    return text, text_b, tuple(labels)


def choose_columns(table: Table, options: ReadOptions) -> Columns:
    text, text_b, labels = given_columns(table, options)
    if table.width < 2:
        cause = f"It has one column, {table.shown(0)}, and needs a text and a label."
        raise UnlabelledError(cause, "Add labels, or ", use("separator"), ".")
    taken = (text, text_b, *labels, *table.text_lists)
    free = {at: Profile(table.sample(at)) for at in table.columns if at not in taken}

    def possible_labels() -> Profiles:
        return {at: free[at] for at in free if at in table.possible_labels}

    joiners = "" if len(labels) > 1 else None
    if not labels:
        labels, joiners = label_column.named_labels(table, possible_labels(), options)
    free = {at: free[at] for at in free if at not in labels}
    text, text_b = choose_texts(table, free, text, text_b, options.task, bool(labels))
    free = {at: free[at] for at in free if at not in (text, text_b)}
    if not labels:
        labels = (label_column.label_by_content(table, possible_labels(), options.target == "number"),)
        del free[labels[0]]
    if options.label is None and joiners is None:
        label_column.weigh_rivals(table, labels[0], possible_labels())
        label_column.name_codes(table, labels[0], options)
    unused = [table.shown(at) for at in free if free[at].is_prose or free[at].is_repeated_text]
    if unused and options.text is None and options.task is None:
        cause = f"The text in {listed(unused)} is not used."
        table.warn(cause, use("text"), " to use it instead, or ", Option("text_b"), " for pairs.")
    return Columns(text, text_b, labels[0], "labels", labels if len(labels) > 1 else (), joiners)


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
    if not (table.names and first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("12", "ab", "01")):
        if table.names and not any(texts[at].repeats for at in repeated):
            return None
        cause = f"Read {table.shown(prose[0])} and {table.shown(prose[1])} as a pair of texts."
        table.warn(cause, "For a single text, ", use("task", "sentence"), ".")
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
    column = max(worded, key=lambda at: columns[at].wordiness)
    if table.width > 2 and columns[column].words < 2:
        cause = f"No column reads like text; took {table.shown(column)}."
        table.warn(cause, use(option), " to change it.")
    return column
