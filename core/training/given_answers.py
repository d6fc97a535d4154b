"""Reading a file of another model's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..corpus import Example
from ..data import names
from ..data.formats.squad import answers_by_id
from ..data.options import ReadOptions
from ..data.rows import spelling_of
from ..data.split_file import blaming, find_columns, open_table, read_examples
from ..data.tables.labels import is_number, label_key, number_spellings
from ..data.tables.questions import free_answers
from ..data.wording import counted
from ..errors import DataError
from ..store.read import Study
from ..tasks.base import Spelling, Task


def read_answers(study: Study, file: Path, options: ReadOptions) -> tuple[list[Example], str, bool]:
    """Each row with its answer as the label or tags, be that blank. A note of what was read, and whether
    that was named as the predictions, and not guessed."""
    if not file.is_file():
        raise DataError(f"{file} is not a file. Give a file with a text and a prediction on each row.")
    options = replace(options, task=study.dataset.kind, target=study.dataset.target)
    with blaming(file):
        if options.target == "span" and (by_id := answers_by_id(file, options.encoding)):
            return _asked(study, by_id), f"Read {counted(len(by_id), 'answer')} by id from {file.name}.", True
        table = open_table(file, options)
        if options.label is None and (column := table.named(*names.PREDICTION)) is not None:
            options = replace(options, label=table.name(column))
            table = open_table(file, options)
        columns = find_columns(table, options)
        if columns.layout == "answers":
            rows = free_answers(table, columns)
        else:
            read = read_examples(table, columns, options)
            rows = read.examples
            if sheet := read.sheet:
                blank = (
                    [row[at].strip() for at in sheet.texts]
                    for row, used in zip(sheet.rows, sheet.used, strict=True)
                    if not used
                )
                rows += [
                    Example(texts[0], "", texts[1] if texts[1:] else None, tags=("",))
                    for texts in blank
                    if all(texts)
                ]
    shown = table.shown(columns.label)
    return (
        rows,
        f"Read {counted(len(rows), 'prediction')} from {shown} of {file.name}.",
        options.label is not None,
    )


def _asked(study: Study, answers: Mapping[str, str]) -> list[Example]:
    """The study's questions with those ids."""
    ids: list[str] = [dict(extra).get("id", "") for extra in study.all_texts["extra"].to_pylist()]
    rows = np.flatnonzero([each in answers for each in ids])
    if not len(rows):
        raise DataError(
            "None of the ids in these predictions is that of a question of the study.",
            "Give a table of questions, passages and answers.",
        )
    return [
        replace(each, label=answers[ids[row]].strip())
        for row, each in zip(rows, study.examples(rows), strict=True)
    ]


def spelling_for(task: Task, answers: Sequence[Example]) -> Spelling:
    if task.target == "number":
        return number_spellings({each.label for each in answers if is_number(label_key(each.label))}).get
    known = spelling_of(task)
    return lambda name: known.get(label_key(name))
