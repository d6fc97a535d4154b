"""From a dataset to a running study, then that study's progress."""

import streamlit as st

from core.errors import WorthitError
from core.ui import markup
from core.ui.setup import checks, estimate, notices, progress, reading, settings, sources, words

notices.open_page()
if job := st.query_params.get("job"):
    progress.watch(job)
    st.stop()

top = st.empty()


def lead(answer: str, more: str = "") -> None:
    top.html(markup.headline("New study · Does your dataset need BERT?", answer, more))


lead(
    "Bring a file of labelled text, and find out.",
    "Training happens on this machine, and your text stays on it.",
)
with st.sidebar:
    chosen = settings.pick_settings()
    progress.mention_active()

with notices.shown_errors():
    if (source := sources.pick_source("new")) is None:
        st.caption("No file at hand? The catalogue has two samples and the paper's benchmarks.")
        st.stop()
    found = reading.read(source)
    start = st.container()

    st.header("How it is read", anchor=False)
    reading.show(found)
    if (corpus := found.corpus) is None:
        lead(
            "This data cannot be read yet.",
            "The message below says why, and the controls under it correct the guess.",
        )
        st.stop()

    st.header("Splits", anchor=False)
    if (arguments := checks.pick_splits(corpus, chosen.arguments(found.source))) is None:
        lead("Choose the column to split by.", "It is under Splits, below.")
        st.stop()
    try:
        plan = checks.plan(corpus, found.stamp, arguments)
        arguments = settings.fitted(arguments, plan.dataset)
    except WorthitError as error:
        lead("This study cannot start yet.", words.for_page(str(error)))
        raise
    checks.show_splits(plan.dataset)

    st.header("Data checks", anchor=False)
    checks.show_warnings(plan.dataset.warnings)
    checks.show_balance(plan)

    lead(words.contents(corpus, plan.dataset), words.findings(plan.dataset.warnings))
    left, right = start.container(border=True).columns([2, 3], gap="large")
    with left:
        settings.start_bar(arguments, plan.dataset)
    with right:
        estimate.show(arguments, found.stamp)
