"""What is stored and what is training, and what can be done with each?"""

import streamlit as st

from core.dashboard.widgets import buttons, diff, notices, shelf
from core.dashboard.widgets.setup import dialogs, library, progress, sources
from core.reporting.markup import html

notices.open_page()
sources.release_uploads()
entries, jobs = shelf.entries().values(), progress.open_jobs()
own = [entry for entry in entries if not entry.bundled]
bundled = [entry for entry in entries if entry.bundled]

st.html(html.headline("Studies · What is on this machine?", library.finding(own, jobs)))
with st.container(horizontal=True):
    if buttons.press("New study", "add", type="primary"):
        buttons.go_to("new")
    if buttons.press("Import a study", "upload"):
        dialogs.import_()
if len(own) > 1 or {"before", "after"} & {*st.query_params}:
    diff.show()

if jobs:
    st.header("Training", anchor=False)
    progress.follow(jobs, progress.list_jobs)
if own:
    st.header("Your studies", anchor=False)
    library.show_studies(own, jobs)
with st.expander(f"Bundled with worthit ({len(bundled)})", expanded=not (own or jobs)):
    library.show_studies(bundled, jobs)

with st.sidebar:
    library.show_cache()
