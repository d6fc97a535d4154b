"""Finding texts that are the same or nearly so, by MinHash over runs of five characters. It is linear in the text."""

import re
from collections.abc import Sequence

import numpy as np

from ..corpus import Example
from ..scoring import Array

_RUN = 5
_HASHES, _BAND = 60, 3
_LEAST_OVERLAP = 0.7  # Jaccard similarity
_MOST_CHARACTERS = 2000  # of a text
_CHUNK_TEXTS = 2000
_TEMPLATE_SHARE = 0.1  # more of the distinct texts than this, in one chain, are a template and no copies
_DIGITS, _MARKS = re.compile(r"\d+"), re.compile(r"[\W_]+")
_MIXERS = np.random.default_rng(0).integers(1 << 32, size=(2, _HASHES), dtype=np.uint32) | np.uint32(1)


def plain_text(text: str) -> str:
    """Uncased BERT cannot tell apart texts that differ only in case or spacing."""
    return " ".join(text.casefold().split())


def near_copies(examples: Sequence[Example]) -> Array:
    """A number per row, which copies share. Two pairs are copies only if both of their texts are."""
    columns = [_families(texts) for texts in zip(*(example.texts for example in examples), strict=True)]
    return np.asarray(np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel())


def _families(texts: Sequence[str]) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    plain = [plain_text(text) for text in texts]
    place = {text: at for at, text in enumerate(sorted(set(plain)))}  # sorted, so row order cannot matter
    distinct, count = list(place), len(place)
    chunks = range(0, count, _CHUNK_TEXTS)
    signatures = np.concatenate([_signatures(distinct[start : start + _CHUNK_TEXTS]) for start in chunks])
    links = []
    for start in range(0, _HASHES, _BAND):
        band = (signatures[:, start : start + _BAND] * _MIXERS[0, :_BAND].astype(np.uint64)).sum(1)
        order = np.argsort(band, kind="stable")
        pairs = np.stack([order[:-1], order[1:]])[:, band[order[:-1]] == band[order[1:]]]
        links.append(pairs[:, (signatures[pairs[0]] == signatures[pairs[1]]).mean(1) >= _LEAST_OVERLAP])
    ends = np.concatenate(links, axis=1)
    family = connected_components(coo_array((np.ones(ends.shape[1]), ends), (count, count)), directed=False)[
        1
    ]
    is_template = np.bincount(family)[family] > max(4, _TEMPLATE_SHARE * count)
    return np.where(is_template, count + np.arange(count), family)[[place[text] for text in plain]]


def _signatures(texts: Sequence[str]) -> Array:
    # Copies often differ in a number or in punctuation alone.
    bare = (_MARKS.sub(" ", _DIGITS.sub("0", text[:_MOST_CHARACTERS])).strip() or text for text in texts)
    padded = [f" {text} ".ljust(_RUN) for text in bare]
    letters = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), np.uint32)
    runs = np.zeros(len(letters) - _RUN + 1, np.uint32)
    for shift in range(_RUN):
        runs = (runs ^ letters[shift : shift + len(runs)]) * _MIXERS[1, shift]
        runs ^= runs >> 15
    counts = np.array([len(text) - _RUN + 1 for text in padded])
    runs = runs[np.arange(counts.sum()) + np.repeat((_RUN - 1) * np.arange(len(counts)), counts)]
    starts = np.cumsum(counts) - counts
    return np.column_stack([np.minimum.reduceat((runs ^ b) * a, starts) for a, b in _MIXERS.T])
