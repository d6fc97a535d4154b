"""One file for each way to cut the tested rows, and the list of them. docs/method.md defines them."""

from fractions import Fraction

import numpy as np

from ..scoring import Array
from ..store.memo import remembered
from ..store.parts import finished_fractions
from ..store.read import Study
from ..tasks.units import UnitName
from . import ambiguity, column, complexity, label, length, questions, saved, tokens, unseen
from .base import Evidence, Grouping, Metric, Slicer
from .word_counts import training_counts

SLICERS: list[Slicer] = [
    *complexity.METRICS,
    *ambiguity.METRICS,
    *unseen.METRICS,
    *tokens.METRICS,
    *questions.METRICS,
    length.by_length,
    label.by_label,
    column.by_columns,
    saved.by_saved_slices,
]


def metrics_of(study: Study) -> dict[str, Metric]:
    """Those that the study has stored, or can compute from its text."""
    stored = {key for fraction in finished_fractions(study)[-1:] for key in _stored(study, fraction)}
    return {each.key: each for each in _applying(study) if each.key in stored or _is_computable(study, each)}


@remembered
def metric_values(study: Study, fraction: Fraction) -> dict[str, Array]:
    """Each metric per test item, counted on the training subsets of this fraction."""
    stored, wanted = _stored(study, fraction), metrics_of(study)
    missing = [metric for key, metric in wanted.items() if key not in stored]
    found = stored | _computed(study, fraction, missing) if missing else stored
    return {key: found[key] for key in wanted}


def measure(study: Study, fraction: Fraction) -> dict[str, Array]:
    return _computed(study, fraction, [each for each in _applying(study) if _is_computable(study, each)])


@remembered
def groupings(study: Study, unit: UnitName) -> dict[str, Grouping]:
    """Those that give at least two groups."""
    units = study.task.units(unit, study.gold("test"))
    found = (each for slicer in SLICERS if not isinstance(slicer, Metric) for each in slicer(study, units))
    return {each.key: each for each in found if len(np.unique(each.member)) > 1}


def _applying(study: Study) -> list[Metric]:
    return [each for each in SLICERS if isinstance(each, Metric) and each.family == study.task.metric_family]


def _is_computable(study: Study, metric: Metric) -> bool:
    return study.has_text and metric.ready(study.texts("test"))


@remembered
def _stored(study: Study, fraction: Fraction) -> dict[str, Array]:
    return study.stored_metrics(fraction)


def _computed(study: Study, fraction: Fraction, metrics: list[Metric]) -> dict[str, Array]:
    evidence = Evidence(study.texts("test"), study.gold("test"), training_counts(study, fraction))
    # Rounded, so that values equal on paper are equal here and never straddle a cut.
    return {
        metric.key: metric.compute(evidence).round(12).repeat(study.task.items_per_vector)
        for metric in metrics
    }
