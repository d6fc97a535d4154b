"""The Verdict page's download of the recommended model, and a check of it on fresh rows."""

import io
import tempfile
import zipfile
from pathlib import Path

import streamlit as st

from ... import api
from ...analysis.decision import Decision
from ...analysis.review import changed_rows
from ...data.wording import counted
from ...paths import read_only
from ...reporting import evaluation
from ...reporting.markup import Table, html
from ...reporting.wording import plain
from ...shipping.serving.saved import model_file
from ...store.library import usable_name
from ...store.read import Study
from ..jobs import blocking
from . import buttons, notices
from .review import start_corrected
from .setup.sources import on_disk


def offer_model(decision: Decision) -> None:
    study, key = decision.study.whole, decision.recommendation.shippable
    if key is None or read_only() or not study.has_text:
        return
    ladder = decision.ladder
    is_saved = all(model_file(study, ladder.contenders[part]).exists() for part in ladder.parts(key))
    why = plain(f"Download {ladder.rungs[key].name} as a folder that predicts without torch or worthit.")
    if is_saved and buttons.press("Model", "download", help=why):
        _pack(decision, key)


@notices.dialog("Ship the model", width="medium")
def _pack(decision: Decision, key: str) -> None:
    """In two steps, since a download that is built on its click has no place to show a refusal."""
    study = decision.study.whole
    if not _ships_despite_review(study):
        return
    with st.spinner("Writing and checking the folder. An encoder can take minutes.", show_time=True):
        summary, content = blocking.ship(study.path, key, decision.terms)
    st.markdown(plain(summary))
    buttons.download("Download", content, f"{usable_name(study.path.name)}-{key}.zip", type="primary")
    st.caption("Unpack it. Its README.md is the model card, and says how to run it.")
    _check(content, key)


def _ships_despite_review(study: Study) -> bool:
    if not (changed := changed_rows(study)):
        return True
    place = st.empty()
    with place.container():
        st.markdown(f"These models have not learned from your Review decisions on {counted(changed, 'row')}.")
        with buttons.row():
            start_corrected(study, "Start a study of the corrected data", type="primary")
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
    with notices.shown_errors(), on_disk(upload) as file, tempfile.TemporaryDirectory() as scratch:
        with st.spinner("Asking the model"), zipfile.ZipFile(io.BytesIO(zipped)) as archive:
            archive.extractall(scratch)
            found = api.evaluate(Path(scratch, key), file)
        st.markdown(plain(" ".join(evaluation.sentences(found))))
        if found.classes:
            st.html(html.note(evaluation.class_title(found)) + Table(*evaluation.class_table(found)).html())
