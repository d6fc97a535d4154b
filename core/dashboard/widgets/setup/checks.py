"""The splits of a new study, and what the data checks found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ....analysis.findings import related_rows
from ....corpus import Corpus
from ....data.preview import balance
from ....data.splits.making import make_splits
from ....data.splits.splitters import other_columns
from ....errors import Finding
from ....reporting.wording import plain
from ....study import Dataset
from ....tasks import task_of
from ....training.request import RunArguments
from . import pictures, words

_METHODS = {
    "Automatic": "By content, unless a quick trial shows that ignoring a group or date column flatters the score.",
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


def plan(corpus: Corpus, stamp: str, arguments: RunArguments, with_trial: bool = False) -> Plan:
    choices = (arguments.seed, arguments.max_train, arguments.group_by, arguments.time_by)
    return _plan(corpus, stamp, *choices, with_trial)


@st.cache_resource(max_entries=8, show_spinner="Making the splits")
def _plan(
    _corpus: Corpus,
    stamp: str,
    seed: int,
    max_train: int | None,
    group_by: str | None,
    time_by: str | None,
    auto_split: bool,
) -> Plan:
    splits = make_splits(_corpus, seed, max_train, None, group_by, time_by, auto_split)
    return Plan(splits.dataset, balance(replace(_corpus, train=splits.examples["train"])), splits.findings)


def show_splits(place: DeltaGenerator, corpus: Corpus, stamp: str, arguments: RunArguments) -> None:
    """Its trial may take seconds, so a page draws this last."""
    named = arguments.group_by or arguments.time_by
    tries = arguments.auto_split and not named and bool(other_columns(corpus.train))
    with place:
        dataset = plan(corpus, stamp, arguments, tries).dataset
        if dataset.related:
            st.info(plain(related_rows(dataset)), icon=":material/call_split:")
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
