"""A bidirectional LSTM in dense calls, and the max-pooled GLUE head on top of it."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...scoring import Array
from ...study import Architecture
from .batch import Batch
from .device import to_device

_SMALLEST_GROUP = 8  # below this, another LSTM call costs more than the padding it saves
_MLP_WIDTH = 512


class BiLstm(nn.Module):
    """Equal to a bidirectional nn.LSTM on packed sequences, which has no fast kernel on the CPU.

    The backward direction reads each sequence reversed in place, so padding only ever follows real tokens.
    """

    def __init__(self, dimension: int, architecture: Architecture) -> None:
        super().__init__()
        hidden, projection = architecture.width, architecture.projection
        self.project = nn.Linear(dimension, projection) if projection else nn.Identity()
        inputs = [projection or dimension] + [2 * hidden] * (architecture.layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, hidden) for size in inputs)
        self.backwards = nn.ModuleList(nn.LSTM(size, hidden) for size in inputs)
        self.dropout = architecture.dropout
        self.width = 2 * hidden

    def forward(self, batch: Batch) -> Tensor:
        """[tokens, width], in the batch's order."""
        device = batch.vectors.device
        states = functional.embedding(torch.from_numpy(batch.tokens).to(device), self.project(batch.vectors))
        sequence_of_token = to_device(np.repeat(np.arange(len(batch.lengths)), batch.lengths), device)
        directions = [_dense_layout(batch.lengths, reverse, device) for reverse in (False, True)]
        for layer in zip(self.forwards, self.backwards, strict=True):
            states = self._drop(states, sequence_of_token, len(batch.lengths))
            halves = []
            for lstm, (groups, back) in zip(layer, directions, strict=True):
                outputs = [lstm(functional.embedding(group, states))[0].flatten(0, 1) for group in groups]
                halves.append(torch.cat(outputs).index_select(0, back))
            states = torch.cat(halves, dim=1)
        return self._drop(states, sequence_of_token, len(batch.lengths))

    def _drop(self, states: Tensor, sequence_of_token: Tensor, sequences: int) -> Tensor:
        """Locked dropout: one mask for a whole sequence."""
        if not self.training:
            return states
        masks = functional.dropout(states.new_ones(sequences, states.shape[1]), self.dropout)
        return states * masks.index_select(0, sequence_of_token)


def _dense_layout(lengths: Array, reverse: bool, device: torch.device) -> tuple[list[Tensor], Tensor]:
    """Token positions as [time, sequences] per group, and each token's place in the joined groups."""
    starts = np.cumsum(lengths) - lengths
    groups, back, filled = [], np.empty(lengths.sum(), np.int64), 0
    for members in _like_lengths(lengths):
        length = lengths[members]
        time = np.arange(length.max())[:, None]
        real = time < length
        positions = np.where(real, starts[members] + (length - 1 - time if reverse else time), 0)
        back[positions[real]] = filled + np.flatnonzero(real)
        filled += positions.size
        groups.append(torch.from_numpy(positions).to(device))
    return groups, torch.from_numpy(back).to(device)


def _like_lengths(lengths: Array) -> Iterator[Array]:
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(_SMALLEST_GROUP, int((2 * lengths[order] > lengths[order[0]]).sum()))
        size = size if len(order) - size >= _SMALLEST_GROUP else len(order)
        yield order[:size]
        order = order[size:]


class PooledBiLstm(nn.Module):
    """Max-pools each text. A pair's u and v become [u, v, |u − v|, u·v]; then one hidden layer."""

    def __init__(self, dimension: int, architecture: Architecture, pair: bool) -> None:
        super().__init__()
        self.lstm = BiLstm(dimension, architecture)
        self.pair = pair
        self.width = min(_MLP_WIDTH, self.lstm.width)
        self.mlp = nn.Sequential(
            nn.Linear(self.lstm.width * (4 if pair else 1), self.width),
            nn.ReLU(),
            nn.Dropout(architecture.dropout),
        )

    def forward(self, batch: Batch) -> Tensor:
        states = self.lstm(batch)
        # Repeating a sequence's last token fills the grid and cannot change its maximum.
        last = np.cumsum(batch.lengths)[:, None] - 1
        grid = np.minimum(last - batch.lengths[:, None] + 1 + np.arange(batch.lengths.max()), last)
        with torch.no_grad():
            positions = torch.from_numpy(grid).to(states.device)
            image = functional.embedding(positions, states)[:, None].permute(0, 3, 1, 2)
            winners = functional.max_pool2d(image, (1, grid.shape[1]), return_indices=True)[1].flatten(1)
        pooled = states.gather(0, positions.gather(1, winners))
        if self.pair:
            u, v = pooled[0::2], pooled[1::2]
            pooled = torch.cat([u, v, (u - v).abs(), u * v], dim=1)
        summary: Tensor = self.mlp(pooled)
        return summary
