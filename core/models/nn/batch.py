"""What a head reads, and which rows go together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch

from ...scoring import Array

if TYPE_CHECKING:
    from ..embeddings.pieces import Pieces


@dataclass(frozen=True)
class Batch:
    """Sequences end to end. A pair gives two sequences in a row."""

    vectors: torch.Tensor  # [distinct tokens, dimension]
    tokens: Array  # each token's row in `vectors`
    lengths: Array
    pieces: Sequence["Pieces"] = ()  # in place of the vectors, for an encoder that is being trained


def by_token_budget(lengths: Array, budget: int) -> Iterator[Array]:
    """Positions in batches of like length, longest first, each within the budget once padded."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = max(1, budget // int(lengths[order[start]]))
        yield order[start : start + size]
        start += size
