"""Reading another model's answers, and turning each into a study's values. One that cannot be used is wrong."""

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
from ..data.tables.questions import free_answers, place_of
from ..data.wording import counted
from ..errors import DataError
from ..scoring import NO_ANSWER, Array, Gold
from ..store.read import Study
from ..tasks.answer_keys import AnswerKey
from ..tasks.base import Task


def read_answers(study: Study, file: Path, options: ReadOptions) -> tuple[list[Example], str]:
    """Each row with its answer as the label or tags, be that blank. And a note of what was read."""
    if not file.is_file():
        raise DataError(f"{file} is not a file. Give a file with a text and a prediction on each row.")
    options = replace(options, task=study.dataset.kind, target=study.dataset.target)
    with blaming(file):
        if study.task.reads_passages and (by_id := answers_by_id(file, options.encoding)):
            return _asked(study, by_id), f"Read {counted(len(by_id), 'answer')} by id from {file.name}."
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
    return rows, f"Read {counted(len(rows), 'prediction')} from {shown} of {file.name}."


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


class AnswerCoder:
    def __init__(self, task: Task, answers: Sequence[Example], usual: float) -> None:
        self._task, self._usual, self._spelling = task, usual, spelling_of(task)
        numbers = (
            () if task.classifies else {each.label for each in answers if is_number(label_key(each.label))}
        )
        self._numbers = number_spellings(numbers)

    def unusable(self, answer: Example) -> list[str]:
        """What it says that is none of the study's labels, or no number."""
        if not self._task.classifies:
            return [] if answer.label in self._numbers else [answer.label]
        return [name for name in self._task.labels_of([answer]) if label_key(name) not in self._spelling]

    def values(self, answer: Example, gold: Gold, row: int) -> Array:
        task, wanted = self._task, gold.values[gold.offsets[row] : gold.offsets[row + 1]]
        if not task.classifies:  # the mean earns no correlation
            return np.array([float(self._numbers.get(answer.label, self._usual))])
        if task.reads_passages:
            assert gold.keys is not None
            return np.array([self._span(answer, gold.keys[row])])
        if task.labels_are_independent:
            tags = [self._spelling.get(label_key(tag)) for tag in answer.tags]
            values = np.array(task.encode(replace(answer, tags=tuple(filter(None, tags)))))
            if None in tags and np.array_equal(values, wanted):
                values[0] = 1 - values[0]
            return values
        first, last = (self._with(answer, task.dataset.labels[at]) for at in (0, -1))
        if not task.has_spans:
            return np.where(first == last, first, NO_ANSWER)
        # An entity of an unknown type misses the one that is there, or is one too many.
        unknown = [tag != "O" and label_key(tag[2:]) not in self._spelling for tag in answer.tags]
        return np.where(np.logical_and(unknown, wanted > 0), 0, first)

    def _with(self, answer: Example, stand_in: str) -> Array:
        """Its values, with this label for every unknown one."""
        spelt = self._task.respelt(answer, lambda name: self._spelling.get(label_key(name), stand_in))
        return np.array(self._task.encode(spelt))

    def _span(self, answer: Example, key: AnswerKey) -> float:
        """The passage's own words where they earn the same, so that pages can show them."""
        passage = answer.texts[1]
        free = key.free_value(passage, answer.label)
        place = place_of(passage, answer.label, None) if answer.label else None
        value = int(self._task.encode(replace(answer, answers=(place,) if place else ()))[0])
        return (
            value if (place or not answer.label) and np.allclose(key(value), key(free), atol=1e-5) else free
        )
