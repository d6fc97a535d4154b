"""An encoder whose layers are trained, under a fresh output layer."""

from contextlib import nullcontext
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from ..embeddings.contextual import Encoder
from ..nn.batch import Batch
from ..nn.crf import CrfHead
from ..nn.device import to_device
from ..nn.spans import SpanHead
from ..scoring import Array
from ..tasks.base import Task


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
        # It holds most of a small encoder's weights, and would keep a trace of every rare word.
        self.model.get_input_embeddings().requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """Dropout inside the layers stays off: on a CPU it takes a fifth of a step."""
        super().train(mode)
        self.model.eval()
        return self

    @property
    def _in_bf16(self) -> bool:
        return self.training and self._encoder.has_bf16

    def forward(self, batch: Batch) -> Tensor:
        windows = [window for pieces in batch.pieces for window in self._encoder.windows(pieces)]
        with torch.autocast(self._encoder.device.type, torch.bfloat16) if self._in_bf16 else nullcontext():
            states, starts = self._encoder.states(self.model, [window for window, _ in windows])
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


class TunedTagger(CrfHead):
    def __init__(self, body: TunedEncoder, tags: int, iob2: bool) -> None:
        super().__init__(body.width, tags, iob2)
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
        return scores[torch.from_numpy(in_passage).to(scores.device)]
