"""The networks that are trained: small ones on frozen features, or a pretrained body under an output layer."""

from ...scoring import Array
from ...study import Architecture
from ...tasks.base import Level, LossName, Task
from ..embeddings.features import Features, PieceFeatures, TableFeatures
from ..nn.cnn import KimCnn
from ..nn.crf import Tagger
from ..nn.heads import Classifier, Head, Labeller, Regressor
from ..nn.lstm import PooledBiLstm
from ..nn.spans import AttentiveSpans
from .tuned import TunedEncoder, TunedSpans, TunedTable, TunedTagger

_ON_SUMMARIES: dict[LossName, type[Classifier]] = {
    "softmax": Classifier,
    "sigmoid": Labeller,
    "squared": Regressor,
}
_ON_TUNED_WORDS: dict[Level, type[TunedTagger | TunedSpans]] = {"word": TunedTagger, "span": TunedSpans}


def build_head(architecture: Architecture, task: Task, features: Features, train_values: Array) -> Head:
    body: TunedEncoder | TunedTable | PooledBiLstm | KimCnn
    if isinstance(features, TableFeatures):
        body = TunedTable(features, architecture.dropout)
    elif isinstance(features, PieceFeatures):
        body = TunedEncoder(features.encoder, architecture.dropout)
        if on_words := _ON_TUNED_WORDS.get(task.level):
            return on_words(body, task)
    elif architecture.head == "span":
        return AttentiveSpans(features.dimension, architecture, task)
    elif architecture.head == "bilstm-crf":
        return Tagger(features.dimension, architecture, task.outputs, task.iob2)
    elif architecture.head == "bilstm":
        body = PooledBiLstm(features.dimension, architecture, pair=task.dataset.kind == "pair")
    else:
        body = KimCnn(features.dimension, architecture.width, architecture.dropout)
    return _ON_SUMMARIES[task.loss](body, body.width, task, not isinstance(body, KimCnn), train_values)
