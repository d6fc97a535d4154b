from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .base import Array
from .splitter import Words


class Tags:
    """The likeliest path of tags, which with `iob2` marks entities. Its confidence is the least certain word's."""

    def __init__(self, folder: Path, tags: list[str], iob2: bool, crf: dict[str, list[Any]] | None) -> None:
        self._tags, self._iob2, self._has_crf = tags, iob2, crf is not None
        barred = barred_moves(tags, iob2)
        start, move, end = (np.array(crf[name]) if crf else 0 for name in ("start", "move", "end"))
        self._start = start + barred[0]
        self._move = move + barred
        self._end = end + np.zeros(len(tags))

    def __call__(self, scores: Array, row: list[Words]) -> dict[str, Any]:
        path, words = best_path(scores, self._start, self._move, self._end), row[0]
        beliefs = self._marginals(scores) if self._has_crf else scores
        odds = np.exp(beliefs - beliefs.max(1, keepdims=True))
        confidence = float((odds[np.arange(len(path)), path] / odds.sum(1)).min())
        tags, entities = [self._tags[tag] for tag in path], []
        if not self._iob2:
            return {"confidence": confidence, "words": words, "tags": tags}
        places = words.places()
        for start in (at for at, tag in enumerate(tags) if tag[0] == "B"):
            end = next((at for at in range(start + 1, len(tags)) if tags[at][0] != "I"), len(tags))
            first, last = places[start][0], places[end - 1][1]
            entity = {"start": start, "end": end, "type": tags[start][2:], "text": words.text[first:last]}
            entities.append(entity | {"start_char": first, "end_char": last})
        return {"entities": entities, "confidence": confidence, "words": words, "tags": tags}

    def _marginals(self, scores: Array) -> Array:
        """As logarithms, up to a constant for each word."""
        ahead, behind = [self._start + scores[0]], [self._end]
        for own, later in zip(scores[1:], scores[:0:-1], strict=True):
            ahead.append(np.logaddexp.reduce(ahead[-1][:, None] + self._move, axis=0) + own)
            behind.append(np.logaddexp.reduce(self._move + later + behind[-1], axis=1))
        return np.asarray(np.add(ahead, behind[::-1]))


def barred_moves(tags: Sequence[str], iob2: bool) -> Array:
    """[from, to]: a penalty on each I- tag that does not continue its own type. The row of O serves for the start."""
    barred = [[iob2 and tag[0] == "I" and tag[2:] != before[2:] for tag in tags] for before in tags]
    return -1e4 * np.array(barred, np.float32)


def best_path(scores: Array, start: Array, move: Array, end: Array) -> Array:
    """Viterbi's, for one sentence as [words, tags], or for several of one length as [words, sentences, tags]."""
    best = [start + scores[0]]
    for own in scores[1:]:
        best.append((best[-1][..., None] + move).max(-2) + own)
    path = [(best.pop() + end).argmax(-1)]
    while best:
        path.append((best.pop() + move.T[path[-1]]).argmax(-1))
    return np.array(path[::-1])
