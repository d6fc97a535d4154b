"""The TF-IDF table that a model learns from.

A vocabulary is stored as hashes, but words can be spelt back out of those. So it has only n-grams that several
rows share, and what stands in a row or two is in no model.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...scoring import Array
from ...shipping.runtime.ngrams import HASHES, ngram_counts, tfidf
from ...shipping.runtime.scripts import UNSPACED

Texts = Sequence[Sequence[str]]  # one column, or the two of a pair

FEWEST_ROWS = 3
_MOST_CHARACTERS = 4_000_000  # past this, character n-grams would take gigabytes
_MOST_NGRAMS = 500_000


def kinds_for(texts: Texts) -> list[str]:
    """In a script without spaces a word would be a whole clause, so letters take its place."""
    sample = "".join(text[:200] for column in texts for text in column[:: len(column) // 500 + 1])
    units = "letters" if len(re.findall(f"[{UNSPACED}]", sample)) > 0.1 * len(sample) else "words"
    characters = sum(len(text) for column in texts for text in column)
    return [units, "characters"] if characters <= _MOST_CHARACTERS else [units]


class Counted:
    """The n-grams of some rows, counted once, so that any subset of them can have a vocabulary of its own."""

    def __init__(self, texts: Texts, kinds: Sequence[str], most: int) -> None:
        every = [text for column in texts for text in column]
        self._most, self._kinds = min(_MOST_NGRAMS, most // len(kinds)), {k: _counts(every, k) for k in kinds}
        numbers: dict[str, int] = {}
        wordings = (" ".join(re.findall(r"\w+", text.lower())) or text for text in every)
        # [columns, rows]: texts that differ only in case, spaces and punctuation share a number.
        self._wording = np.array([numbers.setdefault(w, len(numbers)) for w in wordings]).reshape(
            len(texts), -1
        )

    def learn(self, rows: Array) -> tuple[dict[str, Array], Any]:
        """The n-grams that those rows share, with their IDF, and the features of every row."""
        own = np.arange(self._wording.size).reshape(self._wording.shape)[:, rows]
        distinct = own.ravel()[np.unique(self._wording[:, rows], return_index=True)[1]]
        vocabulary, blocks = dict[str, Array](), []
        for kind, (hashes, counts) in self._kinds.items():
            found_in = texts_with = _rows_with(counts[distinct])
            if len(own) == 2:  # two pairs are four texts
                first, second = own[
                    :, np.unique(np.sort(self._wording[:, rows], 0), axis=1, return_index=True)[1]
                ]
                found_in = np.minimum(texts_with, _rows_with(counts[first] + counts[second]))
            kept = np.flatnonzero(found_in >= FEWEST_ROWS)
            kept = np.sort(kept[np.argsort(-found_in[kept], kind="stable")[: self._most]])
            if not len(kept):
                kept = np.array([len(hashes) - 1])
            idf = (np.log((1 + len(distinct)) / (1 + texts_with[kept])) + 1).astype(np.float32)
            vocabulary |= {f"{kind}.hashes": hashes[kept], f"{kind}.idf": idf}
            block = counts[:, kept]
            text_of_count = np.repeat(np.arange(block.shape[0], dtype=np.int32), np.diff(block.indptr))
            block.data = tfidf(block.data, idf[block.indices], text_of_count).astype(np.float32)
            blocks.append(block)
        return vocabulary, _joined(blocks, len(own))


def _counts(texts: Sequence[str], kind: str) -> tuple[Array, Any]:
    """Their hashes, and a sparse table of counts. No text has the last hash, which fills an empty vocabulary."""
    from scipy import sparse

    seen, counts = zip(*(ngram_counts(text, kind) for text in texts), strict=True)
    hashes, column = np.unique(np.concatenate([*seen, np.array([HASHES], np.int32)]), return_inverse=True)
    entries = np.concatenate(counts, dtype=np.float32), column[:-1], np.cumsum([0, *map(len, seen)])
    return hashes, sparse.csr_matrix(entries, shape=(len(texts), len(hashes)))


def _rows_with(counts: Any) -> Array:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _joined(blocks: Sequence[Any], columns: int) -> Any:
    """A pair's u and v become [u, v, |u − v|, u·v, their cosine]."""
    from scipy import sparse

    vectors = sparse.hstack(blocks, format="csr")
    if columns == 1:
        return vectors
    u, v = vectors[: vectors.shape[0] // 2], vectors[vectors.shape[0] // 2 :]
    product = u.multiply(v)
    return sparse.hstack([u, v, abs(u - v), product, sparse.csr_matrix(product.sum(1))], format="csr")
