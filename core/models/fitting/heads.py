"""The networks that are trained: small ones on frozen features, or a pretrained body under an output layer."""

import torch

from ...scoring import Array
from ...study import Architecture
from ...tasks.base import Task
from ..embeddings.features import Features, PieceFeatures, TableFeatures
from ..nn.cnn import KimCnn
from ..nn.crf import Tagger
from ..nn.heads import Classifier, Head, Labeller, Regressor
from ..nn.lstm import PooledBiLstm
from ..nn.spans import AttentiveSpans
from .tuned import TunedEncoder, TunedSpans, TunedTable, TunedTagger


def build_head(architecture: Architecture, task: Task, features: Features, train_values: Array) -> Head:
    body: TunedEncoder | TunedTable | PooledBiLstm | KimCnn
    if isinstance(features, TableFeatures):
        body = TunedTable(features, architecture.dropout)
    elif isinstance(features, PieceFeatures):
        body = TunedEncoder(features.encoder, architecture.dropout)
        if task.reads_passages:
            return TunedSpans(body, task)
        if task.per_word:
            return TunedTagger(body, task.outputs, task.has_spans)
    elif architecture.head == "span":
        return AttentiveSpans(features.dimension, architecture, task)
    elif architecture.head == "bilstm-crf":
        return Tagger(features.dimension, architecture, task.outputs, task.has_spans)
    elif architecture.head == "bilstm":
        body = PooledBiLstm(features.dimension, architecture, pair=task.dataset.kind == "pair")
    else:
        body = KimCnn(features.dimension, architecture.width, architecture.dropout)
    padded = not isinstance(body, KimCnn)
    if not task.classifies:
        return Regressor(
            body, body.width, task, padded, float(train_values.mean()), float(train_values.std())
        )
    if task.labels_are_independent:
        head = Labeller(body, body.width, task, padded)
        # Most labels are rare, and a short run should not spend its steps on learning that.
        head.output.bias.data = torch.from_numpy(task.prior(train_values))
        return head
    return Classifier(body, body.width, task, padded)
