"""Which words each stored row has, whatever their case."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.compute as pc

from ..scoring import Array, example_of, items_of
from ..store.memo import remembered
from ..store.read import Study

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    ids: Array  # of every token, row after row
    offsets: Array

    @cached_property
    def _id_of(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.words)}

    def has(self, phrase: str) -> Array | None:
        """For each row, whether it has these words one after the other. None where one is no stored word."""
        wanted = [self._id_of.get(word, -1) for word in pc.utf8_lower(phrase.split()).to_pylist()]
        if -1 in wanted:
            return None
        starts = np.flatnonzero(self.ids == wanted[0])
        rows = np.searchsorted(self.offsets, starts, side="right") - 1
        fits = starts + len(wanted) <= self.offsets[rows + 1]
        for step, word in enumerate(wanted):
            fits &= self.ids.take(starts + step, mode="clip") == word
        return np.bincount(rows[fits], minlength=len(self.offsets) - 1) > 0

    def phrases(self, rows: Array) -> tuple["csr_array", Array]:
        """Which words and pairs of words these rows have, as 0 or 1, and each column's code for `spelt`."""
        from scipy.sparse import csr_array

        ids = self.ids[items_of(self.offsets, rows)].astype(np.int64)
        row = example_of(np.concatenate([[0], np.cumsum(np.diff(self.offsets)[rows])]))
        joined = row[:-1] == row[1:]
        pairs = ((ids[:-1] + 1) * len(self.words) + ids[1:])[joined]
        codes, column = np.unique(np.concatenate([ids, pairs]), return_inverse=True)
        cells = np.ones(len(column), np.float32), (np.concatenate([row, row[1:][joined]]), column)
        return csr_array(cells, (len(rows), len(codes))).sign(), codes

    def spelt(self, code: int) -> str:
        first, last = divmod(code, len(self.words))
        return f"{self.words[first - 1]} {self.words[last]}" if first else self.words[last]

    @cached_property
    def vectors(self) -> "csr_array":
        """TF-IDF of every row's phrases, at unit length."""
        found = self.phrases(np.arange(len(self.offsets) - 1))[0]
        found = (found * np.log((found.shape[0] + 1) / found.sum(0)).astype(np.float32)).tocsr()
        return (found / np.sqrt(found.power(2).sum(1)).clip(min=1e-9)[:, None]).tocsr()


def vocabulary_of(study: Study) -> Vocabulary:
    return _vocabulary(study.whole)


@remembered
def _vocabulary(study: Study) -> Vocabulary:
    lists = study.all_texts["words"].combine_chunks()
    written = lists.flatten().dictionary_encode()
    lower, offsets = pc.utf8_lower(written.dictionary).dictionary_encode(), lists.offsets.to_numpy()
    ids = lower.indices.to_numpy()[written.indices.to_numpy()]
    return Vocabulary(lower.dictionary.to_pylist(), ids, (offsets - offsets[0]).astype(np.int64))
