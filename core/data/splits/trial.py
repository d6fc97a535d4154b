"""Quick models that show what a way of holding rows out does to the score. They take about a second."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...corpus import Example
from ...scoring import Array, Gold, Predictions
from ...shipping.runtime.scripts import LETTER_OR_WORD
from ...tasks.base import Task

# From each row's fold to each item's answer, by a model that learned from the other folds.
CrossPredict = Callable[[Array], Array]

_PENALTY = 0.5
_EDGE_CHARACTERS = 1000  # of a long text, at each end


def quick_model(task: Task, examples: Sequence[Example], gold: Gold) -> CrossPredict:
    return _word_list(task, examples, gold) if examples[0].tokens else _tfidf(task, examples, gold)


def _tfidf(task: Task, examples: Sequence[Example], gold: Gold) -> CrossPredict:
    """Kernel ridge regression, whose one inverse gives the held-out residuals of any fold.

    See An, Liu and Venkatesh (2007), "Fast cross-validation algorithms for least squares support vector machine
    and kernel ridge regression".
    """
    from scipy.linalg import inv, solve

    features = _features(examples)
    kernel = (features @ features.T).toarray() + 1  # the 1 is the intercept
    kernel[np.diag_indices_from(kernel)] += _PENALTY
    inverse = inv(kernel, overwrite_a=True)
    targets = task.targets([Predictions(gold.values)]).reshape(len(gold), -1).astype(np.float64)
    means = targets.mean(0)
    weights = inverse @ (targets - means).astype(np.float32)
    targets -= task.even_odds(means)

    def cross_predict(folds: Array) -> Array:
        outputs = targets.astype(np.float32)
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            outputs[rows] -= solve(inverse[np.ix_(rows, rows)], weights[rows], assume_a="pos")
        return task.decide(outputs, gold.offsets).values

    return cross_predict


def _features(examples: Sequence[Example]) -> Any:
    from scipy import sparse
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    columns = list(zip(*(example.texts for example in examples), strict=True))
    hasher = HashingVectorizer(
        token_pattern=LETTER_OR_WORD.pattern, ngram_range=(1, 2), alternate_sign=False, norm=None
    )
    counts = hasher.transform(_ends(text) for column in columns for text in column)
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(counts).astype(np.float32)
    if len(columns) == 1:
        return vectors
    u, v = vectors[: len(examples)], vectors[len(examples) :]
    both = u.multiply(v)
    return sparse.hstack([u, v, abs(u - v), both, sparse.csr_matrix(both.sum(1))], format="csr")


def _ends(text: str) -> str:
    return f"{text[:_EDGE_CHARACTERS]}{text[_EDGE_CHARACTERS:][-_EDGE_CHARACTERS:]}"


def _word_list(task: Task, examples: Sequence[Example], gold: Gold) -> CrossPredict:
    """Each word gets the tag that it most often has, and a new word the usual one."""
    number: dict[str, int] = {}
    words = np.array([number.setdefault(word, len(number)) for row in examples for word in row.tokens])

    def cross_predict(folds: Array) -> Array:
        answers = np.empty_like(gold.values)
        for fold in np.unique(folds):
            held_out = folds[gold.example_of_item] == fold
            counts = np.zeros((len(number), task.outputs))
            counts[:, int(task.usual_answer(gold.values))] = 0.5
            np.add.at(counts, (words[~held_out], gold.values[~held_out]), 1)
            answers[held_out] = counts.argmax(1)[words[held_out]]
        return answers

    return cross_predict
