import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .base import Array
from .windows import Frame, window_spans

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese, where each character counts as a word
PASSAGE_WORD = re.compile(rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0970-\u0dff])+|\S")
LONGEST_ANSWER = 40  # words and marks
MOST_WORD_PIECES = 16


class PassageWords:
    """The words and marks of a question and of its passage. An answer is a run of the passage's."""

    def __init__(self, folder: Path) -> None:
        pass

    def __call__(self, texts: list[str]) -> list[list[str]]:
        return [PASSAGE_WORD.findall(text) for text in texts]


class BestSpan:
    def __init__(self, folder: Path, allows_none: bool) -> None:
        self._allows_none = allows_none

    def __call__(self, scores: Array, row: list[str]) -> dict[str, Any]:
        first, stop, confidence = best_span(scores, self._allows_none)
        start, end = characters_of(row[1], first, stop)
        return {
            "answer": row[1][start:end],
            "start": start,
            "end": end,
            "words": [first, stop],
            "confidence": confidence,
        }


def best_span(scores: Array, allows_none: bool) -> tuple[int, int, float]:
    """From each word's score as a start and as an end: the likeliest words[first:stop], and their probability.

    No answer is 0:0. Its scores are 0, which training has set the others against.
    """
    logs = np.vstack([np.zeros(2), scores])
    logs = logs - np.logaddexp.reduce(logs)
    ends = np.append(logs[1:, 1], np.full(LONGEST_ANSWER - 1, -np.inf))
    spans = logs[1:, :1] + np.lib.stride_tricks.sliding_window_view(ends, LONGEST_ANSWER)
    if allows_none and logs[0].sum() >= spans.max():
        return 0, 0, float(np.exp(logs[0].sum()))
    first, more = divmod(int(spans.argmax()), LONGEST_ANSWER)
    return first, first + more + 1, float(np.exp(spans.max()))


def characters_of(passage: str, first: int, stop: int) -> tuple[int, int]:
    words = list(PASSAGE_WORD.finditer(passage))[first:stop]
    return (words[0].start(), words[-1].end()) if words else (0, 0)


def within_limits(texts: Sequence[Sequence[Sequence[int]]], limit: int) -> tuple[Array, Array, int]:
    """From each word's pieces: the pieces to read, how many each word has, and how many words are the question's."""
    question, passage = ([word[:MOST_WORD_PIECES] for word in text] for text in texts)
    asked = max(1, int((np.cumsum([len(word) for word in question]) <= limit // 4).sum()))
    words = [*question[:asked], *passage]
    return np.concatenate(words), np.array([len(word) for word in words]), asked


def passage_windows(ids: Array, asked: int, frame: Frame, limit: int) -> Iterator[tuple[Array, int, Array]]:
    """Each is the question's `asked` pieces and a part of the passage, in the `frame` of special tokens.

    It comes with where its passage starts, and with the outputs to keep.
    """
    opening, passage = [*frame[0], *ids[:asked], *frame[1]], ids[asked:]
    room = limit - len(opening) - len(frame[2])
    for start, done, end in window_spans(len(passage), room):
        kept = len(opening) + np.arange(done, end) - start
        window = np.array([*opening, *passage[start : start + room], *frame[2]], np.int64)
        yield window, len(opening), kept if done else np.append(len(frame[0]) + np.arange(asked), kept)
