from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np

from .base import Array
from .passage import PASSAGE_WORD

OVERLAP_REACH = 12  # words to each side
OVERLAP_WORDS = 4  # at most, in an answer
RULED_OUT = -30.0


class WordOverlap:
    def __init__(self, folder: Path) -> None:
        pass

    def __call__(self, texts: list[str]) -> Array:
        return overlap_scores(*texts)


def overlap_scores(question: str, passage: str) -> Array:
    """Each word's score as a start and as an end. The best is a run of new words with the question's close by.

    As in the sliding window of Richardson et al. (2013), a word counts for less the more often the passage has it.
    """
    asked, words = set(PASSAGE_WORD.findall(question.lower())), PASSAGE_WORD.findall(passage)
    counts = Counter(map(str.lower, words))
    shared = [np.log1p(1 / counts[w]) * (w in asked and w.isalnum()) for w in map(str.lower, words)]
    fading = 1 - np.abs(np.arange(-OVERLAP_REACH, OVERLAP_REACH + 1)) / (OVERLAP_REACH + 1)
    nearness = np.convolve(shared, fading)[OVERLAP_REACH:-OVERLAP_REACH]

    def could_answer(at: int) -> bool:
        is_minor = words[at].islower() and len(words[at]) < 5
        return bool(words[at][0].isalnum()) and words[at].lower() not in asked and not is_minor

    scores = np.full((len(words), 2), RULED_OUT)
    for could, run in groupby(range(len(words)), could_answer):
        if could:
            places = list(run)[:OVERLAP_WORDS]
            scores[places[0], 0] = scores[places[-1], 1] = nearness[places].max()
    return scores
