"""TF-IDF over hashed n-grams. A saved vocabulary is a list of hashes, so a model holds none of the text."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..scoring import Array
from ..standalone.scripts import LETTER_OR_WORD, UNSPACED

Texts = Sequence[Sequence[str]]  # one column, or the two of a pair

HASHES = 1 << 30  # so many that two n-grams hardly ever share one
_MOST_CHARACTERS = 4_000_000  # past this, character n-grams would take gigabytes
_MOST_NGRAMS = 500_000
ANALYSERS: dict[str, dict[str, object]] = {
    "words": {"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"},
    "letters": {"ngram_range": (1, 2), "token_pattern": LETTER_OR_WORD.pattern},
    "characters": {"ngram_range": (2, 5), "analyzer": "char_wb"},
}


def kinds_for(texts: Texts) -> list[str]:
    """In a script without spaces a word would be a whole clause, so letters take its place."""
    sample = "".join(text[:200] for column in texts for text in column[:: len(column) // 500 + 1])
    units = "letters" if len(re.findall(f"[{UNSPACED}]", sample)) > 0.1 * len(sample) else "words"
    characters = sum(len(text) for column in texts for text in column)
    return [units, "characters"] if characters <= _MOST_CHARACTERS else [units]


class Counted:
    """The n-grams of some rows, counted once, so that any subset of them can have a vocabulary of its own."""

    def __init__(self, texts: Texts, kinds: Sequence[str], most: int) -> None:
        from scipy import sparse

        self._columns, self._most = len(texts), min(_MOST_NGRAMS, most // len(kinds))
        self._kinds: dict[str, tuple[Array, Any]] = {}
        for kind in kinds:
            counts = _counts(texts, kind)
            hashes, column = np.unique(counts.indices, return_inverse=True)
            entries = (1 + np.log(counts.data), column.astype(np.int32), counts.indptr)
            self._kinds[kind] = hashes, sparse.csr_matrix(entries, shape=(counts.shape[0], len(hashes)))

    def learn(self, rows: Array) -> tuple[dict[str, Array], Any]:
        """The commonest n-grams of those rows with their IDF, and the features of every row."""
        from sklearn.preprocessing import normalize

        vocabulary, blocks = dict[str, Array](), []
        for kind, (hashes, frequencies) in self._kinds.items():
            own = np.arange(frequencies.shape[0]).reshape(self._columns, -1)[:, rows].ravel()
            rows_with = np.bincount(frequencies[own].indices, minlength=len(hashes))
            kept = np.flatnonzero(rows_with)
            if len(kept) > self._most:
                kept = np.sort(np.argsort(-rows_with, kind="stable")[: self._most])
            idf = (np.log((1 + len(own)) / (1 + rows_with[kept])) + 1).astype(np.float32)
            vocabulary |= {f"{kind}.hashes": hashes[kept], f"{kind}.idf": idf}
            block = frequencies[:, kept]
            block.data *= idf[block.indices]
            blocks.append(normalize(block, copy=False))
        return vocabulary, _joined(blocks, self._columns)


def features(texts: Texts, vocabulary: Mapping[str, Array]) -> Any:
    """A sparse row per example. A pair's u and v become [u, v, |u − v|, u·v, their cosine]."""
    return _combined({kind: _counts(texts, kind) for kind in kinds_in(vocabulary)}, vocabulary, len(texts))


def kinds_in(vocabulary: Mapping[str, Array]) -> list[str]:
    return [kind for kind in ANALYSERS if f"{kind}.hashes" in vocabulary]


def _counts(texts: Texts, kind: str) -> Any:
    return _hasher(kind).transform([text for column in texts for text in column])


@cache
def _hasher(kind: str) -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    return HashingVectorizer(
        n_features=HASHES, alternate_sign=False, norm=None, dtype=np.float32, **ANALYSERS[kind]
    )


def _combined(counted: Mapping[str, Any], vocabulary: Mapping[str, Array], columns: int) -> Any:
    blocks = [
        _weighted(c, vocabulary[f"{kind}.hashes"], vocabulary[f"{kind}.idf"]) for kind, c in counted.items()
    ]
    return _joined(blocks, columns)


def _joined(blocks: Sequence[Any], columns: int) -> Any:
    from scipy import sparse

    vectors = sparse.hstack(blocks, format="csr")
    if columns == 1:
        return vectors
    u, v = vectors[: vectors.shape[0] // 2], vectors[vectors.shape[0] // 2 :]
    product = u.multiply(v)
    return sparse.hstack([u, v, abs(u - v), product, sparse.csr_matrix(product.sum(1))], format="csr")


def _weighted(counts: Any, hashes: Array, idf: Array) -> Any:
    """Sublinear term frequency times IDF, in rows of length 1."""
    from scipy import sparse

    column = np.searchsorted(hashes, counts.indices).clip(max=len(hashes) - 1)
    known = hashes[column] == counts.indices
    row = np.repeat(np.arange(counts.shape[0], dtype=np.int32), np.diff(counts.indptr))[known]
    column = column[known].astype(np.int32)
    values = (1 + np.log(counts.data[known])) * idf[column]
    values /= np.sqrt(np.bincount(row, values**2))[row].astype(np.float32)
    return sparse.csr_matrix((values, (row, column)), shape=(counts.shape[0], len(hashes)))
