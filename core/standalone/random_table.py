import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from .base import Array


class RandomTable:
    """A row of a random circulant matrix for each word. A word that training never saw is hashed to one."""

    def __init__(self, folder: Path, seed: int, scale: float, dimension: int, cased: bool) -> None:
        self._row_of = {key: row for row, key in enumerate(np.load(folder / "words.npy").tolist())}
        self._seed, self._scale, self._dimension, self._cased = seed, np.float32(scale), dimension, cased

    def __call__(self, texts: list[list[str]]) -> list[Array]:
        return [np.array([self._vector(w if self._cased else w.lower()) for w in words]) for words in texts]

    def _vector(self, word: str) -> Array:
        key, far = (hashlib.blake2b(word.encode(), digest_size=size).digest() for size in (8, 7))
        row = self._row_of.get(
            int.from_bytes(key, "little", signed=True), (1 << 62) + int.from_bytes(far, "big")
        )
        number, shift = divmod(row, self._dimension)
        values, signs = random_block(self._seed, number, self._dimension)
        return np.asarray(values[shift - np.arange(self._dimension)] * self._scale * signs)


@lru_cache(maxsize=1024)
def random_block(seed: int, number: int, dimension: int) -> tuple[Array, Array]:
    generator = np.random.default_rng([seed, number])
    values = generator.standard_normal(dimension, np.float32)
    return values, generator.choice(np.array([-1, 1], np.int8), dimension)
