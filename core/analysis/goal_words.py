"""An operating point in plain words, for the recommendation and for a model's card."""

import math

from ..data.wording import quoted
from ..ranking import LEVEL
from ..store.read import Study
from .operating import Point


def positive_name(study: Study) -> str:
    return study.task.label_names[study.gold("test").positive]


def of_the_class(study: Study) -> str:
    """To follow "rows", where one class is to be caught."""
    gold = study.gold("test")
    return (
        f" of {quoted(positive_name(study))} ({(gold.values == gold.positive).sum():,})" * study.goal.catches
    )


def targets(study: Study) -> str:
    """Such as "80% precision"."""
    asked = {"precision": study.goal.min_precision, "recall": study.goal.min_recall}
    return " and ".join(f"{value:g}% {name}" for name, value in asked.items() if value)


def behaviour(study: Study, point: Point) -> str:
    """What a model does at this point, to follow its name."""
    goal, precision = study.goal, f"{point.precision:.1f}% precision"
    if goal.min_precision:
        precision += f" {at_least(point.precision_low)}"
    if goal.catches:
        recall = f"{point.recall:.1f}%" + f" {at_least(point.recall_low or 0)}" * bool(goal.min_recall)
        return f"catches {recall} of {quoted(positive_name(study))} at {precision}"
    answers = f"answers {point.answered:.1f}% of inputs at {precision}"
    if worst := point.neglected:
        answers += f", but catches only {worst.recall:.0f}% of {quoted(worst.label)}"
    if point.refused is None:
        return answers
    return f"{answers}, and refuses {point.refused:.1f}% of those like your out-of-scope rows"


def certainty_note(study: Study) -> str:
    return f"“At least” is with {LEVEL:.0%} certainty, on rows like the study's." if study.goal.score else ""


def assumption(study: Study) -> str:
    """What a model's precision takes for granted."""
    goal, gold = study.goal, study.gold("test")
    if goal.catches:
        share = f"{100 * (gold.values == gold.positive).mean():.3g}%"
        return f"This assumes that {share} of inputs are {quoted(positive_name(study))}. With fewer, precision falls."
    if goal.refuses:
        share = f"{100 * (gold.values == study.dataset.labels.index(goal.out_of_scope)).mean():.3g}%"
        return (
            f"This assumes that {share} of inputs are out of scope, and like your examples. Input of a new kind is "
            "refused less often, and lowers precision."
        )
    return study.task.assumes


def at_least(low: float) -> str:
    return f"(at least {math.floor(10 * low) / 10:.1f}%)"
