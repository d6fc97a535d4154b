"""From a dataset to a running study, then that study's progress."""

from functools import partial
from typing import Any

import streamlit as st

from core.dashboard import jobs
from core.dashboard.widgets import buttons, notices
from core.dashboard.widgets.setup import checks, estimate, progress, reading, settings, sources
from core.data.wording import counted
from core.errors import WorthitError
from core.reporting.markup import html
from core.tasks import task_of
from core.training.request import RunArguments

NOUNS = {"sentence": "text", "pair": "pair", "tagging": "tagged sentence"}


def say(answer: str, more: str) -> None:
    top.html(html.headline("New study · Does your dataset need BERT?", answer, more))


def form(chosen: dict[str, Any]) -> None:
    """Draws as far as the choices allow, and gives the headline for that point."""
    if (source := sources.pick_source(form_key)) is None:
        lede = "Your text stays on this machine. No file at hand? The catalogue has samples and benchmarks."
        return say("Bring a file of labelled text, and find out.", lede)
    draft = reading.draft_for(source, "new")
    found = reading.read(source, draft)
    start = st.container()

    st.header("How it is read", anchor=False)
    reading.show(found, draft)
    if (corpus := found.corpus) is None:
        return say("This data cannot be read yet.", "The message below says why. Correct the guess under it.")

    st.header("Splits", anchor=False)
    if (arguments := checks.pick_splits(corpus, RunArguments(**vars(found.source), **chosen))) is None:
        return say("Choose the column to split by.", "It is under Splits, below.")
    plan, splits = checks.splits(corpus, found.stamp, arguments), st.container()
    checks.show_checks(corpus, plan)

    arguments = settings.fitted(arguments, plan.dataset)
    left, right = start.container(border=True).columns([1, 2], gap="large")
    with left:
        settings.start_bar(arguments, plan.dataset, draft)
    with right:
        estimate.show(arguments, found.stamp)
    contents = f"{counted(len(corpus.examples), NOUNS[corpus.kind])} {task_of(plan.dataset).summary}"
    findings = plan.dataset.findings
    amiss = f"{counted(len(findings), 'thing')} worth a look" if findings else "nothing amiss"
    lede = f"The data checks found {amiss}. See the preview, then press Start."
    say(f"{plan.dataset.title} is ready to train: {contents}.", lede)
    with splits, notices.shown_errors():  # last, as its trial may take seconds
        return checks.show_splits(corpus, found.stamp, arguments)


notices.open_page()
form_key = f"new{st.session_state.get('jobs watched') or ''}"
if name := st.query_params.get("job"):
    # The server would remember the last file, which the browser forgets. So the next form has new widgets.
    st.session_state["jobs watched"] = st.session_state.get("jobs watched", 0) + 1
    with st.sidebar:
        buttons.link("new", "Start another study", "add")
    progress.follow([jobs.status(name)], partial(progress.watch, name))
    st.stop()

top = st.container(key="headline")
with st.sidebar:
    training = settings.pick_settings(form_key)
    for job in filter(progress.is_active, jobs.all_jobs()):
        buttons.link("new", f"Watch {job.name}, which is {job.state}", "hourglass_top", {"job": job.name})
try:
    form(training)
except WorthitError as error:
    notices.error(error)
    say("This study cannot start yet.", "The message at the end of the page says why.")
