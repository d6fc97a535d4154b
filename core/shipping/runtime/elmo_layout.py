from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from .base import Array

FORGET_BIAS = 1.0  # TensorFlow adds it, so the weights lack it
_TEXT_START, _TEXT_END, _WORD_START, _WORD_END, _PADDING = range(256, 261)


class ElmoShape(TypedDict):
    characters: int  # of a word, with its two marks
    filters: int  # widths of them
    tanh: bool  # after the filters, in place of ReLU
    highways: int
    layers: int
    skips: bool
    cell_clip: float
    state_clip: float


def cell_name(direction: int, depth: int) -> str:
    return f"RNN_{direction}/RNN/MultiRNNCell/Cell{depth}/LSTMCell"


def spelt(words: Sequence[Sequence[int]], characters: int) -> Array:
    """A row for each word's bytes, between one that opens the text and one that closes it."""
    rows = np.full((len(words) + 2, characters), _PADDING, np.int16)
    for row, word in zip(rows, [[_TEXT_START], *words, [_TEXT_END]], strict=True):
        marked = [_WORD_START, *word[: characters - 2], _WORD_END]
        row[: len(marked)] = marked
    return rows
