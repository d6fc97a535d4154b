"""Getting a bundled study's text, which its dataset's licence keeps out of the package."""

import streamlit as st

from .. import jobs
from ..display import markup
from ..display.wording import plain
from ..paths import is_bundled, read_only
from ..store.read import Study
from ..training.attach import text_is_at_hand
from .setup.notices import shown_errors


def require(study: Study) -> None:
    """The page goes on only with the text."""
    if study.has_text:
        return
    if is_bundled(study.path):
        lede = "It is fetched from its own source once, and then kept on this machine."
        question = f"{study.dataset.title} · Who gets what wrong?"
        st.html(markup.headline(question, "This study is bundled without its dataset's text.", lede))
    offer(study)
    st.stop()


def offer(study: Study) -> None:
    if read_only() or not is_bundled(study.path):
        study.require_text()
        return
    pressed = st.button("Fetch the text", type="primary", icon=":material/cloud_download:")
    st.caption(plain(f"{study.dataset.credit}. Licence: {study.dataset.licence}."))
    # Tried once, so that a failure is not repeated on every click.
    tried = st.session_state.setdefault("texts tried", set())
    if pressed or (study.path not in tried and text_is_at_hand(study)):
        tried.add(study.path)
        with shown_errors():
            fetch(study)


def fetch(study: Study) -> None:
    with st.spinner(plain(f"Reading and parsing {study.dataset.title}")):
        jobs.attach(study.path, study.dataset.name)
    st.rerun()
