"""Rows with a question, a passage, and the places in it that answer the question."""

from itertools import zip_longest

from ...corpus import Example, place_of
from ...errors import DataError, use
from .. import names
from ..options import ReadOptions
from ..wording import counted, quoted
from .cells import cell_value
from .columns import Columns, given_columns
from .labels import whole_number
from .table import Table, UnlabelledError

_SHARE_IN_PASSAGE = 0.8  # of a plain column's answers, for it to be taken for spans
_FEWEST_DISTINCT = 3  # yes and no stand in most passages
_JUDGED_ROWS = 200

Said = tuple[str, int | None]  # an answer, and the character at which the file says it starts


def find_question_columns(table: Table, options: ReadOptions) -> Columns | None:
    """None for a table of another task, unless this one was asked for."""
    if not options.wants_answers and (options.task or options.target):
        return None
    text, text_b, labels = given_columns(table, options)
    found = {"text": text, "text_b": text_b, "label": labels[0] if labels else None}
    for option, known in zip(
        found, (names.QUESTION, names.PASSAGE, names.ANSWER + names.RESPONSE), strict=True
    ):
        if found[option] is None and (column := table.named(*known)) not in found.values():
            found[option] = column
    question, passage, answer = found.values()
    # The places of one column's answers say nothing of another's, such as a model's.
    starts = table.named(*names.ANSWER_START) if answer == table.named(*names.ANSWER) else None
    if question is not None and passage is not None and answer is not None:
        columns = Columns(question, passage, answer, "answers", starts=starts)
        return columns if options.wants_answers or _holds_spans(table, columns, options) else None
    if not options.wants_answers and (starts is None or table.named(*names.LABEL) is not None):
        return None
    option = next(option for option, column in found.items() if column is None)
    what = {"text": "question", "text_b": "passage", "label": "answer"}[option]
    error = UnlabelledError if option == "label" else DataError
    raise error(f"It is not clear which of {table.shown_all()} holds the {what}.", use(option), ".")


def _holds_spans(table: Table, columns: Columns, options: ReadOptions) -> bool:
    if options.label is None and table.named(*names.LABEL) is not None:
        return False
    rows = table.rows[:: len(table.rows) // _JUDGED_ROWS + 1]
    said = [(row[columns.texts[1]], answer) for row in rows for answer in _said(row, columns)[:1]]
    if columns.starts is not None or any(start is not None for _, (_, start) in said):
        return True
    inside = sum(place_of(passage, *answer) is not None for passage, answer in said)
    distinct = len({text.casefold() for _, (text, _) in said})
    return inside >= _SHARE_IN_PASSAGE * len(said) and distinct >= _FEWEST_DISTINCT


def question_examples(table: Table, columns: Columns) -> list[Example]:
    question_in, passage_in, answer_in = map(table.shown, (*columns.texts, columns.label))
    table.notes.append(f"question in {question_in}, passage in {passage_in}, answer in {answer_in}")
    extras = table.extras(*columns.texts, columns.label, columns.starts)
    examples, absent = [], []
    for number, row in table.numbered():
        if any(map(str.strip, row[table.width :])):
            raise table.too_wide(number, row)
        question, passage = (row[at] for at in columns.texts)
        if not question.strip() or not passage.strip():
            table.warn_at(number, "Left out {row} without a question or a passage")
            continue
        said = _said(row, columns)
        places = [(start, place) for text, start in said if (place := place_of(passage, text, start))]
        if said and not places:
            table.warn_at(number, "Left out {row} whose answer does not stand in its passage")
            absent.append(f"{quoted(said[0][0])} at {table.place(number)}")
            continue
        if any(start not in (None, place[0]) for start, place in places):
            table.warn_at(number, "Took the nearest place of an answer that was not at its offset, in {row}")
        if not row[columns.label].strip():
            table.warn_at(number, "Took an empty cell to mean that the passage has no answer, in {row}")
        shift, passage = len(passage) - len(passage.lstrip()), passage.strip()
        answers = tuple(dict.fromkeys((start - shift, end - shift) for _, (start, end) in places))
        label = passage[slice(*answers[0])] if answers else ""
        example = Example(question.strip(), label, passage, extra=extras(row), answers=answers)
        examples.append(table.placed(example, number))
    answered = sum(bool(example.answers) for example in examples)
    if len(absent) > answered:
        cause = f"Most answers in {answer_in} do not stand in their passage, such as {absent[0]}."
        raise DataError(
            cause, "Copy each from its passage, or ", use("task", "pair"), " if they are classes."
        )
    if not answered:
        raise UnlabelledError(f"No row has an answer in {answer_in}.", "Fill it in, or ", use("label"), ".")
    if answered < len(examples):
        table.notes.append(f"{counted(len(examples) - answered, 'question')} without an answer")
    return examples


def free_answers(table: Table, columns: Columns) -> list[Example]:
    """A model's answers as labels, whether or not they stand in their passage."""
    rows = (([row[at].strip() for at in columns.texts], _said(row, columns)) for row in table.rows)
    return [Example(texts[0], said[0][0] if said else "", texts[1]) for texts, said in rows if all(texts)]


def _said(row: list[str], columns: Columns) -> list[Said]:
    """From a text, a list of texts, a list of objects as in SQuAD, or an object of lists as on the Hub."""
    cell = row[columns.label]
    value, starts = cell_value(cell), "" if columns.starts is None else row[columns.starts]
    if isinstance(value, dict):
        found = _paired(value.get("text"), value.get("answer_start"))
    elif isinstance(value, list) and all(isinstance(each, dict) for each in value):
        found = [said for each in value for said in _paired(each.get("text"), each.get("answer_start"))]
    else:
        # A citation such as [3] is an answer that looks like a list.
        is_list = isinstance(value, list) and cell.strip() not in row[columns.texts[1]]
        found = _paired(value if is_list else cell, cell_value(starts) or starts)
    return [
        (text.strip(), None if start is None else start + len(text) - len(text.lstrip()))
        for text, start in found
        if text.strip()
    ]


def _paired(texts: object, starts: object) -> list[Said]:
    texts, starts = ([*each] if isinstance(each, list) else [each] for each in (texts, starts))
    wholes = [whole_number(str(start).strip()) or "" for start in starts]
    numbers = [int(whole) if whole.isdecimal() and len(whole) < 10 else None for whole in wholes]
    return [(str(text), start) for text, start in zip_longest(texts, numbers) if text is not None]
