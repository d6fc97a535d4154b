"""Finding texts that are the same or nearly so, by MinHash over runs of five characters. It is linear in the text."""

import re
from collections.abc import Sequence

import numpy as np

from ...corpus import Example
from ...scoring import Array

_RUN = 5
_HASHES, _BAND = 60, 3
_LEAST_OVERLAP = 0.7  # Jaccard similarity
_MOST_CHARACTERS = 2000  # of a text
_CHUNK_TEXTS = 2000
_LARGE_SHARE = 0.1  # of the distinct texts, in one family
_DIGITS, _MARKS = re.compile(r"\d+"), re.compile(r"[\W_]+")
_MIXERS = np.random.default_rng(0).integers(1 << 32, size=(2, _HASHES), dtype=np.uint32) | np.uint32(1)


def plain_text(text: str) -> str:
    """Uncased BERT cannot tell apart texts that differ only in case or spacing."""
    return " ".join(text.casefold().split())


def near_copies(examples: Sequence[Example], labels: Array | None = None) -> Array:
    """A number per row, which copies share. Two pairs are copies if both of their texts are, in either order.

    A large family may be a template instead, where what differs decides the label. Only `labels`, a number per row,
    can show that it is not.
    """
    columns = list(zip(*(example.texts for example in examples), strict=True))
    families = np.column_stack([_families(texts, labels) for texts in columns])
    copies = np.unique(families, axis=0, return_inverse=True)[1].ravel()
    if len(columns) == 1:
        return np.asarray(copies)
    either = _families([*columns[0], *columns[1]], None if labels is None else np.tile(labels, 2))
    # Two texts of one family have no order but that of their own words.
    pairs = [
        (first, second) if first != second else tuple(map(plain_text, example.texts))
        for first, second, example in zip(*either.reshape(2, -1).tolist(), examples, strict=True)
    ]
    copy_of = dict(zip(pairs, copies.tolist(), strict=True))
    swapped = [copy_of.get(pair[::-1], own) for pair, own in zip(pairs, copies.tolist(), strict=True)]
    return np.asarray(_linked(np.stack([copies, swapped]), len(copies))[copies])


def mostly_decides(known: Array, wanted: Array) -> bool:
    """Whether guessing `wanted` from `known` makes at most half the errors of guessing without it."""
    return _error_rate(wanted, known) <= _error_rate(wanted) / 2


def _error_rate(wanted: Array, known: Array | int = 0) -> float:
    """Of guessing the commonest of `wanted`, for each value of `known`."""
    width = int(wanted.max()) + 1
    cells, counts = np.unique(known * width + wanted, return_counts=True)
    starts = np.unique(cells // width, return_index=True)[1]
    return 1 - float(np.maximum.reduceat(counts, starts).sum()) / len(wanted)


def _families(texts: Sequence[str], labels: Array | None) -> Array:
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
    family, places = _linked(np.concatenate(links, axis=1), count), np.array([place[text] for text in plain])
    templates = [
        large
        for large in np.flatnonzero(np.bincount(family) > max(4, _LARGE_SHARE * count))
        if labels is None or _error_rate(labels[family[places] == large]) >= _error_rate(labels) / 2
    ]
    return np.asarray(np.where(np.isin(family, templates), count + np.arange(count), family)[places])


def _linked(ends: Array, count: int) -> Array:
    """A number for each of `count` things, which those joined by a chain of links share."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(ends.shape[1]), ends), (count, count))
    return np.asarray(connected_components(links, directed=False)[1])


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
