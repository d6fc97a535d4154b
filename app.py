"""The dashboard: `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from core.dashboard.widgets import browser, shell
from core.paths import read_only

PAGES = Path(__file__).parent / "pages"
MENU = {
    "verdict": ("Verdict", "balance"),
    "curves": ("Curves", "show_chart"),
    "slices": ("Slices", "call_split"),
    "examples": ("Examples", "manage_search"),
    "review": ("Review", "rule"),
    "playground": ("Playground", "edit_note"),
    "new": ("New study", "add"),
    "studies": ("Studies", "folder_open"),
    "benchmarks": ("Benchmarks", "leaderboard"),
    "diagnostic": ("Diagnostic", "fact_check"),
    "context": ("Why context", "school"),
}
# The pages of the study in view stand in the bar itself, and the others in these groups.
GROUPS = {"Your data": ("new", "studies"), "The paper": ("benchmarks", "diagnostic", "context")}


def main() -> None:
    # Made in here, or a deep link on a fresh server would run its page without this file.
    hidden = () if shell.has_diagnostic() else ("diagnostic",)
    pages = {
        path: st.Page(
            PAGES / f"{path}.py",
            title=title,
            icon=f":material/{icon}:",
            url_path=path,
            visibility="hidden" if path in hidden else "visible",
        )
        for path, (title, icon) in MENU.items()
    }
    groups = {title: [pages.pop(path) for path in paths] for title, paths in GROUPS.items()}
    if read_only():
        del groups["Your data"]
    # A default page loses its own path, so the root only forwards. Every page's URL then outlives a new home page.
    home = st.Page(
        lambda: st.switch_page(pages["verdict"], query_params=st.query_params.to_dict()),
        title="worthit",
        default=True,
        visibility="hidden",
    )
    st.set_page_config(page_icon="⚖️", layout="wide")
    shell.run(st.navigation({"": [home, *pages.values()], **groups}, position="top"))


app = st.App(main, routes=browser.routes(["", *MENU]))
