"""What is stored and what is training, and what can be done with each?"""

import streamlit as st

from core.dashboard.widgets import buttons, diff
from core.dashboard.widgets.setup import dialogs, library, notices, progress, shelf, sources, words
from core.reporting.markup import html

notices.open_page()
sources.release_uploads()
studies, jobs = shelf.all_studies(), progress.open_jobs()
own = [each for each in studies if not each.entry.bundled]
bundled = [each for each in studies if each.entry.bundled]

finding = words.library_finding([each.entry.path for each in own], jobs)
st.html(html.headline("Studies · What is on this machine?", finding))
with st.container(horizontal=True):
    if buttons.press("New study", "add", type="primary"):
        buttons.go_to("new")
    if buttons.press("Import a study", "upload"):
        dialogs.import_()
if len(own) > 1 or {"before", "after"} & {*st.query_params}:
    diff.show(studies)

if jobs:
    st.header("Training", anchor=False)
    progress.list_jobs(jobs)
if own:
    st.header("Your studies", anchor=False)
    library.show_studies(own, jobs)
with st.expander(f"Bundled with worthit ({len(bundled)})", expanded=not (own or jobs)):
    library.show_studies(bundled, jobs)

with st.sidebar:
    library.show_cache()
