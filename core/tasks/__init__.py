"""The task kinds. Pairs are a property of the input, so classification and regression each serve both."""

from ..corpus import Corpus
from ..study import Dataset, Target
from .base import Task
from .classification import Classification
from .regression import Regression
from .tagging import Tagging

TASKS: dict[Target, type[Task]] = {"class": Classification, "number": Regression, "tags": Tagging}


def task_type(corpus: Corpus) -> type[Task]:
    return TASKS["tags" if corpus.kind == "tagging" else "number" if corpus.regression else "class"]


def task_of(dataset: Dataset) -> Task:
    return TASKS[dataset.target](dataset)
