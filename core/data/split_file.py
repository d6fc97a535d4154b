"""One file to one split. Dev and test files follow the reading of train."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..corpus import Example, Sheet, Target
from ..errors import DataError, Option, use
from . import limits
from .formats.detect import read_table
from .options import FORMATS, ReadOptions
from .tables.columns import Columns, choose_columns, given_columns
from .tables.label_sets import several_labels
from .tables.labelled import labelled_examples
from .tables.labels import is_number, label_key
from .tables.questions import find_question_columns, question_examples
from .tables.table import EMPTY, Part, Table, UnlabelledError
from .tables.text_lists import spread_text_lists
from .tagging.tagged import tagged_examples
from .tagging.tagged_columns import find_tagged_columns


@dataclass(frozen=True)
class SplitFile:
    examples: list[Example]
    table: Table  # without its rows
    columns: Columns
    target: Target | None  # None for one label a row, which all splits together make a class or a number
    sheet: Sheet | None  # where an example is one row

    @cached_property
    def label_keys(self) -> frozenset[str]:
        return frozenset(map(label_key, {name for row in self.examples for name in _labels(row)}))


@contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """Puts the file's name before any message raised inside."""
    try:
        yield
    except DataError as error:
        raise error.within(path) from error


def open_table(path: Path, options: ReadOptions) -> Table:
    """A table that is not empty, with one text a row."""
    return _filled(read_table(path, options), options)


def _filled(table: Table, options: ReadOptions) -> Table:
    if not table.rows or not table.width:
        raise DataError(EMPTY)
    spread_text_lists(table, options)
    return table


def read_train(path: Path, options: ReadOptions, classes: Sequence[str] | None) -> SplitFile:
    with blaming(path):
        table = open_table(path, options)
        if options.sheet and table.format != "xlsx":
            raise DataError("applies to workbooks only, and this is none.", "Drop it.", what=Option("sheet"))
        columns = find_columns(table, options)
        if classes is not None:
            table.class_names = {table.name(columns.label): classes}
        return read_examples(table, columns, options)


def find_columns(table: Table, options: ReadOptions) -> Columns:
    *_, labels = given_columns(table, options)
    found = len(labels) < 2 and (find_question_columns(table, options) or find_tagged_columns(table, options))
    return found or choose_columns(table, options)


def read_like(train: SplitFile, part: Part, options: ReadOptions) -> SplitFile:
    file = _best_reading(
        train, part, replace(options, task=train.columns.kind, target=train.target or options.target)
    )
    if file.label_keys == {"-1"} and "-1" not in train.label_keys:  # as the Hub writes it
        raise UnlabelledError("Every label is -1, which marks it as withheld.", "Use a labelled file.")
    return file


def _best_reading(train: SplitFile, part: Part, options: ReadOptions) -> SplitFile:
    """A file may have its own dialect, or be too small to show one. Train's labels pick the reading."""
    attempts = [options]
    if not options.format and not options.separator and train.table.format in FORMATS:
        attempts.append(replace(options, format=train.table.format, separator=train.table.separator))
    if options.header is None and options.task != "tagging":
        attempts += [replace(attempt, header=False) for attempt in attempts]
    readings, errors = [], []
    for attempt in attempts:
        try:
            reading = _read_following(train, part, attempt)
        except DataError as error:
            errors.append(error)
            continue
        if _fits(reading, train):
            return reading
        if not errors:  # a forced reading that does not fit must not hide the real complaint
            readings.append(reading)
    if not readings:
        raise errors[0]
    return max(readings, key=lambda reading: _familiar_rows(reading, train))


def _labels(example: Example) -> tuple[str, ...]:
    return (example.label,) if example.label else example.tags


def _familiar_rows(file: SplitFile, train: SplitFile) -> int:
    has_fractions = any(is_number(key) and not key.lstrip("+-").isdecimal() for key in train.label_keys)
    return sum(
        count
        for labels, count in Counter(map(_labels, file.examples)).items()
        if all(label_key(y) in train.label_keys or (has_fractions and is_number(y.strip())) for y in labels)
    )


def _fits(file: SplitFile, train: SplitFile) -> bool:
    if file.columns.layout != "labels":
        return file.target == "span" or not file.label_keys.isdisjoint(train.label_keys)
    names = () if file.columns.one_hot else file.table.names or ()
    header_is_a_row = any(label_key(name) in train.label_keys for name in names if name)
    return not header_is_a_row and _familiar_rows(file, train) == len(file.examples)


def _read_following(train: SplitFile, part: Part, options: ReadOptions) -> SplitFile:
    columns, model = train.columns, train.table
    if columns.layout != "labels":
        table = _filled(part(options), options)
        table.class_names = model.class_names
        same_shape = (table.names, table.width, table.format) == (model.names, model.width, model.format)
        is_alike = same_shape and (table.names is not None or table.width > 2)
        return read_examples(table, columns if is_alike else find_columns(table, options), options)
    # Train's names find this file's header, however few rows stand under it.
    text, label = (model.names[at] if model.names else None for at in (columns.text, columns.label))
    named = replace(options, text=text, label=label)
    table = _filled(part(named), named)
    joiners = columns.joiners if table.format == model.format else None
    matching = replace(_matching_columns(table, model, columns, options), joiners=joiners)
    read = read_examples(table, matching, options)
    if read.target != train.target:
        raise several_labels(", ".join(max(read.examples, key=lambda row: len(row.tags)).tags))
    return read


def _matching_columns(table: Table, model: Table, columns: Columns, options: ReadOptions) -> Columns:
    if table.names and model.names:
        text, label = table.named(model.name(columns.text)), table.named(model.name(columns.label))
        text_b = None if columns.text_b is None else table.named(model.name(columns.text_b))
        if table.names == model.names:
            return columns
        if text is not None and not columns.one_hot and (text_b is None) == (columns.text_b is None):
            if label is not None:
                return Columns(text, text_b, label)
            if {*table.names} - {"id", "idx", "index"} <= {*model.names}:
                cause = f"It has no column {model.shown(columns.label)}, which holds the training labels."
                raise UnlabelledError(cause, "Add it.")
    elif table.names is None and table.width == model.width:
        lengths = [sum(map(len, set(table.sample(at)))) for at in (columns.text, columns.label)]
        if table.width > 2 or (model.separator and lengths[0] >= lengths[1]):
            return columns
    return choose_columns(table, options)


def read_examples(table: Table, columns: Columns, options: ReadOptions) -> SplitFile:
    target: Target | None
    sheet = None
    if columns.kind == "tagging":
        examples, target = tagged_examples(table, columns, options.target)
        limits.refuse_past(len(examples), limits.MAX_ROWS, "sentences")
    else:
        limits.refuse_past(len(table.rows), limits.MAX_ROWS, "rows")
        if columns.layout == "answers":
            examples, target = question_examples(table, columns), "span"
        else:
            examples, columns = labelled_examples(table, columns, options)
            target = None if columns.joiners is None else "labels"
        starts = {first for first, _ in table.places}
        used = [number in starts for number in table.numbers]
        labels = columns.one_hot or (columns.label,)
        sheet = Sheet(table.names, table.rows, used, columns.texts, labels, table.separator)
    if not examples:
        cause = f"No row has both a text and a label ({table.notes[-1]})."
        raise DataError(cause, use("text"), " and ", Option("label"), ".")
    return SplitFile(examples, replace(table, rows=[], numbers=[]), columns, target, sheet)
