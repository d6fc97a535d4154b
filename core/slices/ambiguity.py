"""The paper's ambiguity in word usage: how little the words alone give the label away."""

import numpy as np

from ..scoring import Array, example_of
from ..store.files import flatten
from .base import Evidence, Metric
from .marks import ENTITY_LEGEND, Card, Context, mark_entity


def label_entropy(evidence: Evidence) -> Array:
    content, offsets = flatten(evidence.texts["content"])
    words, lengths = evidence.words, np.diff(offsets)
    leaning = content & (words.seen > 0)[words.word_of_token]
    example, word = example_of(offsets)[leaning], words.word_of_token[leaning]
    uniform = 1 / 2 if words.independent else 1 / len(words.classes)
    entropy = np.zeros(len(lengths))
    for shares in words.class_shares().T:
        mean = uniform + np.bincount(example, shares[word] - uniform, minlength=len(lengths)) / lengths
        entropy += (_bits(mean) + _bits(1 - mean)) / len(words.classes) if words.independent else _bits(mean)
    return np.maximum(entropy, 0)  # a certain label can round to just under 0


def _bits(shares: Array) -> Array:
    return np.asarray(-shares * np.log2(np.where(shares > 0, shares, 1)))


def types_in_training(evidence: Evidence) -> Array:
    return np.asarray((evidence.words.counts > 0).sum(1)[evidence.words.word_of_token], np.float64)


def _mark_lean(card: Card, context: Context) -> None:
    chance = 1 / len(context.classes)
    for word, content, counts in zip(card.words, context.content, context.counts, strict=True):
        word.ignored = not (content and counts.any())
        if not word.ignored:
            top, total = int(counts.max()), int(counts.sum())
            word.strength = max(0, (top / total - chance) / (1 - chance))
            word.lean = int(counts.argmax()) if (counts == top).sum() == 1 else None
            lean = "tied" if word.lean is None else context.classes[word.lean]
            word.notes = lean, f"{top:,} of {total:,}"


METRICS = (
    Metric(
        "ambiguity",
        "Ambiguity",
        "Entropy of the words' label lean (bits)",
        "How little the words alone give the label away, going by the labels they had in training. "
        "The paper's ambiguity in word usage.",
        "clearer",
        "more ambiguous",
        label_entropy,
        mark=_mark_lean,
        legend="Under each word: the label it mostly had in training, and in how many of its rows. "
        "A deeper tint is a stronger lean. Grey words are stop words or unseen.",
        typical=lambda values, classes: float(values.mean() / np.log2(classes)),
    ),
    Metric(
        "ambiguity",
        "Ambiguity",
        "Types the token had in training",
        "How many different types a token had in training, counting 'no entity'; 0 if it never occurred. "
        "The paper's ambiguity in word usage.",
        "less ambiguous",
        "more ambiguous",
        types_in_training,
        units=("entity-token", "token"),
        family="tagging",
        mark=mark_entity,
        legend=ENTITY_LEGEND,
    ),
)
