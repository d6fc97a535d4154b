"""The paper's prevalence of unseen words."""

import numpy as np

from ..scoring import Array, example_of, ratio
from ..store.files import flatten
from .base import Evidence, Metric
from .marks import ENTITY_LEGEND, Card, Context, mark_entity


def unseen_share(evidence: Evidence) -> Array:
    content, offsets = flatten(evidence.texts["content"])
    unseen = content & (evidence.words.seen == 0)[evidence.words.word_of_token]
    return np.asarray(np.bincount(example_of(offsets), unseen) / np.diff(offsets))


def inverse_count(evidence: Evidence) -> Array:
    counts = evidence.words.seen[evidence.words.word_of_token]
    return np.where(counts > 0, ratio(np.ones(len(counts)), counts), np.inf)


def _mark_unseen(card: Card, context: Context) -> None:
    for word, content, seen in zip(card.words, context.content, context.counts.sum(1), strict=True):
        word.ignored, word.unseen = not content, content and not seen


METRICS = (
    Metric(
        "unseen",
        "Unseen words",
        "Share of words unseen in training",
        "The share of a text's tokens that never occur in the training rows, not counting stop words and "
        "punctuation as unseen. The paper's prevalence of unseen words.",
        "more familiar",
        "less familiar",
        unseen_share,
        mark=_mark_unseen,
        legend="Marked words never occur in the training rows. Grey words do not count as unseen.",
    ),
    Metric(
        "unseen",
        "Unseen words",
        "1 / times seen in training",
        "One over the number of times a token occurs in training, so ∞ for one that never does. "
        "The paper's prevalence of unseen words.",
        "more familiar",
        "less familiar",
        inverse_count,
        units=("entity-token", "token"),
        family="tagging",
        mark=mark_entity,
        legend=ENTITY_LEGEND,
        typical=lambda values, classes: float(np.isinf(values).mean()),
    ),
)
