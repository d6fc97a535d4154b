"""The task kinds. Pairs are a property of the input, so classification and regression each serve both."""

from ..corpus import Corpus, Target
from ..study import Dataset
from .base import Task
from .classification import Classification
from .multilabel import MultiLabel
from .questions import Questions
from .regression import Regression
from .tagging import Tagging
from .token_tags import TokenTags

TASKS: dict[Target, type[Task]] = {
    task.target: task for task in (Classification, Regression, Tagging, TokenTags, MultiLabel, Questions)
}


def task_type(corpus: Corpus) -> type[Task]:
    return TASKS[corpus.target]


def task_of(dataset: Dataset) -> Task:
    return TASKS[dataset.target](dataset)
