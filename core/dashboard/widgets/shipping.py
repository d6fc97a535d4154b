"""The Verdict page's download of the recommended model, and a check of it on fresh rows."""

import io
import tempfile
import zipfile
from pathlib import Path

import streamlit as st

from ... import api
from ...analysis.decision import Decision
from ...data.wording import counted
from ...paths import read_only
from ...reporting import evaluation, markup
from ...reporting.wording import plain
from ...shipping.serving.saved import model_file
from ...store.library import usable_name
from ...store.notes import review_of
from ...store.read import Study
from ..jobs import blocking, reviewing
from . import controls
from .setup import notices
from .uploads import on_disk


def offer_model(decision: Decision) -> None:
    study, key = decision.study.whole, decision.recommendation.shippable
    if key is None or read_only() or not study.has_text:
        return
    ladder = decision.ladder
    is_saved = all(model_file(study, ladder.contenders[part]).exists() for part in ladder.parts(key))
    explanation = (
        f"Download {plain(ladder.rungs[key].name)} as a folder that predicts without torch or worthit."
    )
    if is_saved and st.button("Model", icon=":material/download:", help=explanation):
        _pack(decision, key)


@st.dialog("Ship the model", width="medium")
def _pack(decision: Decision, key: str) -> None:
    """In two steps, since a download that is built on its click has no place to show a refusal."""
    study = decision.study.whole
    with notices.shown_errors():
        if not _ships_despite_review(study):
            return
        with st.spinner(
            "Writing the folder and checking it. An encoder can take a few minutes.", show_time=True
        ):
            summary, content = blocking.ship(study.path, key, decision.terms)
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
        _check(content, key)


def _ships_despite_review(study: Study) -> bool:
    changed = sum(each.action != "keep" for each in review_of(study).by_row().values())
    if not changed:
        return True
    place = st.empty()
    with place.container():
        st.markdown(
            f"This study's models have not learned from your Review decisions on {counted(changed, 'row')}."
        )
        with st.container(horizontal=True):
            if st.button("Start a study of the corrected data", type="primary", icon=":material/play_arrow:"):
                pair = {"before": st.query_params["study"], "after": reviewing.start_corrected(study).name}
                st.switch_page(controls.page_file("studies"), query_params=pair)
            ships = st.button("Ship it as it is")
    if ships:
        place.empty()
    return ships


@st.fragment
def _check(zipped: bytes, key: str) -> None:
    """A fragment, so that an upload does not ship the model again."""
    upload = st.file_uploader("Check it on labelled rows that the study has not seen")
    if upload is None:
        return
    with (
        notices.shown_errors(),
        on_disk(upload) as file,
        tempfile.TemporaryDirectory(prefix="worthit-") as scratch,
    ):
        with st.spinner("Asking the model"), zipfile.ZipFile(io.BytesIO(zipped)) as archive:
            archive.extractall(scratch)
            found = api.evaluate(Path(scratch, key), file)
        st.markdown(plain(" ".join(evaluation.sentences(found))))
        if found.classes:
            st.html(
                markup.note(evaluation.class_title(found))
                + markup.Table(*evaluation.class_table(found)).html()
            )
