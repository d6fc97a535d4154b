"""The paper's three metrics for question answering. They read the question alone, as its passage would drown it."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..scoring import Array, example_of
from ..store.files import flatten
from ..tasks.questions import of_first_text
from . import ambiguity, complexity, unseen
from .base import Evidence, Metric
from .marks import Card, Context

_LEGEND = "The gold answer is boxed, and each model's is underlined in its colour."


def _of_question(metric: Metric, explanation: str, legend: str) -> Metric:
    def compute(evidence: Evidence) -> Array:
        texts, offsets = evidence.texts, flatten(evidence.texts["content"])[1]
        stops = offsets[:-1] + texts["first_text_words"].to_numpy()
        asked = np.arange(offsets[-1]) < stops[example_of(offsets)]
        own = pa.table({name: of_first_text(texts, name) for name in ("content", "heads")})
        words = replace(evidence.words, word_of_token=evidence.words.word_of_token[asked])
        return metric.compute(Evidence(own, evidence.gold, words))

    def mark(card: Card, context: Context) -> None:
        asked = slice(card.first_text_words)
        question = replace(card, words=card.words[asked])
        heads, content, counts = context.heads[asked], context.content[asked], context.counts[asked]
        metric.mark(question, replace(context, heads=heads, content=content, counts=counts))
        card.arcs = question.arcs

    legend = f"{_LEGEND} {legend}"
    return replace(
        metric, family="questions", explanation=explanation, compute=compute, mark=mark, legend=legend
    )


METRICS = (
    _of_question(
        complexity.METRICS[0],
        "How far apart the question's words that depend on each other stand, leaving out stop words and "
        "punctuation. The paper's complexity of text structure.",
        complexity.METRICS[0].legend,
    ),
    _of_question(
        replace(ambiguity.METRICS[0], measure="Entropy of the question's kind (bits)"),
        "How little a question's other words tell what kind of answer it wants, going by the question words that "
        "they came with in training. It stands in for the paper's ambiguity in word usage.",
        "Under each word of the question: the question word that it mostly came with in training.",
    ),
    _of_question(
        unseen.METRICS[0],
        "The share of a question's tokens that no training question has, not counting stop words and punctuation "
        "as unseen. The paper's prevalence of unseen words.",
        "Marked words occur in no training question.",
    ),
)
