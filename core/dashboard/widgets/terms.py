"""The margin, budget and goal that every page decides by: the study's own, or those of a link for this visit."""

import math
from contextlib import suppress

import streamlit as st

from ...analysis.decision import Decision, Terms
from ...errors import WorthitError
from ...store.notes import KeptTerms, keep_terms, kept_terms
from ...store.read import Study
from ...study import Limits
from .shelf import cached

LIMITS = {
    "max_ms": ("Most ms a row", "The median time of an answer on one core, or a cascade's mean."),
    "max_mb": ("Most MB", "The model's size on disk."),
}


def current(study: Study) -> KeptTerms:
    return st.session_state.get(f"terms:{study.path}") or kept_terms(study)


def hold(study: Study, chosen: KeptTerms) -> None:
    st.session_state[f"terms:{study.path}"] = None if chosen == kept_terms(study) else chosen


def change(study: Study, **changes: object) -> None:
    """A study that cannot be written to, as on a read-only dashboard, has them only for this visit."""
    now = current(study)
    with suppress(WorthitError):
        keep_terms(study, **changes)
    hold(study, now.model_copy(update=changes))


def as_asked(kept: KeptTerms) -> Terms:
    """What to ask for, to get these whatever is stored."""
    budget = Limits(**{name: limit or math.inf for name, limit in kept.budget})
    return Terms(kept.margin, budget=budget, goal=kept.goal.alone)


def decision(study: Study) -> Decision:
    return _decision(study.whole, current(study))


@cached
def _decision(study: Study, kept: KeptTerms) -> Decision:
    return Decision(study, as_asked(kept))
