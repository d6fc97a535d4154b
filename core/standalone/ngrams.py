import re
from itertools import pairwise
from pathlib import Path

import mmh3
import numpy as np

from .base import Array
from .scripts import LETTER_OR_WORD


class LinearTfidf:
    """A linear model on the TF-IDF of hashed n-grams. A pair is [u, v, |u - v|, u * v, their cosine]."""

    def __init__(self, folder: Path, kinds: list[str], buckets: int) -> None:
        with np.load(folder / "tfidf.npz") as stored:
            self._known = {kind: (stored[f"{kind}.hashes"], stored[f"{kind}.idf"]) for kind in kinds}
            self._matrix, self._bias = stored["matrix"], stored["bias"]
        self._buckets, self._width = buckets, sum(len(idf) for _, idf in self._known.values())

    def __call__(self, texts: list[str]) -> Array:
        vectors = [self._vector(text.lower()) for text in texts]
        columns, values = vectors[0]
        if len(vectors) == 2:
            either = np.union1d(columns, vectors[1][0])
            u, v = (
                np.bincount(np.searchsorted(either, own), weights, len(either)) for own, weights in vectors
            )
            columns = np.append(either + self._width * np.arange(4)[:, None], 4 * self._width)
            values = np.concatenate([u, v, np.abs(u - v), u * v, [u @ v]])
        return np.asarray(values[None] @ self._matrix[columns] + self._bias)

    def _vector(self, text: str) -> tuple[Array, Array]:
        """Its columns that are not 0, and their values."""
        columns, values, first = [], [], 0
        for kind, (hashes, idf) in self._known.items():
            hashed = np.fromiter(map(mmh3.hash, ngrams_of(text, kind)), np.int64)
            seen, counts = np.unique(
                (np.abs(hashed) % self._buckets).astype(hashes.dtype), return_counts=True
            )
            places = np.minimum(hashes.searchsorted(seen), len(hashes) - 1)
            known = hashes[places] == seen
            weights = (1 + np.log(counts[known])) * idf[places[known]]
            columns.append(first + places[known])
            values.append(weights / (np.sqrt(weights @ weights) or 1))
            first += len(hashes)
        return np.concatenate(columns), np.concatenate(values)


def ngrams_of(text: str, kind: str) -> list[str]:
    if kind != "characters":
        words = re.findall(LETTER_OR_WORD if kind == "letters" else r"\w+|[^\w\s]", text)
        return [*words, *map(" ".join, pairwise(words))]
    padded = [f" {word} " for word in text.split()]
    return [
        word[at : at + size] for word in padded for size in (2, 3, 4, 5) for at in range(len(word) - size + 1)
    ]
