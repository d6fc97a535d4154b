"""The task kinds. Pairs are a property of the input, so classification and regression each serve both."""

from ..corpus import Corpus, Target
from ..errors import StudyError
from ..study import Dataset
from .base import Task
from .classification import Classification
from .multilabel import MultiLabel
from .questions import Questions
from .regression import Regression
from .tagging import Tagging
from .token_tags import TokenTags

# The first that suits a corpus has it.
TASKS: list[type[Task]] = [Classification, Regression, Tagging, TokenTags, MultiLabel, Questions]


def task_type(corpus: Corpus) -> type[Task]:
    return next(task for task in TASKS if task.suits(corpus))


def task_for(target: Target, variant: str = "") -> type[Task]:
    for task in TASKS:
        if (task.target, task.variant) == (target, variant):
            return task
    raise StudyError(f"This worthit does not know the task '{variant}'.", "Upgrade worthit.")


def task_of(dataset: Dataset) -> Task:
    return task_for(dataset.target, dataset.variant)(dataset)
