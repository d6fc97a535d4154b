"""A file's rows for a trained model, labelled or not. Each keeps its place, so that answers never shift."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..corpus import Example
from ..errors import DataError, Option, use
from ..tasks.base import Task
from . import limits, names
from .files.content import extension, read_bytes
from .files.decoding import decode
from .formats.quoting import parse_lines
from .options import ReadOptions
from .split_file import SplitFile, blaming, find_columns, open_table, read_examples
from .tables.cells import cell_items, cell_list
from .tables.columns import choose_texts
from .tables.label_column import name_codes
from .tables.labelled import NO_LABEL
from .tables.labels import is_number, label_key, number_spellings
from .tables.profiles import Profile
from .tables.table import SAMPLE_ROWS, Table, UnlabelledError
from .tagging.tags import looks_like_tags
from .wording import counted, listed, quoted

log = logging.getLogger("worthit")
_TITLE_ROWS = 6
_LINE_FORMATS = ("csv", "label-text", "text-label", "conll")  # what plain lines of text can be taken for
_NAME = r"'[\w.-]+(?: [\w.-]+){0,2}'"  # a longer one may be a row that was taken for the header
_COLUMNS = re.compile(rf"(?:text|question|passage|label) in {_NAME}(?:(?:,| and) {_NAME})*")


@dataclass(frozen=True)
class Rows:
    header: list[str]
    cells: list[list[str]]  # the file's own, blank rows included
    inputs: list[Example | None]  # for each row; None where it lacks a text
    labelled: list[Example] = field(default_factory=list)  # with labels as the study spells them
    label_column: str = ""
    unknown: int = 0  # rows with a label that the study lacks


@dataclass(frozen=True)
class Labelled:
    examples: list[Example]  # with labels as the file spells them, whether the model has them or not
    label_column: str
    warnings: list[str]


def read_labelled(path: Path, task: Task, options: ReadOptions) -> Labelled:
    """Every row that has a text and a label."""
    options = replace(options, task=task.dataset.kind, target=task.dataset.target)
    with blaming(path):
        table = open_table(path, options)
        file, examples, known = _as_trained(table, task, options)
        column, spelling = table.shown(file.columns.label), spelling_of(task)
        missing = NO_LABEL - spelling.keys()
        kept = [each for each in examples if label_key(task.class_of(each)) not in missing]
        if left_out := len(examples) - len(kept):
            table.warn(f"Left out {counted(left_out, 'row')} with N/A or the like as label.")
        examples = kept
        if spelling and spelling.keys().isdisjoint(map(label_key, task.labels_of(examples))):
            cause = f"None of the labels in {column} is one of the model's: {listed(map(quoted, task.label_names))}."
            raise DataError(cause, "Spell them so, or ", use("label"), " if the wrong column was read.")
        if options.target == "number":
            examples = known
            if len({float(each.label) for each in examples}) < 2:
                raise DataError(f"Every row has the same value in {column}.", "Add rows with others.")
        return Labelled(examples, column, [*map(str, table.warnings)])


def spelling_of(task: Task) -> dict[str, str]:
    """Each of its labels, by the `label_key` of that label and of its name."""
    own = zip((*task.label_names, *task.dataset.labels), 2 * task.dataset.labels, strict=True)
    return {label_key(name): label for name, label in own}


def columns_in(reading: str) -> str:
    """Of a study's `reading`, only what `_as_in_training` needs."""
    return "; ".join(_COLUMNS.findall(reading))


def read_rows(path: Path, task: Task | None = None, options: ReadOptions | None = None) -> Rows:
    """Without a `task` it reads single texts and no labels. Without `options`, no error advises one."""
    try:
        with blaming(path):
            given = options or ReadOptions()
            rows = (task and _labelled(path, task, given)) or _unlabelled(path, task, given)
            texts = [each.text for each in rows.inputs if each]
            if all(is_number(text) or text == "id" for text in texts):
                raise DataError("It has no text.", "Give a text on each line.")
            return rows
    except DataError as error:
        if options or not any(isinstance(part, Option) for part in error.finding.fix):
            raise
        fix = "Name the column text, or give a .txt file with a text on each line."
        if task and task.dataset.kind == "pair":
            fix = "Name the columns text and text_b."
        raise DataError(replace(error.finding, fix=(fix,))) from error


def _labelled(path: Path, task: Task, options: ReadOptions) -> Rows | None:
    """As `run` reads it. None where that finds no labels of the study's, unless their column was named."""
    options = replace(options, task=task.dataset.kind, target=task.dataset.target)
    try:
        table = open_table(path, options)
        # The warnings that come of reading its labels speak of training.
        file, examples, known = _as_trained(replace(table, remarks={}), task, options)
    except DataError:
        if options.label:
            raise
        return None
    columns, label, unknown = file.columns, file.columns.label, len(examples) - len(known)
    # Any column of numbers would pass for a regression's labels, and any empty one for rows without labels.
    has_name = _as_in_training(table, task, options).label or table.with_name([label], names.TARGETS)
    is_scored = (options.target != "number" or has_name) and sum(
        bool(row.label or row.tags) for row in known
    ) > unknown
    if options.label and not is_scored:
        cause = f"Most labels in {table.shown(label)} are not this study's."
        raise DataError(cause, "Spell them as its training data does.")
    if columns.layout == "token rows" and (is_scored or looks_like_tags(table.sample(label))):
        rows = Rows(["text", "tags"], [[row.text, " ".join(row.tags)] for row in examples], [*examples])
    elif is_scored:
        rows = _rows(table, columns.texts, task)
    else:
        return None
    return (
        replace(rows, labelled=known, label_column=table.shown(label), unknown=unknown) if is_scored else rows
    )


def _as_trained(
    table: Table, task: Task, options: ReadOptions
) -> tuple[SplitFile, list[Example], list[Example]]:
    """As `run` reads it; its examples, by their classes' names or numbers as the study has them; and those it knows."""
    options = _as_in_training(table, task, options)
    file = read_examples(table, find_columns(table, options), options)
    name_codes(table, file.columns.label, options)
    readings = (table.with_class_names(file.columns.label, file.examples), file.examples)
    return file, *max(((each, _known(task, each)) for each in readings), key=lambda pair: len(pair[1]))


def _known(task: Task, examples: list[Example]) -> list[Example]:
    if task.target == "number":
        numbers = number_spellings({row.label for row in examples})
        return [replace(row, label=numbers[row.label]) for row in examples]
    spelling, known = spelling_of(task), []
    for example in examples:
        with suppress(KeyError):
            known.append(task.respelt(example, lambda label: spelling[label_key(label)]))
    return known


def _as_in_training(table: Table, task: Task | None, options: ReadOptions) -> ReadOptions:
    """The columns that the study was trained on win over any guess. Its `reading` names them."""
    reading = task.dataset.reading if task and table.names else ""

    def after(*phrases: str) -> str | None:
        found = (name for name in table.names or () for p in phrases if f"{p} {quoted(name)}" in reading)
        return next(found, None)

    if not (options.text or options.text_b):
        options = replace(options, text=after("text in", "question in"), text_b=after("' and", "passage in"))
    label = after("label in")
    is_one_of_several = f"label in {quoted(label or '')}, '" in reading
    return options if options.label or is_one_of_several else replace(options, label=label)


def _unlabelled(path: Path, task: Task | None, options: ReadOptions) -> Rows:
    is_pair = task is not None and task.dataset.kind == "pair"
    is_text_file = extension(path) in (".txt", "")
    try:
        table = open_table(path, options)
        is_stated = is_pair or options.format or options.separator
        is_one_column = not (is_stated or _has_columns(table, is_text_file))
    except DataError as error:
        is_one_column = isinstance(error, UnlabelledError) or (is_text_file and not options.format)
        if is_pair or not is_one_column:
            raise
    if is_one_column:
        table = _one_column(path, task, options, is_text_file)
    options = _as_in_training(table, task, options)
    text, text_b = table.chosen(options.text, "text"), table.chosen(options.text_b, "text_b")
    text = table.text_lists[0] if table.text_lists else 0 if table.width == 1 else text
    if task and task.target == "span" and text is None and text_b is None:
        text, text_b = table.named(*names.QUESTION), table.named(*names.PASSAGE)
    free = {at: Profile(table.sample(at)) for at in table.columns if at not in (text, text_b)}
    if text is None and not table.with_name(free, names.INPUTS):
        worded = [at for at in free if free[at].is_wordy] or [at for at in free if not free[at].is_numeric]
        if len(worded) != 1 + is_pair - (text_b is not None):
            second = (" and ", Option("text_b")) if is_pair else ()
            raise DataError(
                f"It is not clear which of {table.shown_all()} to read.", use("text"), *second, "."
            )
    if task and task.dataset.kind == "tagging" and text is None and table.named(*names.TEXT) is None:
        text = table.named(*names.TOKEN)
    text, text_b = choose_texts(table, free, text, text_b, "pair" if is_pair else "sentence", True)
    return _rows(table, (text, text_b) if is_pair and text_b is not None else (text,), task)


def _has_columns(table: Table, is_text_file: bool) -> bool:
    """The commas and colons in a column of prose are no separators."""
    if table.format not in _LINE_FORMATS or (not is_text_file and table.separator == "\t"):
        return True
    if table.format != "csv":
        return False
    if table.width > 1 and table.with_name(table.columns, names.INPUTS):
        return True
    is_regular = table.rows[0][-1] and all(len(row) == table.width for row in table.rows)
    is_spaced = 2 * sum(row[1].startswith(" ") for row in table.rows if row[1:]) > len(table.rows)
    return not is_text_file and not is_spaced and bool(table.names or is_regular)


def _one_column(path: Path, task: Task | None, options: ReadOptions, is_text_file: bool) -> Table:
    text, _, warnings = decode(read_bytes(path), options.encoding)
    quoting = False if is_text_file and options.quoting is None else options.quoting
    parse = parse_lines(text.removesuffix("\n").split("\n"), ",", quoting)
    cells = [",".join(row) for row in parse.rows]
    table, at = Table(1, remarks={warning: [] for warning in warnings}), 0 if options.header else None
    if options.header is None and (options.text or not is_text_file):
        top = enumerate(cells[:_TITLE_ROWS])
        at = next((at for at, cell in top if _is_name(cell, at, task, options)), None)
        if at is None and cells[0].isidentifier() and Profile([*filter(None, cells[1:SAMPLE_ROWS])]).is_wordy:
            at, cause = 0, f"Took {quoted(cells[0])} as the column's name."
            table.warn(cause, "If it is a text, ", use("header", False), ".")
    body = slice(0 if at is None else at + 1, -1 if cells[-1] == "```" else None)
    table.names = ["text" if at is None else cells[at].strip()]
    table.rows, table.numbers = [[cell] for cell in cells[body]], parse.numbers[body]
    return table


def _is_name(cell: str, at: int, task: Task | None, options: ReadOptions) -> bool:
    """Below a title it takes a plain name, as the lines above would be lost."""
    words = [word.removesuffix("s") for word in names.name_words(cell)]
    was_trained_on = task and f"text in {quoted(cell)}" in task.dataset.reading
    if cell == options.text or words == ["text"] or was_trained_on:
        return True
    return at == 0 and len(words) < 3 and not {*words}.isdisjoint(names.TEXT)


def _rows(table: Table, texts: tuple[int, ...], task: Task | None) -> Rows:
    placed = [*table.numbered(), *((n, [""] * table.width) for n in _blank(table))]
    cells, inputs = [], list[Example | None]()
    for number, row in sorted(placed, key=lambda each: each[0]):
        if any(map(str.strip, row[table.width :])):
            if len(texts) > 1:
                raise table.too_wide(number, row)
            row = table.rejoined(row, texts[0])
        cells.append(row[: table.width])
        text, text_b = row[texts[0]], row[texts[1]] if texts[1:] else None
        limits.refuse_long_text(max(text, text_b or "", key=len), table.place(number))
        is_list = task and task.dataset.kind == "tagging" and cell_list(text) is not None
        tokens = tuple(filter(str.strip, cell_items(text))) if is_list else ()
        example = Example(" ".join(tokens) if is_list else text, text_b=text_b, tokens=tokens)
        inputs.append(example if all(map(str.strip, example.texts)) else None)
        if inputs[-1] is None:
            table.warn_at(number, "Found no text in {row}")
    for warning in table.warnings:
        log.warning("%s", warning)
    return Rows([*map(table.name, table.columns)], cells, inputs)


def _blank(table: Table) -> list[int]:
    """Formats with a row on each line leave out the empty ones. Indented JSON has gaps everywhere."""
    if table.format not in ("json", "fasttext", "label-text", "text-label") or not table.numbers:
        return [*table.blank]
    gaps = {*range(1, table.numbers[-1])} - {*table.numbers}
    return [*gaps] if len(gaps) <= len(table.numbers) else []
