"""The paper's complexity of text structure: how far dependent words stand apart, or how long an entity is."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.language import language_names
from ..models.embeddings.pipelines import MEDIUM, RULES_ONLY
from ..scoring import Array, entities, example_of, ratio
from ..store.files import flatten
from ..store.read import Study
from .base import Evidence, Metric
from .marks import ENTITY_LEGEND, Card, Context, mark_entity


def counted_arcs(heads: Array, content: Array) -> Array:
    """The dependents whose arc counts. `heads` are positions in the same arrays."""
    return np.flatnonzero((heads != np.arange(len(heads))) & content & content[heads])


def mean_arc_length(evidence: Evidence) -> Array:
    heads, offsets = flatten(evidence.texts["heads"])
    example = example_of(offsets)
    heads = heads + offsets[example]
    arcs = counted_arcs(heads, flatten(evidence.texts["content"])[0])
    size = len(evidence.texts)
    total = np.bincount(example[arcs], np.abs(heads[arcs] - arcs), minlength=size)
    return ratio(total, np.bincount(example[arcs], minlength=size))


def entity_length(evidence: Evidence) -> Array:
    gold = evidence.gold
    start, end, _ = entities(gold.values, gold.offsets)
    lengths = np.zeros(len(gold.values))
    lengths[gold.values > 0] = np.repeat(end - start, end - start)
    return lengths


def _mark_arcs(card: Card, context: Context) -> None:
    heads, content = np.array(context.heads), np.array(context.content)
    if len(heads):  # text that was attached before its study had a first look is parsed only in test
        arcs = ((word, context.heads[word]) for word in counted_arcs(heads, content).tolist())
        card.arcs = [(min(arc), max(arc)) for arc in arcs]
    for word, counts in zip(card.words, content, strict=True):
        word.ignored = not counts


def why_left_out(study: Study) -> str:
    """Empty where the study's language has a parser."""
    language = study.dataset.language
    if not language or not (study.manifest.parser or "").startswith(RULES_ONLY):
        return ""
    name = language_names()[language]
    if language in MEDIUM:
        return f"Complexity is left out: the parser for {name} needs worthit's extra [japanese]."
    return f"Complexity is left out: it needs a parser, and worthit has none for {name}."


def _is_parsed(texts: pa.Table) -> bool:
    return bool(pc.min(pc.list_value_length(texts["heads"])).as_py())


METRICS = (
    Metric(
        "complexity",
        "Complexity",
        "Mean dependency length (words)",
        "How far apart the words that depend on each other stand, leaving out stop words and "
        "punctuation. The paper's complexity of text structure.",
        "simpler",
        "more complex",
        mean_arc_length,
        mark=_mark_arcs,
        legend="Arcs join words that depend on each other, with their distance. Grey words do not count.",
        ready=_is_parsed,
    ),
    Metric(
        "complexity",
        "Complexity",
        "Tokens in the entity",
        "How many tokens an entity spans. It is right only with its exact span and type. "
        "The paper's complexity of text structure.",
        "shorter",
        "longer",
        entity_length,
        units=("entity",),
        family="tagging",
        mark=mark_entity,
        legend=ENTITY_LEGEND,
    ),
)
