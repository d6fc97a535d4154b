"""Two versions of a dataset, side by side, on the Studies page."""

import pandas as pd
import streamlit as st

from ...analysis.diff import Diff, Versions
from ...analysis.export import Columns, as_csv
from ...reporting import diff as words
from ...reporting.markup import html
from ...store import parts
from ...store.read import Study
from .. import jobs
from . import buttons, shelf, url
from .setup.progress import follow, is_active

_MOST_ROWS = 500  # of each kind of change


def show() -> None:
    """Folded away until the URL names a version."""
    names = {"": "Choose a study"} | {name: name for name in shelf.readable()}
    after = st.query_params.get("after", "")
    job, is_open = jobs.status(after), bool(after or "before" in st.query_params)
    with st.expander("Compare two versions", is_open, icon=":material/difference:"):
        with buttons.row():
            before = url.select("before", "Before", names, width=260)
            coming = {after: after} if is_active(job) else {}
            after = url.select("after", "After", names | coming, width=260)
        if before and after:
            follow([job], lambda: _compare(before, after, is_active(job)))


def _compare(before_name: str, after_name: str, training: bool) -> None:
    before, after = map(shelf.readable().get, (before_name, after_name))
    if not before or not after or not parts.run_counts(after)[0]:
        st.caption("Its results will appear here as they come.")
        return
    diff, rows = _diff(before, after)
    moved, why = words.finding(diff)
    st.html(html.section(moved, f"{why} {words.rows_finding(diff)}"))
    if diff.changes:
        st.html(words.changes_table(diff).html())
    st.html(html.note("It is still training, so more models may join. " * training + words.notes(diff)))
    if rows["change"]:
        st.dataframe(pd.DataFrame(rows).rename(columns=str.capitalize), hide_index=True, row_height=30)
        buttons.download(
            "Every changed row", lambda: as_csv(Versions(before, after).changed_rows()), "changes.csv"
        )


@shelf.cached
def _diff(before: Study, after: Study) -> tuple[Diff, Columns]:
    versions = Versions(before, after)
    return versions.diff(), versions.changed_rows(_MOST_ROWS)
