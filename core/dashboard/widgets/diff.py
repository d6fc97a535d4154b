"""Two versions of a dataset, side by side, on the Studies page."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from ...analysis.diff import Diff, Versions
from ...analysis.export import Columns, as_csv
from ...reporting import diff as words
from ...reporting import markup
from ...store import parts
from ...store.read import Study
from .. import jobs
from . import url
from .setup import notices
from .setup.progress import is_active
from .setup.shelf import Shelved, study_named

_MOST_ROWS = 500  # of each kind of change
_EVERY_SECONDS = 3


def show(studies: Sequence[Shelved]) -> None:
    """Folded away until the URL names a version."""
    names = {each.entry.name: each.entry.name for each in studies if each.study}
    after = st.query_params.get("after", "")
    training = is_active(jobs.status(after))
    with st.expander(
        "Compare two versions", bool(after or "before" in st.query_params), icon=":material/difference:"
    ):
        with st.container(horizontal=True):
            before = url.select("before", "Before", {"": "Choose a study"} | names, width=260)
            after = url.select(
                "after",
                "After",
                {"": "Choose a study"} | names | ({after: after} if training else {}),
                width=260,
            )
        if before and after:
            (st.fragment(_compare, run_every=_EVERY_SECONDS) if training else _compare)(
                before, after, training
            )


def _compare(before_name: str, after_name: str, training: bool) -> None:
    before, after = (each and each.study for each in map(study_named, (before_name, after_name)))
    if not before or not after or not parts.run_counts(after)[0]:
        st.caption("Its results will appear here as they come.")
        return
    with notices.shown_errors():
        diff, rows = _diff(before, after)
        moved, why = words.finding(diff)
        st.html(markup.section(moved, f"{words.rows_finding(diff)} {why}"))
        if diff.changes:
            st.html(words.changes_table(diff).html())
        st.html(
            markup.note(f"{'It is still training, so more models may join. ' * training}{words.notes(diff)}")
        )
        if rows["change"]:
            st.dataframe(pd.DataFrame(rows).rename(columns=str.capitalize), hide_index=True, row_height=30)
            st.download_button(
                "Every changed row",
                lambda: as_csv(Versions(before, after).changed_rows()),
                "changes.csv",
                "text/csv",
                icon=":material/download:",
                on_click="ignore",
            )


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs={Study: lambda study: study.snapshot})
def _diff(before: Study, after: Study) -> tuple[Diff, Columns]:
    versions = Versions(before, after)
    return versions.diff(), versions.changed_rows(_MOST_ROWS)
