"""The Verdict page's control for what to decide by: a score, or an operating point."""

from contextlib import suppress
from functools import partial

import numpy as np
import streamlit as st

from ...corpus import ScoreName
from ...errors import WorthitError
from ...goal import Goal
from ...reporting.wording import score_title
from ...store.read import Study
from ...tasks.goals import decisive_scores, settled_goal
from . import terms, url

_TARGETS: dict[ScoreName, str] = {
    "recall": "Catch a class, precisely",
    "precision": "Catch most of a class",
    "answered": "Answer only when sure",
}
_CLASSES = {"positive": "Class", "out_of_scope": "Out of scope"}
_USUAL = 90.0  # points, when a target is first chosen
_MOST = 99.9


def pick_what_matters(study: Study, kept: Goal) -> tuple[ScoreName, Goal]:
    """A goal that is chosen is kept with the study. A link's holds for this visit."""
    score, goal = _in_url(study, kept)
    aimed = study.aiming_at(goal)
    titles = {name: score_title(aimed, name) for name in decisive_scores(study.task, goal)}
    titles |= {name: _TARGETS[name] for name in study.task.targets_by}

    def switch(chosen: ScoreName) -> None:
        target = "min_recall" if chosen == "precision" else "min_precision"
        points = (goal.min_precision or goal.min_recall or _USUAL) * (chosen in _TARGETS)
        asked: dict[str, object] = {target: points}
        if chosen in _TARGETS:
            asked["positive"] = "" if chosen == "answered" else goal.positive or _rarest(study)
        elif goal.catches and chosen not in ("f1", "average_precision"):
            asked["positive"] = ""  # it was chosen for the target
        _change(study, goal, asked, None if chosen in _TARGETS else chosen)

    if len(titles) > 1:
        bound = url.bound("score", score, then=switch)
        st.selectbox("What matters", [*titles], 0, titles.__getitem__, width=205, **bound)
    _details(study, goal, score)
    return score, goal


def _in_url(study: Study, kept: Goal) -> tuple[ScoreName, Goal]:
    targets = {name: url.amount(name, _MOST) for name in ("min_precision", "min_recall")}
    classes = {name: st.query_params.get(name) for name in _CLASSES}
    asked, goal = Goal.model_validate(targets | classes), kept
    with suppress(WorthitError):
        goal = settled_goal(study.task, kept, asked)
    named = [name for name in decisive_scores(study.task, goal) if name == st.query_params.get("score")]
    if named and not any(targets.values()):
        return named[0], goal.updated(Goal(min_precision=0))
    return goal.score or study.dataset.score, goal


def _details(study: Study, goal: Goal, score: ScoreName) -> None:
    def typed(name: str, value: object) -> None:
        _change(study, goal, shown | {name: value}, None if goal.score else score)

    shown = goal.model_dump(exclude_none=True)
    if goal.abstains and len(study.dataset.labels) > 2:
        shown.setdefault("out_of_scope", "")
    for name, value in shown.items():
        bound = url.bound(name, value, then=partial(typed, name))
        if name in _CLASSES:
            names = {"": "None"} if name == "out_of_scope" or not goal.score else {}
            names |= zip(study.dataset.labels, study.task.label_names, strict=True)
            st.selectbox(_CLASSES[name], [*names], 0, names.__getitem__, width=220, **bound)
        else:
            label = f"Least {name.removeprefix('min_')} (%)"
            st.number_input(label, 1.0, max(value, _MOST), "min", 5.0, "%g", width=140, **bound)


def _change(study: Study, goal: Goal, asked: dict[str, object], score: str | None) -> None:
    goal = goal.updated(Goal.model_validate(asked))
    terms.change(study, goal=goal)
    url.update(**dict(goal), score=score, target=None)


def _rarest(study: Study) -> str:
    present, rows = np.unique(study.gold("train").values, return_counts=True)
    return study.dataset.labels[int(present[rows.argmin()])]
