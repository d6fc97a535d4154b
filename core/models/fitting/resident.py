"""Features that stay on the device."""

import numpy as np
import torch
from torch import Tensor

from ...scoring import Array, items_of
from ..embeddings.features import Features, FrozenFeatures
from ..nn.batch import Batch

_ROWS_PER_UPLOAD = 4096


class ResidentFeatures(Features):
    """Holds some of the examples. `table` ends with a row of zeros."""

    def __init__(self, table: Tensor, tokens: Array, rows: Array, lengths: Array) -> None:
        self.dimension, self.lengths, self._table, self._tokens = table.shape[1], lengths, table, tokens
        held = np.zeros_like(lengths)
        held[rows] = lengths[rows]
        self._offsets = np.concatenate([[0], np.cumsum(held.sum(1))])
        starts = (np.cumsum(held) - held.ravel()).reshape(held.shape)
        self._on_device = [
            torch.tensor(array, device=table.device)
            for array in (np.append(tokens, len(table) - 1), starts, held)
        ]

    def batch(self, rows: Array, device: torch.device) -> Batch:
        tokens = torch.tensor(self._tokens[items_of(self._offsets, rows)], device=device)
        return Batch(self._table[tokens].float(), np.arange(len(tokens)), self.lengths[rows].ravel())

    def dense(self, rows: Tensor, longest: int) -> tuple[Tensor, Tensor]:
        """From rows [members, examples]: vectors [members, sequences, longest, dimension], and their lengths."""
        tokens, all_starts, all_lengths = self._on_device
        starts, lengths = all_starts[rows].flatten(1), all_lengths[rows].flatten(1)
        time = torch.arange(longest, device=rows.device)
        positions = torch.where(time < lengths[..., None], starts[..., None] + time, len(tokens) - 1)
        return self._table[tokens[positions]].float(), lengths


def make_resident(
    features: FrozenFeatures, rows: Array, device: torch.device, room: int
) -> ResidentFeatures | None:
    """None where these ascending rows need more than `room` bytes."""
    tables, tokens, filled = [], [], 0
    for start in range(0, len(rows), _ROWS_PER_UPLOAD):
        vectors, places = features.vectors_of(rows[start : start + _ROWS_PER_UPLOAD])
        room -= 2 * vectors.nbytes  # joining the parts copies them
        if room < 0:
            return None
        tables.append(torch.from_numpy(vectors).to(device))
        tokens.append(filled + places)
        filled += len(vectors)
    table = torch.cat([*tables, tables[0].new_zeros(1, features.dimension)])
    return ResidentFeatures(table, np.concatenate(tokens), rows, features.lengths)
