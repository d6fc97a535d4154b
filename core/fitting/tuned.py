"""An encoder whose every weight is trained, under a fresh output layer."""

import numpy as np
import torch
from torch import Tensor, nn

from ..embeddings.contextual import Encoder
from ..nn.batch import Batch
from ..nn.crf import CrfHead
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

    def forward(self, batch: Batch) -> Tensor:
        windows = [window for pieces in batch.pieces for window in self._encoder.windows(pieces)]
        states = self._encoder.states(self.model, [window for window, _ in windows])
        places = np.arange(states.shape[0] * states.shape[1]).reshape(states.shape[:2])
        kept = np.concatenate([row[wanted] for row, (_, wanted) in zip(places, windows, strict=True)])
        sizes = np.concatenate(
            [
                np.diff([0] if p.word_starts is None else p.word_starts, append=len(p.ids))
                for p in batch.pieces
            ]
        )
        on_device = [
            torch.from_numpy(a).to(states.device)
            for a in (kept, np.repeat(np.arange(len(sizes)), sizes), sizes)
        ]
        place, owner, size = on_device
        sums = states.new_zeros(len(sizes), self.width).index_add(
            0, owner, states.flatten(0, 1).index_select(0, place)
        )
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
