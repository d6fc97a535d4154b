"""The splits of a new study, and what the data checks found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from ...corpus import Corpus
from ...data.preview import balance
from ...display.wording import plain
from ...errors import Finding
from ...splits.making import make_splits
from ...splits.splitters import other_columns
from ...study import Dataset
from ...tasks import task_of
from ...training.request import RunArguments
from . import pictures, words

_METHODS = {
    "By content": "Each text draws its own lot, so correcting labels moves no row. Near copies stay together.",
    "By group": "Rows that share a value, such as an author or a document, stay on one side.",
    "By time": "The latest rows are the test set, and those before them dev.",
}


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    balance: Sequence[tuple[str, int]]
    findings: Sequence[Finding]


def pick_splits(corpus: Corpus, arguments: RunArguments) -> RunArguments | None:
    """None while a column has yet to be chosen."""
    columns = other_columns(corpus.train)
    if corpus.dev and corpus.test:
        st.caption("Dev and test are used as they were given.")
        return arguments
    given = (
        "Test is used as it was given. "
        if corpus.test
        else "Dev is used as it was given. " * bool(corpus.dev)
    )
    row = st.container(horizontal=True, vertical_alignment="bottom")
    method = "By content"
    if columns:
        method = row.segmented_control(
            "How rows are held out",
            list(_METHODS),
            default=method,
            required=True,
            key=f"split:{columns}",
        )
    st.caption(given + _METHODS[method])
    if method == "By content":
        return arguments
    label = "Group column" if method == "By group" else "Time column"
    column = row.selectbox(label, columns, index=None, key=f"split:{columns}:{method}", width=260)
    if column is None:
        return None
    return replace(arguments, group_by=column) if method == "By group" else replace(arguments, time_by=column)


def plan(corpus: Corpus, stamp: str, arguments: RunArguments) -> Plan:
    return _plan(corpus, stamp, arguments.seed, arguments.max_train, arguments.group_by, arguments.time_by)


@st.cache_resource(max_entries=8, show_spinner="Making the splits")
def _plan(
    _corpus: Corpus, stamp: str, seed: int, max_train: int | None, group_by: str | None, time_by: str | None
) -> Plan:
    splits = make_splits(_corpus, seed, max_train, None, group_by, time_by)
    return Plan(splits.dataset, balance(replace(_corpus, train=splits.examples["train"])), splits.findings)


def show_splits(dataset: Dataset) -> None:
    st.markdown(plain(f"{words.split_sizes(dataset)} {dataset.note}"))


def show_warnings(warnings: Sequence[Finding]) -> None:
    if warnings:
        st.warning("\n".join(f"- {plain(words.for_page(warning))}" for warning in warnings))
    else:
        st.success(
            "No rare class, duplicate, conflicting label, overlap between splits or foreign text stands out.",
            icon=":material/check_circle:",
        )


def show_balance(found: Plan) -> None:
    st.subheader(f"Training {task_of(found.dataset).counted_as}", anchor=False)
    st.html(pictures.balance_bars(found.balance))
