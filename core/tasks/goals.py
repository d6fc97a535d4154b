"""Whether a goal suits a task."""

from collections.abc import Sequence
from dataclasses import replace

from ..corpus import ScoreName
from ..errors import Option, WorthitError
from ..goal import Goal
from ..scoring import Gold
from .base import Task

_MOST_LISTED = 12


def settled_goal(task: Task, stored: Goal, asked: Goal) -> Goal:
    """What is asked, over what is stored. A class may be given by its name, and comes back as the file spells it."""
    goal = stored.updated(asked)
    for option in () if task.targets_by else goal.model_dump(exclude_none=True):
        raise WorthitError("is for data with one class for each row.", "Drop it.", what=Option(option))
    if goal.min_recall and goal.positive is None:
        what = Option("min_recall")
        raise WorthitError("needs the class to catch.", "Name it in ", Option("positive"), ".", what=what)
    classes = {"positive": goal.positive, "out_of_scope": goal.out_of_scope}
    spelt = {option: _label(task, option, given) for option, given in classes.items() if given is not None}
    if goal.out_of_scope is not None and len(task.dataset.labels) < 3:
        fix, what = "With two classes, name the one to catch in ", Option("out_of_scope")
        raise WorthitError("would leave only one class.", fix, Option("positive"), ".", what=what)
    return goal.model_copy(update=spelt)


def aimed(gold: Gold, labels: Sequence[str], goal: Goal) -> Gold:
    """With what its scores need to know of the goal."""
    return replace(
        gold,
        positive=gold.positive if goal.positive is None else labels.index(goal.positive),
        min_precision=(goal.min_precision or 0) / 100,
        min_recall=(goal.min_recall or 0) / 100,
    )


def decisive_scores(task: Task, goal: Goal) -> tuple[ScoreName, ...]:
    """Those that a user may decide by, where no target does."""
    if task.targets_by and (goal.positive is not None or len(task.dataset.labels) == 2):
        return tuple(dict.fromkeys((*task.scores, "f1", "average_precision")))
    return task.scores


def _label(task: Task, option: str, given: str) -> str:
    labels = task.dataset.labels
    spellings = dict(zip((*task.label_names, *labels), 2 * labels, strict=True))
    loosely = {spelling.casefold(): label for spelling, label in spellings.items()}
    if found := spellings.get(given) or loosely.get(given.casefold()):
        return found
    shown = ", ".join(task.label_names[:_MOST_LISTED]) + ", …" * (len(labels) > _MOST_LISTED)
    raise WorthitError("is not a class of this data.", f"Give one of: {shown}.", what=Option(option, given))
