"""The dashboard: `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from core.paths import read_only
from core.ui import shell

PAGES = Path(__file__).parent / "pages"


def main() -> None:
    # Made in here, or a deep link on a fresh server would run its page without this file.
    pages = [
        st.Page(PAGES / "verdict.py", title="Verdict", icon=":material/balance:", url_path="verdict"),
        st.Page(
            PAGES / "curves.py", title="Learning curves", icon=":material/show_chart:", url_path="curves"
        ),
        st.Page(PAGES / "slices.py", title="Slices", icon=":material/call_split:", url_path="slices"),
        st.Page(
            PAGES / "examples.py", title="Examples", icon=":material/manage_search:", url_path="examples"
        ),
        st.Page(
            PAGES / "playground.py", title="Playground", icon=":material/edit_note:", url_path="playground"
        ),
        st.Page(
            PAGES / "diagnostic.py", title="Diagnostic", icon=":material/fact_check:", url_path="diagnostic"
        ),
        st.Page(PAGES / "context.py", title="Why context", icon=":material/school:", url_path="context"),
    ]
    if not read_only():
        pages += [
            st.Page(PAGES / "new.py", title="New study", icon=":material/add:", url_path="new"),
            st.Page(PAGES / "studies.py", title="Studies", icon=":material/folder_open:", url_path="studies"),
        ]
    # A default page loses its own path, so the root only forwards. Every page's URL then outlives a new home page.
    home = st.Page(
        lambda: st.switch_page(pages[0], query_params=st.query_params.to_dict()),
        title="worthit",
        default=True,
        visibility="hidden",
    )
    st.set_page_config(page_icon="⚖️", layout="wide")
    shell.run(st.navigation([home, *pages], position="top"))


app = st.App(main)
