"""The parts of the Review page. A decision is written by its button's callback, before the page is drawn again."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from ...analysis import corrected
from ...analysis.conflicts import nearest_that_disagree
from ...analysis.export import as_csv
from ...analysis.review import ReviewState, Row, rows_of, settled_before
from ...data.wording import counted, quoted
from ...errors import DataError
from ...paths import read_only
from ...reporting import review as words
from ...reporting.markup import html
from ...reporting.wording import plain
from ...slices.column import numbers_in
from ...store import notes
from ...store.memo import remembered
from ...store.notes import Action, RowDecision
from ...store.read import Study
from ..jobs import reviewing
from . import buttons, notices, shelf, url

_UP_NEXT, _MOST_GROUPS, _MOST_IN_GROUP, _MOST_DECIDED = 6, 8, 6, 1000


@remembered
def settled(study: Study) -> list[int]:
    return list(settled_before(study, [*shelf.readable().values()]).tolist())


@notices.shown_errors()
def _decide(study: Study, decision: RowDecision) -> None:
    url.update(row=None)
    notes.decide(study, decision)


@notices.shown_errors()
def _undo(study: Study) -> None:
    url.update(row=None)
    decisions, skipped = notes.review_of(study).decisions, _skipped(study)
    if skipped and [*skipped.values()][-1] >= len(decisions):
        skipped.popitem()
    elif decisions:
        notes.undo(study)
        st.toast(plain(words.undone(study, decisions[-1])), icon=":material/undo:")


def _skipped(study: Study) -> dict[int, int]:
    """For this visit: each row, with the number of decisions that came before it."""
    skipped: dict[int, int] = st.session_state.setdefault(f"skipped:{study.path}", {})
    return skipped


def _button(
    study: Study, title: str, action: Action, rows: Sequence[int], label: str = "", **style: Any
) -> None:
    """Its key names its rows, so that a second, hasty press cannot fall on the next one."""
    decision = RowDecision(action=action, rows=tuple(rows), label=label)
    buttons.press(title, key=f"{action}:{label}:{rows[0]}", on_click=_decide, args=(study, decision), **style)


def _list(study: Study, title: str, rows: Sequence[Row], **columns: Sequence[str]) -> None:
    address = f"review?{urlencode({'study': st.query_params['study']})}&row="
    columns = {"Labelled": [words.named(study, row.given) for row in rows], **columns}
    if rows:
        st.html(words.rows_table(title, rows, lambda row: f"{address}{row + 1}", **columns).html())


def _list_now(state: ReviewState, title: str, rows: Sequence[Row]) -> None:
    """With what has been decided on them since."""
    decisions = [words.decided_as(state, row.row) for row in rows]
    _list(state.study, title, rows, **({"Decision": decisions} if any(decisions) else {}))


def suspects(state: ReviewState) -> None:
    study, asked, skipped = state.study, url.number("row"), _skipped(state.study)
    waiting = state.waiting(_UP_NEXT + 1, skipped) or state.waiting(_UP_NEXT + 1)
    if asked and asked <= len(study.all_texts):
        waiting = list(dict.fromkeys([asked - 1, *waiting]))
    if not waiting:
        return
    row, *following = rows_of(study, waiting)
    if not read_only():  # above the card, so that the buttons stay put from row to row
        with buttons.row():
            can_relabel = study.task.labels_to_give([row.suggested])
            _choices(study, row, state.with_copies(row.row) if can_relabel else [])

            def skip() -> None:
                skipped.pop(row.row, None)
                skipped[row.row] = len(state.review.decisions)
                url.update(row=None)

            st.button("Skip", f"skip:{row.row}", on_click=skip, shortcut="S", type="tertiary")
            if not can_relabel:
                st.caption("To change this kind of label, edit your own file.")
    st.html(words.card(study, row, state.rank_of(row.row), words.decided_as(state, row.row)))
    _list_now(state, "Similar rows with another label", rows_of(study, nearest_that_disagree(study, row.row)))
    labelled, suggested = ([words.named(study, each.disputed[side]) for each in following] for side in (0, 1))
    _list(study, "Up next", following, Labelled=labelled, Suggested=suggested)


def _choices(study: Study, row: Row, copies: Sequence[int]) -> None:
    """`copies` are the rows that a new label goes to."""
    if copies:
        style = {"shortcut": "A", "type": "primary", "disabled": row.suggested == row.label}
        _button(study, "Accept the suggestion", "relabel", copies, row.suggested, **style)
    _button(study, "Keep", "keep", [row.row], shortcut="K")
    _button(study, "Drop", "drop", [row.row], shortcut="D")
    if copies:
        _another_label(study, row, copies)
    if len(copies) > 1:
        st.caption(f"A new label goes to all {len(copies):,} rows with this text.", width="content")


def _another_label(study: Study, row: Row, copies: Sequence[int]) -> None:
    @notices.shown_errors()
    def relabel(label: str | None) -> None:
        if label and not study.dataset.labels:
            (number,) = numbers_in([label.strip()])
            if not math.isfinite(number):
                raise DataError(f"{quoted(label)} is no number, so nothing was changed.")
            label = f"{number:.12g}"
        if label:
            _decide(study, RowDecision(action="relabel", rows=tuple(copies), label=label))

    style = url.showing(f"other:{row.row}", None, relabel)
    style.update(label_visibility="collapsed", width=220)
    if not study.dataset.labels:
        # A number box would store a label at the first press of its + or −.
        st.text_input("Another value", placeholder="Another value", **style)
    elif others := [each for each in study.dataset.labels if each not in (row.label, row.suggested)]:
        name = partial(words.label_name, study)
        st.selectbox("Another label", others, None, name, placeholder="Another label", **style)


def copies(state: ReviewState) -> None:
    study, groups = state.study, state.copies
    for group in groups[:_MOST_GROUPS]:
        rows = rows_of(study, group)
        # One of each label first, so that the conflict shows however many copies there are.
        firsts = {state.label_now(row): row for row in rows}
        shown = list({row.row: row for row in [*firsts.values(), *rows]}.values())[:_MOST_IN_GROUP]
        with st.container(border=True):
            _list_now(state, f"{len(rows):,} rows that are the same, or nearly", shown)
            if read_only():
                continue
            with buttons.row():
                for label in study.task.labels_to_give([*map(state.label_now, shown)]):
                    _button(study, f"All are {words.label_name(study, label)}", "relabel", group, label)
                _button(study, "Keep all", "keep", [row for row in group if row not in state.decided])
                _button(study, "Drop all", "drop", group)
    if len(groups) > _MOST_GROUPS:
        st.caption(f"{len(groups) - _MOST_GROUPS:,} more follow as you decide these.")


def twins(state: ReviewState) -> None:
    study, names = state.study, state.study.task.label_names
    for each in state.twins:
        with st.container(border=True):
            st.html(html.lede(words.twins_finding(study, each)))
            with st.container(horizontal=True, gap="small"):
                for into, away in () if read_only() else (each.classes, each.classes[::-1]):
                    if (merge := state.merging(away, into)).rows:
                        title = f"Merge {names[away]} into {names[into]}"
                        _button(study, title, "relabel", merge.rows, merge.label)


def decided(state: ReviewState) -> None:
    rows = rows_of(state.study, list(state.decided)[::-1][:_MOST_DECIDED])
    _list_now(state, "Choose a row to decide again", rows)


def label_next(study: Study) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        upload = st.file_uploader("A file of texts without labels", key=f"unlabelled:{study.path}")
        wanted = st.number_input("Rows to choose", 1, 100_000, 100, 50, width=150)
    if upload is None:
        return
    if st.session_state.get("chosen rows", [None])[0] != (asked := (upload.file_id, wanted)):
        with st.spinner("Asking the best model"):
            chosen = reviewing.rows_to_label(study, upload.name, upload.getvalue(), wanted)
        st.session_state["chosen rows"] = asked, chosen
    columns = st.session_state["chosen rows"][1]
    title = f"Download {counted(len(columns['doubt']), 'row')}"
    buttons.download(title, as_csv(columns), "label-next.csv", type="primary")
    st.dataframe(pd.DataFrame(columns), hide_index=True)


PARTS = {"rows": suspects, "copies": copies, "classes": twins, "decided": decided}


def onward(state: ReviewState) -> None:
    """Where to go with the decisions: back, to a file, or to a new study."""
    study, name = state.study, st.query_params["study"]
    if state.review.decisions or _skipped(study):
        st.button("Undo", on_click=_undo, args=(study,), shortcut="U", type="tertiary")
    if state.counts.keys() - {"keep"}:
        _downloads(study)
        start_corrected(study, "Start a study of it")
    for later in shelf.entries().keys() & state.review.successors[-1:]:
        buttons.link("studies", f"Compare with {later}", "difference", {"before": name, "after": later})


def start_corrected(study: Study, label: str, **style: Any) -> None:
    if buttons.press(label, "play_arrow", **style):
        buttons.go_to("studies", before=st.query_params["study"], after=reviewing.start_corrected(study).name)


def _downloads(study: Study) -> None:
    name, table = corrected.download_name(study), partial(corrected.corrected_table, study)
    buttons.download("Corrected data", partial(corrected.corrected_data, study, name), name)
    as_table = partial(buttons.download, name=corrected.table_name(study), type="tertiary")
    if name != corrected.table_name(study):
        as_table("As a table", table, help=corrected.TABLE_LACKS)
    if corrected.has_formulas(study):
        why = "Some cells begin like a formula. This copy puts an apostrophe before them, so do not train on it."
        as_table("For a spreadsheet", partial(table, True), help=why)
