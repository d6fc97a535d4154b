"""Two versions of a dataset, side by side, on the Studies page."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from ...analysis.diff import Diff, Versions
from ...analysis.export import Columns, as_csv
from ...reporting import diff as words
from ...reporting.markup import html
from ...store import parts
from ...store.read import Study
from .. import jobs
from . import buttons, url
from .setup import notices
from .setup.progress import is_active, polled
from .setup.shelf import Shelved, study_named

_MOST_ROWS = 500  # of each kind of change


def show(studies: Sequence[Shelved]) -> None:
    """Folded away until the URL names a version."""
    names = {"": "Choose a study"} | {each.entry.name: each.entry.name for each in studies if each.study}
    after = st.query_params.get("after", "")
    training, is_open = is_active(jobs.status(after)), bool(after or "before" in st.query_params)
    with st.expander("Compare two versions", is_open, icon=":material/difference:"):
        with buttons.row():
            before = url.select("before", "Before", names, width=260)
            after = url.select("after", "After", names | ({after: after} if training else {}), width=260)
        if before and after:
            polled(_compare, training)(before, after, training)


def _compare(before_name: str, after_name: str, training: bool) -> None:
    before, after = (each and each.study for each in map(study_named, (before_name, after_name)))
    if not before or not after or not parts.run_counts(after)[0]:
        st.caption("Its results will appear here as they come.")
        return
    with notices.shown_errors():
        diff, rows = _diff(before, after)
        moved, why = words.finding(diff)
        st.html(html.section(moved, f"{why} {words.rows_finding(diff)}"))
        if diff.changes:
            st.html(words.changes_table(diff).html())
        st.html(
            html.note(f"{'It is still training, so more models may join. ' * training}{words.notes(diff)}")
        )
        if rows["change"]:
            st.dataframe(pd.DataFrame(rows).rename(columns=str.capitalize), hide_index=True, row_height=30)
            buttons.download(
                "Every changed row", lambda: as_csv(Versions(before, after).changed_rows()), "changes.csv"
            )


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs={Study: lambda study: study.snapshot})
def _diff(before: Study, after: Study) -> tuple[Diff, Columns]:
    versions = Versions(before, after)
    return versions.diff(), versions.changed_rows(_MOST_ROWS)
