"""Heads that find an answer: a score for each word of a passage as its start, and one as its end."""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...scoring import Array, Predictions
from ...study import Architecture
from ...tasks.answer_keys import span_words
from ...tasks.base import Task
from .batch import Batch
from .device import to_device
from .heads import Head
from .lstm import BiLstm

MATCH_SCALE = 4.0  # one input among hundreds would else be learned last


class SpanHead(Head):
    """Its outputs are [words of all passages, 2]. No answer has the scores 0."""

    padded = True

    def __init__(self, width: int, task: Task) -> None:
        super().__init__()
        self.output = nn.Linear(width, task.outputs)
        self._task = task

    @abstractmethod
    def passage_lengths(self, batch: Batch) -> Array: ...

    def loss(self, outputs: Tensor, batch: Batch, targets: Tensor) -> Tensor:
        scores, real = _padded(outputs, self.passage_lengths(batch))
        scores = functional.pad(scores.masked_fill(~real[..., None], -torch.inf), (0, 0, 1, 0))
        places = [(first + (stop > 0), stop) for first, stop in map(span_words, targets.tolist())]
        return functional.cross_entropy(scores, torch.tensor(places, device=outputs.device))

    def decide(self, outputs: Tensor, batch: Batch, with_confidence: bool) -> Predictions:
        return self._task.decide(outputs.cpu().numpy(), np.cumsum([0, *self.passage_lengths(batch)]))


class AttentiveSpans(SpanHead):
    """A small DrQA (Chen et al., 2017): each word of the passage attends to the question, and a BiLSTM reads them.

    Where DrQA flags the question's words, this takes a vector's highest cosine with theirs, which any embedding has.
    """

    def __init__(self, dimension: int, architecture: Architecture, task: Task) -> None:
        super().__init__(2 * architecture.width, task)
        size = architecture.projection or dimension
        self.project, self.weigh = nn.Linear(dimension, size), nn.Linear(size, 1)
        self.lstm = BiLstm(4 * size + 1, architecture)

    def passage_lengths(self, batch: Batch) -> Array:
        return batch.lengths[1::2]

    def forward(self, batch: Batch) -> Tensor:
        device, lengths = batch.vectors.device, self.passage_lengths(batch)
        in_passage = np.repeat(np.arange(len(batch.lengths)) % 2 == 1, batch.lengths)
        asked, is_asked = _padded(torch.from_numpy(batch.tokens[~in_passage]).to(device), batch.lengths[::2])
        read, is_read = _padded(torch.from_numpy(batch.tokens[in_passage]).to(device), lengths)
        table = self.project(batch.vectors)
        table = functional.layer_norm(table, table.shape[1:])
        question, passage = functional.embedding(asked, table), functional.embedding(read, table)

        def attended(scores: Tensor) -> Tensor:
            return scores.masked_fill(~is_asked[:, None], -torch.inf).softmax(2) @ question

        aligned = attended(passage @ question.mT / table.shape[1] ** 0.5)
        summary = attended(self.weigh(question).mT).expand_as(passage)
        units = functional.normalize(batch.vectors)
        match = (units[read] @ units[asked].mT).amax(2, keepdim=True)
        words = torch.cat([passage, passage * aligned, passage * summary, summary, MATCH_SCALE * match], 2)
        scores: Tensor = self.output(self.lstm(Batch(words[is_read], np.arange(lengths.sum()), lengths)))
        return scores


def _padded(flat: Tensor, lengths: Array) -> tuple[Tensor, Tensor]:
    """[sequences, longest, ...] with each one's last entry repeated, and a mask of the real entries."""
    time = np.arange(lengths.max())
    places = (np.cumsum(lengths) - lengths)[:, None] + np.minimum(time, lengths[:, None] - 1)
    taken = flat.index_select(0, to_device(places.ravel(), flat.device))
    return taken.unflatten(0, places.shape), to_device(time < lengths[:, None], flat.device)
