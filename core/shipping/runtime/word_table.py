from pathlib import Path

import numpy as np
from spacy.strings import get_string_id

from .base import Array


class WordTable:
    """A fixed vector for each word, as written or else lower-cased, and zeros for a word with none."""

    def __init__(self, folder: Path) -> None:
        self._table = np.load(folder / "vectors.npy", mmap_mode="r")
        self._keys, self._rows = np.load(folder / "words.npy")  # spaCy's hashes of the words, ascending

    def __call__(self, texts: list[list[str]]) -> list[Array]:
        return [self._vectors(words) for words in texts]

    def _vectors(self, words: list[str]) -> Array:
        vectors = np.zeros((len(words), self._table.shape[1]), np.float32)
        for spelling in ([word.lower() for word in words], words):
            keys = np.array([get_string_id(word) for word in spelling], np.uint64)
            places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
            known = self._keys[places] == keys
            vectors[known] = self._table[self._rows[places[known]]]
        return vectors
