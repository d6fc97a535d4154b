import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import mmh3
import numpy as np

from .base import Array
from .scripts import LETTER_OR_WORD

NGRAM_KINDS = ("words", "letters", "characters")
HASHES = 1 << 30  # so many that two n-grams hardly ever share one


class LinearTfidf:
    """A linear model on the TF-IDF of hashed n-grams. A pair is [u, v, |u - v|, u * v, their cosine]."""

    def __init__(self, source: Path | Mapping[str, Array]) -> None:
        """From a shipped folder, or from the weights themselves."""
        if isinstance(source, Path):
            with np.load(source / "tfidf.npz") as stored:
                source = dict(stored)
        kinds = (kind for kind in NGRAM_KINDS if f"{kind}.hashes" in source)
        self._known = {kind: (source[f"{kind}.hashes"], source[f"{kind}.idf"]) for kind in kinds}
        self._matrix, self._bias = source["matrix"], source["bias"]
        self._width = sum(len(idf) for _, idf in self._known.values())

    def __call__(self, texts: Sequence[str]) -> Array:
        vectors = list(map(self._vector, texts))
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
            seen, counts = ngram_counts(text, kind)
            places = np.minimum(hashes.searchsorted(seen), len(hashes) - 1)
            known = hashes[places] == seen
            columns.append(first + places[known])
            values.append(tfidf(counts[known], idf[places[known]], np.zeros(known.sum(), int)))
            first += len(hashes)
        return np.concatenate(columns), np.concatenate(values)


def tfidf(counts: Array, idf: Array, text_of_count: Array) -> Array:
    """Sublinear term frequency times IDF, scaled so that each text's vector has length 1."""
    values = (1 + np.log(counts)) * idf
    return np.asarray(values / np.sqrt(np.bincount(text_of_count, values**2))[text_of_count])


def ngram_counts(text: str, kind: str) -> tuple[Array, Array]:
    """The hashes of its n-grams, ascending, and how often each occurs."""
    text = text.lower().encode(errors="replace").decode()
    if kind == "characters":
        padded = [f" {word} " for word in text.split()]
        ngrams = [
            each[at : at + n] for each in padded for n in (2, 3, 4, 5) for at in range(len(each) - n + 1)
        ]
    else:
        words = re.findall(LETTER_OR_WORD if kind == "letters" else r"\w+|[^\w\s]", text)
        ngrams = [*words, *map(" ".join, pairwise(words))]
    hashed = np.abs(np.fromiter(map(mmh3.hash, ngrams), np.int64)) % HASHES
    return np.unique(hashed.astype(np.int32), return_counts=True)
