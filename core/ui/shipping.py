"""The Verdict page's download of the recommended model."""

import streamlit as st

from ..analysis.decision import Decision
from ..display.wording import plain
from ..jobs import errands
from ..paths import read_only
from ..serving.saved import model_file
from ..store.library import usable_name
from .setup import notices


def offer_model(decision: Decision) -> None:
    study, key = decision.study.whole, decision.recommendation.embedding
    if key is None or read_only() or not study.has_text:
        return
    contender = decision.ladder.contenders[key]
    explanation = "Download the recommended model as a folder that predicts without torch or worthit."
    if model_file(study, contender).exists() and st.button(
        "Model", icon=":material/download:", help=explanation
    ):
        _pack(decision, key)


@st.dialog("Ship the recommended model")
def _pack(decision: Decision, key: str) -> None:
    """In two steps, since a download that is built on its click has no place to show a refusal."""
    study = decision.study.whole
    with notices.shown_errors():
        with st.spinner(
            "Writing the folder and checking it. An encoder can take a few minutes.", show_time=True
        ):
            summary, content = errands.ship(study.path, key, decision.terms)
        st.markdown(plain(summary))
        name = f"{usable_name(study.path.name)}-{key}.zip"
        st.download_button(
            "Download",
            content,
            name,
            "application/zip",
            type="primary",
            icon=":material/download:",
            on_click="ignore",
        )
        st.caption("Unpack it. Its README.md is the model card, and says how to run it.")
