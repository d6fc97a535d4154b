"""Kim's CNN on frozen inputs: a wide convolution, max-pooling and ReLU, without the work of padding.

Each distinct token row meets every filter tap in one matrix product, and a window is a sum of those products.
Pooling keeps one window per filter, so a tap's gradient is a weighted sum of the few rows it saw there.
"""

from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...embeddings.products import product_with_spare_rows
from ..features import Batch

WIDTHS = (3, 4, 5)
TAPS = sum(WIDTHS)
_FIRST_TAP = (0, *accumulate(WIDTHS[:-1]))
_MARGIN = max(WIDTHS) - 1


class _ConvolveAndPool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, batch: Batch) -> Tensor:
        """weight is [taps, filters, dimension]; the result is [sequences, widths × filters]."""
        vectors, device = batch.vectors, weight.device
        rows, filters = len(vectors), weight.shape[1]
        # Two more rows: zeros for positions beside the text, and -inf for windows that miss it altogether.
        products = product_with_spare_rows(vectors, weight.flatten(0, 1), 2)
        products[rows + 1] = -torch.inf
        padded = batch.padded_tokens(rows, _MARGIN, _MARGIN)
        # A window misses the text when it opens past the end, so its first tap alone need read -inf.
        past_end = np.arange(padded.shape[1]) >= batch.lengths[:, None] + _MARGIN
        opening, later = np.where(past_end, rows + 1, padded) * TAPS, padded * TAPS
        pooled, winners = [], []
        for width, first_tap in zip(WIDTHS, _FIRST_TAP, strict=True):
            begin, end = _MARGIN - width + 1, padded.shape[1] - _MARGIN
            sequences, count = len(padded), end - begin
            taps = np.empty((sequences, count, width), np.int64)
            for tap in range(width):
                taps[..., tap] = (later if tap else opening)[:, begin + tap : end + tap] + (first_tap + tap)
            bags = torch.from_numpy(taps.reshape(-1, width)).to(device)
            sums = functional.embedding_bag(bags, products.view(-1, filters), mode="sum")
            # As a channels-last image, because that kernel is vectorised and Tensor.max is not.
            image = sums.view(sequences, 1, count, filters).permute(0, 3, 1, 2)
            best, start = functional.max_pool2d(image, (1, count), return_indices=True)
            pooled.append(best.flatten(1))
            winners.append(start.flatten(1) + begin)
        ctx.vectors, ctx.padded, ctx.winners = vectors, padded, winners
        return torch.cat(pooled, dim=1)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        vectors: Tensor = ctx.vectors
        padded = torch.from_numpy(ctx.padded).to(vectors.device)
        seen, weights = [], []
        for width, start, grad in zip(WIDTHS, ctx.winners, grads[0].chunk(len(WIDTHS), dim=1), strict=True):
            seen += [padded.gather(1, start + tap).T for tap in range(width)]
            weights += [grad.T] * width
        rows, weight = torch.cat(seen), torch.cat(weights)  # both [taps × filters, sequences]
        # ReLU and dropout zero most gradients, and positions beside the text add nothing.
        live = (weight != 0) & (rows < len(vectors))
        per_bag = live.sum(1)
        chosen = live.flatten().nonzero()[:, 0]
        summed = functional.embedding_bag(
            rows.take(chosen),
            vectors,
            per_bag.cumsum(0) - per_bag,
            mode="sum",
            per_sample_weights=weight.take(chosen),
        )
        return summed.view(TAPS, -1, vectors.shape[1]), None


class KimCnn(nn.Module):
    """Equal to nn.Conv1d(padding=width - 1) on each sequence alone, and initialised as that is."""

    def __init__(self, dimension: int, filters: int, dropout: float) -> None:
        super().__init__()
        bounds = (torch.tensor(WIDTHS) * dimension) ** -0.5
        per_tap = bounds.repeat_interleave(torch.tensor(WIDTHS))[:, None, None]
        self.weight = nn.Parameter(torch.empty(TAPS, filters, dimension).uniform_(-1, 1) * per_tap)
        self.bias = nn.Parameter(
            (torch.empty(len(WIDTHS), filters).uniform_(-1, 1) * bounds[:, None]).flatten()
        )
        self.dropout = nn.Dropout(dropout)
        self.width = len(WIDTHS) * filters

    def forward(self, batch: Batch) -> Tensor:
        pooled = _ConvolveAndPool.apply(self.weight, batch)  # type: ignore[no-untyped-call]
        summary: Tensor = self.dropout(torch.relu(pooled + self.bias))
        return summary
