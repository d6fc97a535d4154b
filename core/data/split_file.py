"""One file to one split. Dev and test files follow the reading of train."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from ..corpus import Example, Kind, Sheet, Target
from ..errors import DataError, Option, use
from . import limits
from .formats.detect import read_table
from .options import FORMATS, ReadOptions
from .tables.columns import Columns, choose_columns
from .tables.label_column import listed_columns
from .tables.label_sets import several_labels
from .tables.labelled import labelled_examples
from .tables.labels import is_number, label_key
from .tables.questions import QuestionColumns, find_question_columns, question_examples
from .tables.table import EMPTY, ListNames, Part, Table, UnlabelledError
from .tables.text_lists import spread_text_lists
from .tagging.tagged import tagged_examples
from .tagging.tagged_columns import TaggedColumns, find_tagged_columns


@dataclass(frozen=True)
class SplitFile:
    examples: list[Example]
    table: Table  # without its rows
    columns: Columns | TaggedColumns
    target: Target | None  # None for one label a row, which all splits together make a class or a number
    sheet: Sheet | None = None  # where an example is one row

    @property
    def kind(self) -> Kind:
        if isinstance(self.columns, TaggedColumns):
            return "tagging"
        return "sentence" if self.columns.text_b is None else "pair"

    @cached_property
    def label_keys(self) -> frozenset[str]:
        return frozenset(map(label_key, {name for row in self.examples for name in _named(row)}))

    @cached_property
    def has_fractions(self) -> bool:
        return any(is_number(key) and not key.lstrip("+-").isdecimal() for key in self.label_keys)


@contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """Puts the file's name before any message raised inside."""
    try:
        yield
    except DataError as error:
        raise error.within(path) from error


def file_part(path: Path, list_names: ListNames) -> Part:
    return partial(read_table, path, list_names=list_names)


def read_train(path: Path, options: ReadOptions, list_names: ListNames) -> SplitFile:
    with blaming(path):
        table = filled_table(file_part(path, list_names), options)
        if options.sheet and table.format != "xlsx":
            raise DataError("applies to workbooks only, and this is none.", "Drop it.", what=Option("sheet"))
        return read_examples(table, find_columns(table, options), options)


def find_columns(table: Table, options: ReadOptions) -> Columns | TaggedColumns:
    if listed_columns(table, options.label):
        return choose_columns(table, options)
    return (
        find_question_columns(table, options)
        or find_tagged_columns(table, options)
        or choose_columns(table, options)
    )


def read_like(train: SplitFile, part: Part, options: ReadOptions) -> SplitFile:
    """A file may have its own dialect, or be too small to show one. Train's labels pick the reading."""
    options = replace(options, task=train.kind, target=train.target or options.target)
    attempts = [options]
    if not options.format and not options.separator and train.table.format in FORMATS:
        attempts.append(replace(options, format=train.table.format, separator=train.table.separator))
    if options.header is None and train.kind != "tagging":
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


def with_class_names(examples: list[Example], classes: Sequence[str] | None) -> list[Example]:
    names = {str(code): name for code, name in enumerate(classes or ())}
    return [replace(row, label=names[row.label]) if row.label in names else row for row in examples]


def _named(example: Example) -> tuple[str, ...]:
    return (example.label,) if example.label else example.tags


def _familiar_rows(file: SplitFile, train: SplitFile) -> int:
    counts = Counter(map(_named, file.examples))
    return sum(
        count
        for labels, count in counts.items()
        if all(
            label_key(y) in train.label_keys or (train.has_fractions and is_number(y.strip())) for y in labels
        )
    )


def _fits(file: SplitFile, train: SplitFile) -> bool:
    if file.target == "span":
        return True
    if file.kind == "tagging":
        tags = {tag for example in file.examples for tag in example.tags}
        return any(tag in tags for example in train.examples for tag in example.tags)
    names = () if getattr(file.columns, "one_hot", ()) else file.table.names or ()
    header_is_a_row = any(label_key(name) in train.label_keys for name in names if name)
    return not header_is_a_row and _familiar_rows(file, train) == len(file.examples)


def _read_following(train: SplitFile, part: Part, options: ReadOptions) -> SplitFile:
    columns, model = train.columns, train.table
    if isinstance(columns, TaggedColumns):
        table = filled_table(part, options)
        same_shape = (table.names, table.width) == (model.names, model.width) and table.format == model.format
        is_named_alike = same_shape and (table.names is not None or table.width > 2)
        tagged = columns if is_named_alike else find_tagged_columns(table, options)
        assert tagged is not None  # the tagging task finds columns or raises
        return read_examples(table, tagged, options)
    if isinstance(columns, QuestionColumns):
        table = filled_table(part, options)
        return read_examples(table, find_columns(table, options), options)
    # Train's names find this file's header, however few rows stand under it.
    names = [
        None if at is None or not model.names else model.names[at] for at in (columns.text, columns.label)
    ]
    table = filled_table(part, replace(options, text=names[0], label=names[1]))
    matching = _matching_columns(table, model, columns, options)
    read = read_examples(
        table, replace(matching, joiners=columns.joiners if table.format == model.format else None), options
    )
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
                raise UnlabelledError(
                    f"It has no column {model.shown(columns.label)}, which holds the training labels.",
                    "Add it.",
                )
    elif table.names is None and table.width == model.width > 2:
        return columns
    elif table.names is None and table.width == model.width and model.separator:
        lengths = [sum(map(len, set(table.sample(at)))) for at in (columns.text, columns.label)]
        if lengths[0] >= lengths[1]:
            return columns
    return choose_columns(table, options)


def filled_table(part: Part, options: ReadOptions) -> Table:
    table = part(options)
    if not table.rows or not table.width:
        raise DataError(EMPTY)
    spread_text_lists(table, options)
    return table


def read_examples(table: Table, columns: Columns | TaggedColumns, options: ReadOptions) -> SplitFile:
    target: Target | None = None
    if isinstance(columns, TaggedColumns):
        examples, target = tagged_examples(table, columns, options.target)
        limits.refuse_past(len(examples), limits.MAX_ROWS, "sentences")
    else:
        limits.refuse_past(len(table.rows), limits.MAX_ROWS, "rows")
        if isinstance(columns, QuestionColumns):
            examples, target = question_examples(table, columns), "span"
        else:
            examples, columns = labelled_examples(table, columns, options)
            target = None if columns.joiners is None else "labels"
    if not examples:
        raise DataError(
            f"No row has both a text and a label ({table.notes[-1]}).",
            use("text"),
            " and ",
            Option("label"),
            ".",
        )
    sheet = _sheet(table, columns) if isinstance(columns, Columns) else None
    return SplitFile(examples, replace(table, rows=[], numbers=[]), columns, target, sheet)


def _sheet(table: Table, columns: Columns) -> Sheet:
    used = [number not in table.left_out for number in table.numbers]
    return Sheet(
        table.names, table.rows, used, columns.texts, columns.one_hot or (columns.label,), table.separator
    )
