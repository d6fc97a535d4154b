"""The recommended model's precision and recall for each class, as a title and a table."""

from collections.abc import Sequence

from ..analysis.classes import ClassScore
from ..analysis.decision import Decision
from .markup import Table

FEW = 8
_TIPS = {
    "Precision": "Of the times that the model gives it, the share that are right.",
    "Recall": "Of the times that it is the right answer, the share that the model finds.",
}


def title(decision: Decision, scores: Sequence[ClassScore], most: int | None) -> str:
    assert decision.recommendation.embedding is not None
    name = decision.ladder.rungs[decision.recommendation.embedding].name
    cut = f": the {most} weakest of {len(scores):,}" if most and len(scores) > most else ""
    return f"Precision and recall of {name}, by {decision.study.task.class_noun}{cut}"


def table(decision: Decision, scores: Sequence[ClassScore], most: int | None) -> Table:
    """The weakest first."""
    ranked = sorted(scores, key=lambda each: (not each.rows, min(each.precision or 0, each.recall or 0)))
    rows = [
        [each.label, f"{each.rows:,}", _figure(each.precision, "never given"), _figure(each.recall, "")]
        for each in ranked[:most]
    ]
    return Table([str(decision.study.task.class_noun).capitalize(), "Tested", *_TIPS], rows, tips=_TIPS)


def _figure(points: float | None, otherwise: str) -> str:
    return otherwise if points is None else f"{points:.1f}"
