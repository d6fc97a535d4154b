"""The splits of a new study, and what the data checks found."""

from dataclasses import replace
from itertools import chain
from typing import Any

import streamlit as st

from ....analysis.findings import related_rows
from ....corpus import Corpus
from ....data.preview import balance
from ....data.splits.making import Splits, make_splits
from ....data.splits.splitters import other_columns
from ....models.fitting.presets import LOOK, TUNE
from ....reporting.markup import html
from ....reporting.wording import plain
from ....tasks import task_of
from ....training.request import RunArguments
from . import words

_METHODS = {
    "Automatic": "By content, unless a quick trial shows that ignoring a group or date column flatters the score.",
    "By content": "Each text draws its own lot, so correcting labels moves no row. Near copies stay together.",
    "By group": "Rows that share a value, such as an author or a document, stay on one side.",
    "By time": "The latest rows are the test set, and those before them dev.",
}


def pick_splits(corpus: Corpus, arguments: RunArguments) -> RunArguments | None:
    """None while a column has yet to be chosen."""
    columns = other_columns(corpus.train)
    given = " and ".join(name for name, rows in (("dev", corpus.dev), ("test", corpus.test)) if rows)
    kept = f"Your {given} rows are used as they were given. " if given else ""
    if not columns:
        st.caption(kept + _METHODS["By content"] * (not (corpus.dev and corpus.test)))
        return arguments
    row, methods = st.container(horizontal=True, vertical_alignment="bottom"), list(_METHODS)
    if corpus.dev and corpus.test:
        methods.remove("By time")
    method = row.segmented_control(
        "How rows are held out", methods, default="Automatic", required=True, key=f"split:{columns}:{given}"
    )
    st.caption(kept + _METHODS[method])
    if method in ("Automatic", "By content"):
        return replace(arguments, auto_split=method == "Automatic")
    label = "Group column" if method == "By group" else "Time column"
    column = row.selectbox(label, columns, index=None, key=f"split:{columns}:{method}", width=260)
    if column is None:
        return None
    return replace(arguments, group_by=column) if method == "By group" else replace(arguments, time_by=column)


@st.cache_resource(max_entries=4, show_spinner="Making the splits")
def _splits(_corpus: Corpus, stamp: str, *choices: Any) -> Splits:
    return make_splits(_corpus, *choices)


def splits(corpus: Corpus, stamp: str, asked: RunArguments, trial: bool = False) -> Splits:
    return _splits(corpus, stamp, asked.seed, asked.max_train, None, asked.group_by, asked.time_by, trial)


def show_splits(corpus: Corpus, stamp: str, arguments: RunArguments) -> None:
    named = arguments.group_by or arguments.time_by
    tries = arguments.auto_split and not named and bool(other_columns(corpus.train))
    dataset = splits(corpus, stamp, arguments, tries).dataset
    if dataset.related:
        st.info(plain(related_rows(dataset)), icon=":material/call_split:")
    rows, capped = dataset.rows, f" (of {dataset.capped_from:,})" if dataset.capped_from else ""
    sizes = (
        f"In the paper's study, {rows['train']:,} rows{capped} train the models, {rows['dev']:,} tune them (dev), "
        f"and {rows['test']:,} score them (test). "
    )
    st.markdown(plain(dataset.note if arguments.preset in (LOOK, TUNE) else sizes + dataset.note))


def show_checks(corpus: Corpus, made: Splits) -> None:
    if made.dataset.findings:
        st.header("Data checks", anchor=False)
        st.warning("\n".join(f"- {plain(words.for_page(each))}" for each in made.dataset.findings))
    st.header(task_of(made.dataset).counted_as.capitalize(), anchor=False)
    st.html(html.balance(balance(replace(corpus, train=[*chain(*made.examples.values())]))))
