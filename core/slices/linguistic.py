"""The paper's linguistic metrics, one value per test item. docs/method.md defines them."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa

from ..scoring import Array, Gold, entities, ratio
from ..store.read import Study, flatten
from ..tasks.base import MetricFamily, Task, UnitName
from .word_counts import WordCounts, training_counts


@dataclass(frozen=True)
class Evidence:
    """What a metric is computed from."""

    texts: pa.Table
    gold: Gold
    words: WordCounts


def counted_arcs(heads: Array, content: Array) -> Array:
    """The dependents whose arc counts. `heads` are positions in the same arrays."""
    return np.flatnonzero((heads != np.arange(len(heads))) & content & content[heads])


def mean_arc_length(evidence: Evidence) -> Array:
    heads, offsets = flatten(evidence.texts["heads"])
    example = _example_of_token(offsets)
    heads = heads + offsets[example]
    arcs = counted_arcs(heads, flatten(evidence.texts["content"])[0])
    size = len(evidence.texts)
    total = np.bincount(example[arcs], np.abs(heads[arcs] - arcs), minlength=size)
    return ratio(total, np.bincount(example[arcs], minlength=size))


def label_entropy(evidence: Evidence) -> Array:
    content, offsets = flatten(evidence.texts["content"])
    words, lengths = evidence.words, np.diff(offsets)
    leaning = content & (words.counts.sum(1) > 0)[words.word_of_token]
    example, word = _example_of_token(offsets)[leaning], words.word_of_token[leaning]
    uniform = 1 / len(words.classes)
    entropy = np.zeros(len(lengths))
    for shares in words.class_shares().T:
        mean = uniform + np.bincount(example, shares[word] - uniform, minlength=len(lengths)) / lengths
        entropy -= mean * np.log2(np.where(mean > 0, mean, 1))
    return np.maximum(entropy, 0)  # a certain label can round to just under 0


def unseen_share(evidence: Evidence) -> Array:
    content, offsets = flatten(evidence.texts["content"])
    unseen = content & (evidence.words.counts.sum(1) == 0)[evidence.words.word_of_token]
    return np.asarray(np.bincount(_example_of_token(offsets), unseen) / np.diff(offsets))


def entity_length(evidence: Evidence) -> Array:
    gold = evidence.gold
    start, end, _ = entities(gold.values, gold.offsets)
    lengths = np.zeros(len(gold.values))
    lengths[gold.values > 0] = np.repeat(end - start, end - start)
    return lengths


def types_in_training(evidence: Evidence) -> Array:
    return np.asarray((evidence.words.counts > 0).sum(1)[evidence.words.word_of_token], np.float64)


def inverse_count(evidence: Evidence) -> Array:
    counts = evidence.words.counts.sum(1)[evidence.words.word_of_token]
    return np.where(counts > 0, ratio(np.ones(len(counts)), counts), np.inf)


def _example_of_token(offsets: Array) -> Array:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    measure: str  # what the number is, for an axis
    explanation: str
    low: str  # each half in plain words, to stand before a plural noun
    high: str
    compute: Callable[[Evidence], Array]
    units: tuple[UnitName, ...] = ("example",)  # the default first


METRICS: dict[MetricFamily, tuple[Metric, ...]] = {
    "sentence": (
        Metric(
            "complexity",
            "Complexity",
            "Mean dependency length (words)",
            "How far apart the words that depend on each other stand, leaving out stop words and "
            "punctuation. The paper's complexity of text structure.",
            "simpler",
            "more complex",
            mean_arc_length,
        ),
        Metric(
            "ambiguity",
            "Ambiguity",
            "Entropy of the words' label lean (bits)",
            "How little the words alone give the label away, going by the labels they had in training. "
            "The paper's ambiguity in word usage.",
            "clearer",
            "more ambiguous",
            label_entropy,
        ),
        Metric(
            "unseen",
            "Unseen words",
            "Share of words unseen in training",
            "The share of a text's tokens that never occur in the training rows, not counting stop words and "
            "punctuation as unseen. The paper's prevalence of unseen words.",
            "more familiar",
            "less familiar",
            unseen_share,
        ),
    ),
    "tagging": (
        Metric(
            "complexity",
            "Complexity",
            "Tokens in the entity",
            "How many tokens an entity spans. It is right only with its exact span and type. "
            "The paper's complexity of text structure.",
            "shorter",
            "longer",
            entity_length,
            ("entity",),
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
            ("entity-token", "token"),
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
            ("entity-token", "token"),
        ),
    ),
}


def metrics_of(task: Task) -> dict[str, Metric]:
    return {metric.key: metric for metric in METRICS[task.metric_family]}


def measure(study: Study, fraction: Fraction) -> dict[str, Array]:
    texts = study.texts("test")
    evidence = Evidence(texts, study.gold("test"), training_counts(study, fraction, texts["words"]))
    # Rounded, so that values equal on paper are equal here and never straddle a cut.
    return {key: metric.compute(evidence).round(12) for key, metric in metrics_of(study.task).items()}
