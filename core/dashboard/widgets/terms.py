"""The margin, budget and goal that every page decides by: the study's own, or those of a link for this visit."""

import math
from contextlib import suppress

import streamlit as st

from ...analysis.decision import Decision, Terms
from ...errors import WorthitError
from ...store.notes import KeptTerms, keep_terms, kept_terms
from ...store.read import Study
from ...study import Limits

LIMITS = {
    "max_ms": ("Most ms a row", "The median time of an answer, on one core."),
    "max_mb": ("Most MB", "The model's size on disk."),
}


def current(study: Study) -> KeptTerms:
    held: KeptTerms | None = st.session_state.get(_key(study))
    return held or kept_terms(study)


def hold(study: Study, chosen: KeptTerms) -> None:
    st.session_state[_key(study)] = None if chosen == kept_terms(study) else chosen


def change(study: Study, **changes: object) -> None:
    """A study that cannot be written to, as on a read-only dashboard, has them only for this visit."""
    now = current(study)
    with suppress(WorthitError):
        keep_terms(study, **changes)
    hold(study, now.model_copy(update=changes))


def decision(study: Study) -> Decision:
    """Kept for as long as the study and its terms stay the same, since a page asks several times."""
    now = current(study)
    return _decision(study.whole, study.whole.snapshot, now.model_dump_json())


@st.cache_resource(max_entries=12, show_spinner=False)
def _decision(_study: Study, snapshot: str, terms: str) -> Decision:
    kept = KeptTerms.model_validate_json(terms)
    budget = Limits(**{name: limit or math.inf for name, limit in kept.budget})
    return Decision(_study, Terms(kept.margin, budget=budget, goal=kept.goal.alone))


def _key(study: Study) -> str:
    return f"terms:{study.path}"
