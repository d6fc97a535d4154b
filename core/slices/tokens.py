"""The paper's three metrics for tags that are not spans. The sentence's length stands for the entity's."""

from dataclasses import replace

import numpy as np

from ..scoring import Array
from . import ambiguity, unseen
from .base import Evidence, Metric
from .marks import mark_token

_LEGEND = "The token is boxed. Under it: the tags it had in training, and how often."


def sentence_length(evidence: Evidence) -> Array:
    lengths = np.diff(evidence.gold.offsets)
    return np.repeat(lengths, lengths).astype(np.float64)


METRICS = tuple(
    replace(metric, family="tokens", units=("token",), mark=mark_token, legend=_LEGEND)
    for metric in (
        Metric(
            "complexity",
            "Complexity",
            "Tokens in the sentence",
            "How long a token's sentence is. It stands in for the paper's complexity of text structure.",
            "short-sentence",
            "long-sentence",
            sentence_length,
        ),
        replace(
            ambiguity.METRICS[1],
            measure="Tags the token had in training",
            explanation="How many different tags a token had in training; 0 if it never occurred. "
            "The paper's ambiguity in word usage.",
        ),
        unseen.METRICS[1],
    )
)
