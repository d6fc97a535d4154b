"""Getting a bundled study's text, which its dataset's licence keeps out of the package."""

import streamlit as st

from ...errors import WorthitError
from ...paths import is_bundled, read_only
from ...reporting.markup import html
from ...reporting.wording import plain
from ...store.library import SHOWCASE, bundled_name
from ...store.read import Study
from ...training.attach import text_is_at_hand
from .. import jobs
from . import buttons, notices


def require(study: Study) -> None:
    """The page goes on only with the text."""
    if study.has_text:
        return
    how = "bundled" if is_bundled(study.path) else "stored"
    st.html(html.headline(study.dataset.title, f"This study is {how} without its dataset's text."))
    offer(study)
    sample = {"study": bundled_name("sample")}
    st.button("See the sample instead", on_click=st.query_params.from_dict, args=(sample,))
    st.stop()


def offer(study: Study) -> None:
    if read_only():
        return
    if not is_bundled(study.path):
        buttons.link("studies", "Attach it under Studies", "attach_file")
        return
    pressed = buttons.press("Fetch the text", "cloud_download", type="primary")
    st.caption("It is downloaded once, from its own source and under its own licence.")
    # Tried once, so that a failure is not repeated on every click.
    tried = st.session_state.setdefault("texts tried", set())
    if pressed or (study.path not in tried and (study.path.name == SHOWCASE or text_is_at_hand(study))):
        tried.add(study.path)
        try:
            fetch(study)
        except WorthitError as error:
            st.info("The text could not be fetched. The sample needs no network.")
            with st.expander("Why", type="compact"):
                notices.error(error)


def fetch(study: Study) -> None:
    with st.spinner(plain(f"Fetching and parsing {study.dataset.title}"), show_time=True):
        jobs.attach(study.path, study.dataset.name)
    st.rerun()
