"""What a head reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch

from ..scoring import Array

if TYPE_CHECKING:
    from ..embeddings.contextual import Pieces


@dataclass(frozen=True)
class Batch:
    """Sequences end to end. A pair gives two sequences in a row."""

    vectors: torch.Tensor  # [distinct tokens, dimension]
    tokens: Array  # each token's row in `vectors`
    lengths: Array
    pieces: Sequence["Pieces"] = ()  # in place of the vectors, for an encoder that is being trained
