"""Pretrained bodies that are trained further: an encoder's layers, or its token table alone."""

from contextlib import AbstractContextManager, nullcontext
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...scoring import Array
from ...tasks.base import Task
from ..embeddings.contextual import Encoder
from ..embeddings.features import TableFeatures
from ..nn.batch import Batch
from ..nn.crf import CrfHead
from ..nn.device import to_device
from ..nn.replay import Replay
from ..nn.spans import SpanHead


class TunedEncoder(nn.Module):
    """The mean of the last layer over each example, or for tags and answers over each word.

    A mean suits every encoder, wherever it keeps its summary token and whether or not it has one.
    """

    def __init__(self, encoder: Encoder, dropout: float) -> None:
        super().__init__()
        self._encoder = encoder
        self.model = encoder.fresh_model()
        self.dropout = nn.Dropout(dropout)
        self.width = encoder.dimension
        self._replay = Replay(self.model) if encoder.device.type == "cuda" else None
        # It holds most of a small encoder's weights, and would keep a trace of every rare word.
        self.model.get_input_embeddings().requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """Dropout inside the layers stays off: on a CPU it takes a fifth of a step."""
        super().train(mode)
        self.model.eval()
        return self

    def _precision(self) -> AbstractContextManager[object]:
        """A CUDA graph cannot hold autocast's cached copies of the weights."""
        if not (self.training and self._encoder.has_bf16):
            return nullcontext()
        return torch.autocast(self._encoder.device.type, torch.bfloat16, cache_enabled=False)

    def forward(self, batch: Batch) -> Tensor:
        windows = [window for pieces in batch.pieces for window in self._encoder.windows(pieces)]
        with self._precision():
            replay = self._replay if self.training else None
            states, starts = self._encoder.states(self.model, [window for window, _ in windows], replay)
        kept = np.concatenate(
            [
                start + np.arange(len(window.ids))[wanted]
                for start, (window, wanted) in zip(starts, windows, strict=True)
            ]
        )
        sizes = np.concatenate(
            [
                np.diff([0] if p.word_starts is None else p.word_starts, append=len(p.ids))
                for p in batch.pieces
            ]
        )
        place, owner, size = (
            to_device(each, states.device) for each in (kept, np.repeat(np.arange(len(sizes)), sizes), sizes)
        )
        states = states.float().index_select(0, place)
        sums = states.new_zeros(len(sizes), self.width).index_add(0, owner, states)
        means: Tensor = self.dropout(sums / size[:, None])
        return means


class TunedTable(nn.Module):
    """The mean and the maximum of a text's vectors, as a token table's probe reads them."""

    def __init__(self, features: TableFeatures, dropout: float) -> None:
        super().__init__()
        self._table, self._is_pair = torch.from_numpy(features.table), features.lengths.shape[1] == 2
        self._place_of = np.zeros(len(features.table), np.int64)  # 0 for a piece that stays as it is
        self._place_of[features.learning] = 1 + np.arange(len(features.learning))
        self.changes = nn.Embedding(1 + len(features.learning), features.dimension, padding_idx=0)
        nn.init.zeros_(self.changes.weight)
        self.dropout = nn.Dropout(dropout)
        self.width = features.dimension * (8 if self._is_pair else 2)

    def forward(self, batch: Batch) -> Tensor:
        distinct, tokens = np.unique(batch.tokens, return_inverse=True)
        vectors = self._table[distinct] + self.changes(torch.from_numpy(self._place_of[distinct]))
        bags = torch.from_numpy(tokens), vectors, torch.from_numpy(batch.lengths.cumsum() - batch.lengths)
        pooled = torch.cat([functional.embedding_bag(*bags, mode=mode) for mode in ("mean", "max")], 1)
        if self._is_pair:
            u, v = pooled[0::2], pooled[1::2]
            pooled = torch.cat([u, v, (u - v).abs(), u * v], 1)
        dropped: Tensor = self.dropout(pooled)
        return dropped


class TunedTagger(CrfHead):
    def __init__(self, body: TunedEncoder, task: Task) -> None:
        super().__init__(body.width, task.outputs, task.iob2)
        self.body = body

    def forward(self, batch: Batch) -> Tensor:
        emissions: Tensor = self.output(self.body(batch))
        return emissions


class TunedSpans(SpanHead):
    def __init__(self, body: TunedEncoder, task: Task) -> None:
        super().__init__(body.width, task)
        self.body = body

    def passage_lengths(self, batch: Batch) -> Array:
        return np.array([each.vectors - (each.second_text or 0) for each in batch.pieces])

    def forward(self, batch: Batch) -> Tensor:
        sizes = zip(batch.lengths, self.passage_lengths(batch), strict=True)
        in_passage = np.concatenate([np.arange(words) >= words - passage for words, passage in sizes])
        scores: Tensor = self.output(self.body(batch))
        return scores.index_select(0, to_device(np.flatnonzero(in_passage), scores.device))
