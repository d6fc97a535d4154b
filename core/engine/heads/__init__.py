"""The small models trained on frozen features."""

from ...scoring import Array
from ...study import Architecture
from ...tasks.base import Task
from .base import Classifier, Head, Regressor
from .cnn import KimCnn
from .crf import Tagger
from .lstm import PooledBiLstm


def build_head(architecture: Architecture, task: Task, dimension: int, train_values: Array) -> Head:
    if architecture.head == "bilstm-crf":
        return Tagger(dimension, architecture, task.outputs)
    recurrent = architecture.head == "bilstm"
    body = (
        PooledBiLstm(dimension, architecture, pair=task.dataset.kind == "pair")
        if recurrent
        else KimCnn(dimension, architecture.width, architecture.dropout)
    )
    if task.target == "number":
        return Regressor(body, body.width, recurrent, float(train_values.mean()), float(train_values.std()))
    return Classifier(body, body.width, task.outputs, recurrent)
