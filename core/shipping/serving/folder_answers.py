"""Shipped folders' answers as values, over labels that take in every folder's and the file's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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
    abstains: Array  # the same
    out_of_scope: int  # the class that an abstention stands for, or NO_ANSWER

    @property
    def with_refusals(self) -> Array:
        """A refusal is the right answer to what is out of scope."""
        return np.where(self.values == NO_ANSWER, self.out_of_scope, self.values)


def answers_of(
    folder: Shipped, task: Task, examples: Sequence[Example], spelling: Mapping[str, str]
) -> FolderAnswers:
    answers, outside = run_folder(folder.path, examples).answers, spelling.get(folder.goal.out_of_scope or "")
    return FolderAnswers(
        np.concatenate([task.from_folder(*each, spelling) for each in zip(examples, answers, strict=True)]),
        np.array([each["confidence"] for each in answers]) if "confidence" in answers[0] else None,
        np.array([each.get("label", "") is None for each in answers]),
        NO_ANSWER if outside is None else task.dataset.labels.index(outside),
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
