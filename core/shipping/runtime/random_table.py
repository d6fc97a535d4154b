import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from .base import Array

BLOCKS = 4096  # so that of 30,000 words, about one in a hundred shares its row


class RandomTable:
    """A row of a random circulant matrix for each word, chosen by the word's hash."""

    def __init__(self, folder: Path, seed: int, scale: float, dimension: int, cased: bool) -> None:
        self._seed, self._scale, self._dimension, self._cased = seed, np.float32(scale), dimension, cased

    def __call__(self, texts: list[list[str]]) -> list[Array]:
        return [np.array([self._vector(w if self._cased else w.lower()) for w in words]) for words in texts]

    def _vector(self, word: str) -> Array:
        number, shift = divmod(hashed_row(word, self._dimension), self._dimension)
        values, signs = random_block(self._seed, number, self._dimension)
        return np.asarray(values[shift - np.arange(self._dimension)] * self._scale * signs)


def hashed_row(word: str, dimension: int) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=7).digest(), "big") % (
        BLOCKS * dimension
    )


@lru_cache(maxsize=BLOCKS)
def random_block(seed: int, number: int, dimension: int) -> tuple[Array, Array]:
    """The Gaussian c and the ±1 r of one block, circ(c)·diag(r)."""
    generator = np.random.default_rng([seed, number])
    values = generator.standard_normal(dimension, np.float32)
    return values, generator.choice(np.array([-1, 1], np.int8), dimension)
