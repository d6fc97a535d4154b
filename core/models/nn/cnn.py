"""Kim's CNN on frozen inputs: a wide convolution, max-pooling and ReLU, without the work of padding.

Each distinct token row meets every filter tap in one matrix product, and a window is a sum of those products.
Pooling keeps one window per filter, so a tap's gradient is a weighted sum of the few rows it saw there.
"""

from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...scoring import Array
from .batch import Batch
from .products import linear, rough_linear, with_spare_rows

WIDTHS = (3, 4, 5)
TAPS = sum(WIDTHS)
_FIRST_TAPS = [0, *accumulate(WIDTHS[:-1])]
# For each tap, which of the widths it belongs to and its place in that window.
_PLACES = [(which, shift) for which, width in enumerate(WIDTHS) for shift in range(width)]
_SHIFTS = np.array([shift for _, shift in _PLACES])
# The products of the two rows that stand before and after a text: -inf for a window that misses it altogether.
_WALLS = np.where([np.repeat(WIDTHS, WIDTHS) - 1 == _SHIFTS, _SHIFTS == 0], -np.inf, 0).astype(np.float32)
_MARGIN = max(WIDTHS) - 1
_BLOCK = 8  # windows are pooled in blocks, so that a short text is not padded to the batch's longest


class _ConvolveAndPool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, batch: Batch, training: bool) -> Tensor:
        """weight is [taps, filters, dimension]; the result is [sequences, widths × filters]."""
        on_device, filters = partial(torch.as_tensor, device=weight.device), weight.shape[1]
        before, after = len(batch.vectors), len(batch.vectors) + 1
        vectors = with_spare_rows(batch.vectors, 2)
        multiply = rough_linear if training else linear
        products = multiply(vectors, weight.flatten(0, 1)).view(-1, TAPS, filters)
        products[before : after + 1] = on_device(_WALLS[..., None])
        line, starts, blocks = _end_to_end(batch, before, after)
        taps = (line * TAPS)[starts[:, None] + _SHIFTS] + np.arange(TAPS)
        bags = np.arange(0, taps.size, TAPS)[:, None] + _FIRST_TAPS
        sums = functional.embedding_bag(
            on_device(taps.ravel()), products.view(-1, filters), on_device(bags.ravel()), mode="sum"
        )
        by_block, window = _pool(sums.view(-1, _BLOCK, len(WIDTHS) * filters))
        pooled, place = _pool(functional.embedding(on_device(blocks), by_block))
        ctx.vectors, ctx.layout, ctx.winners = vectors, (line, starts, blocks), (place, window)
        return pooled

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None]:
        """The indices are flat and in NumPy, where operations this small cost a fraction of torch's."""
        line, starts, blocks = ctx.layout
        grad, place, window = (each.cpu().numpy() for each in (grads[0], *ctx.winners))
        # ReLU and dropout zero most gradients.
        live, (texts, columns) = np.flatnonzero((grad != 0).T), grad.shape
        column = live // texts
        text = live - column * texts
        cell = text * columns + column
        block = blocks.take(text * blocks.shape[1] + place.take(cell))
        opens, factors = starts.take(block * _BLOCK + window.take(block * columns + column)), grad.take(cell)
        per_filter = np.bincount(column, minlength=columns).reshape(len(WIDTHS), -1)
        of_width = [slice(*ends) for ends in pairwise([0, *per_filter.sum(1).cumsum()])]
        per_bag = per_filter.repeat(WIDTHS, axis=0).ravel()
        seen = np.concatenate([line[shift:][opens[of_width[which]]] for which, shift in _PLACES])
        weights = np.concatenate([factors[of_width[which]] for which, _ in _PLACES])
        rows, bags = (
            torch.from_numpy(each).to(ctx.winners[0]) for each in (seen, per_bag.cumsum() - per_bag)
        )
        summed = functional.embedding_bag(
            rows, ctx.vectors, bags, mode="sum", per_sample_weights=torch.from_numpy(weights).to(grads[0])
        )
        return summed.view(TAPS, -1, summed.shape[1]), None, None


def _end_to_end(batch: Batch, before: int, after: int) -> tuple[Array, Array, Array]:
    """The texts in one line, each between its margins; where each window opens; and each text's blocks."""
    counts = -(-(batch.lengths + _MARGIN) // _BLOCK)
    runs = np.array([[_MARGIN] * len(counts), batch.lengths, counts * _BLOCK - batch.lengths])
    line = np.array([before, -1, after] * len(counts)).repeat(runs.T.ravel())
    line[line < 0] = batch.tokens
    text = np.arange(len(counts)).repeat(counts * _BLOCK)
    # A shorter text repeats its last block, which leaves its maximum as it is.
    blocks = (counts.cumsum() - counts)[:, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    return line, np.arange(len(text)) + _MARGIN * text, blocks


def _pool(values: Tensor) -> tuple[Tensor, Tensor]:
    """Tensor.max over the middle axis, as a channels-last image, because that kernel is vectorised."""
    image = values[:, None].permute(0, 3, 1, 2)
    best, place = functional.max_pool2d(image, (1, values.shape[1]), return_indices=True)
    return best.flatten(1), place.flatten(1)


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
        pooled = _ConvolveAndPool.apply(self.weight, batch, self.training)  # type: ignore[no-untyped-call]
        summary: Tensor = self.dropout(torch.relu(pooled + self.bias))
        return summary
