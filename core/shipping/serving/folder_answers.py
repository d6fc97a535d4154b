"""Shipped folders' answers as values, over labels that take in every folder's and the file's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from ...corpus import Example
from ...data.rows import spelling_of
from ...data.tables.labels import label_key
from ...scoring import NO_ANSWER, Array
from ...study import Dataset
from ...tasks import task_of
from ...tasks.base import Task
from .folders import run_folder
from .shipped import Shipped


@dataclass(frozen=True)
class FolderAnswers:
    values: Array
    confidence: Array | None  # for each row
    out_of_scope: int  # the class that an abstention stands for, or NO_ANSWER

    @property
    def with_refusals(self) -> Array:
        """A refusal is the right answer to what is out of scope."""
        return np.where(self.values == NO_ANSWER, self.out_of_scope, self.values)


def answers_of(
    folder: Shipped, task: Task, examples: Sequence[Example], spelling: Mapping[str, str]
) -> FolderAnswers:
    answers = run_folder(folder.path, examples).answers
    return FolderAnswers(
        _values(task, examples, answers, spelling),
        np.array([each["confidence"] for each in answers]) if "confidence" in answers[0] else None,
        _position(task, spelling.get(folder.goal.out_of_scope or "")),
    )


def with_every_label(
    task: Task, datasets: Sequence[Dataset], examples: Sequence[Example]
) -> tuple[Task, list[Example], list[dict[str, str]]]:
    """The task with the other folder's labels and the file's, the rows as it spells them, and each folder's labels."""
    spelling, of_folders = spelling_of(task), [{label: label for label in task.dataset.labels}]

    def spelt(label: str) -> str:
        return spelling.setdefault(label_key(label), label)

    for other in datasets[1:]:
        # Two folders may number their classes differently, so names come first.
        names = {
            label: name
            for label, name in other.label_names.items()
            if task.dataset.label_names or label_key(name) in spelling
        }
        of_folders.append({label: spelt(names.get(label, label)) for label in other.labels})
        for label, here in of_folders[-1].items():
            spelling.setdefault(label_key(label), here)
    if not task.dataset.labels:
        return task, list(examples), of_folders
    examples = [task.respelt(each, spelt) for each in examples]
    labels = dict.fromkeys([*task.dataset.labels, *spelling.values()])
    update = {"labels": tuple(labels), "score": task.scores_for([*labels])[0]}
    return task_of(task.dataset.model_copy(update=update)), examples, of_folders


def _values(
    task: Task, examples: Sequence[Example], answers: Sequence[dict[str, Any]], spelling: Mapping[str, str]
) -> Array:
    if not task.dataset.labels:
        return np.concatenate([task.from_shipped(answer) for answer in answers])
    if task.one_class:
        places = {label: _position(task, here) for label, here in spelling.items()} | {None: NO_ANSWER}
        return np.array([places[answer["label"]] for answer in answers])
    rows = []
    for example, answer in zip(examples, answers, strict=True):
        tags = _tags_of_tokens(example.tokens, answer) if task.per_word else answer["labels"]
        said = Example("", tags=tuple(tags))
        rows.append(task.encode(task.respelt(said, spelling.__getitem__)))
    return np.concatenate(rows)


def _tags_of_tokens(tokens: Sequence[str], answer: Mapping[str, Any]) -> list[str]:
    """A folder may cut a token into letters. The token then has its first letter's tag."""

    def starts(words: Sequence[str]) -> list[int]:
        return [*accumulate((len("".join(word.split())) for word in words[:-1]), initial=0)]

    places = np.searchsorted(starts(answer["words"]), starts(tokens), side="right") - 1
    return [answer["tags"][at] for at in places]


def _position(task: Task, label: str | None) -> int:
    return NO_ANSWER if label is None else task.dataset.labels.index(label)
