"""From a dataset to a running study, then that study's progress."""

from contextlib import ExitStack
from typing import Any

import streamlit as st

from core.dashboard.widgets.setup import (
    checks,
    estimate,
    notices,
    progress,
    reading,
    settings,
    sources,
    words,
)
from core.data.wording import counted
from core.errors import WorthitError
from core.reporting.markup import html
from core.training.request import RunArguments


def form(chosen: dict[str, Any], afterwards: ExitStack) -> tuple[str, str]:
    """Draws as far as the choices allow, and returns the headline for that point."""
    if (source := sources.pick_source(form_key)) is None:
        return (
            "Bring a file of labelled text, and find out.",
            "Your text stays on this machine. No file at hand? The catalogue has samples and benchmarks.",
        )
    draft = reading.draft_for(source, "new")
    found = reading.read(source, draft)
    start = st.container()

    st.header("How it is read", anchor=False)
    reading.show(found, draft)
    if (corpus := found.corpus) is None:
        return "This data cannot be read yet.", "The message below says why. Correct the guess under it."

    st.header("Splits", anchor=False)
    if (arguments := checks.pick_splits(corpus, RunArguments(**vars(found.source), **chosen))) is None:
        return "Choose the column to split by.", "It is under Splits, below."
    plan = checks.splits(corpus, found.stamp, arguments)
    afterwards.callback(checks.show_splits, st.container(), corpus, found.stamp, arguments)

    checks.show_checks(corpus, plan)

    arguments = settings.fitted(arguments, plan.dataset)
    left, right = start.container(border=True).columns([1, 2], gap="large")
    with left:
        settings.start_bar(arguments, plan.dataset, draft)
    with right:
        estimate.show(arguments, found.stamp)
    amiss = f"{counted(len(plan.findings), 'thing')} worth a look" if plan.findings else "nothing amiss"
    return words.contents(
        corpus, plan.dataset
    ), f"The data checks found {amiss}. See the preview, then press Start."


notices.open_page()
form_key = f"new{st.session_state.get('jobs watched') or ''}"
if job := st.query_params.get("job"):
    # The server would remember the last file, which the browser forgets. So the next form has new widgets.
    st.session_state["jobs watched"] = st.session_state.get("jobs watched", 0) + 1
    progress.watch(job)
    st.stop()

top = st.container(key="headline")
with st.sidebar:
    training = settings.pick_settings(form_key)
    progress.mention_active()
afterwards = ExitStack()
try:
    answer, more = form(training, afterwards)
except WorthitError as error:
    notices.error(error.finding)
    answer, more = "This study cannot start yet.", "The message at the end of the page says why."
top.html(html.headline("New study · Does your dataset need BERT?", answer, more))
afterwards.close()
