"""One dialog for each thing that can be done to a study."""

import shutil
import tempfile
from pathlib import Path

import streamlit as st

from ... import jobs
from ...data.wording import counted
from ...display.wording import joined, plain
from ...errors import StudyError
from ...store import archive, manage
from ...store.library import StudyEntry, safe_name
from ...store.read import Study
from ...study import DEFAULT_FRACTIONS, parse_fraction
from . import notices, reading, settings, sources, words


@st.dialog("Extend a study")
def extend(entry: StudyEntry, study: Study) -> None:
    manifest = study.manifest
    names, have = joined([each.name for each in manifest.contenders]), len(manifest.seeds)
    st.markdown(plain(f"{entry.name} has {names}, with {counted(have, 'seed')}. No finished run is redone."))
    seeds = st.number_input(
        "Seeds in all", min_value=have, value=have, help="More seeds show how much is the luck of training."
    )
    keys = {each.key for each in manifest.contenders}
    embeddings, fractions = [], []
    if missing := [key for key in settings.EMBEDDINGS if key not in keys]:
        embeddings = st.pills(
            "Add embeddings", missing, selection_mode="multi", format_func=settings.EMBEDDINGS.__getitem__
        )
    encoder = settings.pick_encoder("extend:encoder") if "bert" in embeddings else None
    vectors = st.text_input("Add your own word vectors", placeholder="~/vectors/domain.vec").strip()
    if shares := [share for share in DEFAULT_FRACTIONS if parse_fraction(share) not in manifest.fractions]:
        fractions = st.pills("Add shares of the training rows", shares, selection_mode="multi")
    if st.button("Extend", type="primary"):
        with notices.shown_errors():
            if not (seeds > have or embeddings or vectors or fractions):
                raise StudyError("Nothing was added. Raise the seeds, or choose something to add.")
            added = [*embeddings, vectors] if vectors else embeddings
            jobs.extend(entry.path, seeds=seeds, embeddings=added, fractions=fractions, encoder=encoder)
            notices.done(f"Extending {entry.name}.")


@st.dialog("Rename a study")
def rename(entry: StudyEntry) -> None:
    with st.form("rename", border=False):
        name = st.text_input("New name", entry.path.name, max_chars=80).strip()
        st.caption("Links that hold the old name stop working.")
        pressed = st.form_submit_button("Rename", type="primary")
    if pressed:
        with notices.shown_errors():
            manage.rename_study(entry.path, name)
            _forget(entry)
            notices.done(f"Renamed {entry.name} to {name}.")


@st.dialog("Delete a study")
def delete(entry: StudyEntry) -> None:
    st.markdown(plain(f"Delete {entry.name}, with its results and trained models? This cannot be undone."))
    with st.container(horizontal=True):
        pressed = st.button("Delete for good", type="primary", icon=":material/delete:")
        if st.button("Keep it"):
            st.rerun()
    if pressed:
        with notices.shown_errors():
            manage.delete_study(entry.path)
            _forget(entry)
            notices.done(f"Deleted {entry.name}.")


def _forget(entry: StudyEntry) -> None:
    """Or the other pages would ask for a name that is gone."""
    if st.session_state.get("study") == entry.name:
        del st.session_state["study"]


@st.dialog("Export a study")
def export(entry: StudyEntry, study: Study) -> None:
    st.markdown(plain(f"{entry.name} becomes one file, which another worthit can import."))
    with_text = study.has_text and st.checkbox("Include the dataset's text", value=True)
    if not with_text:
        st.caption("Labels, scores and predictions are kept. Whoever has the dataset can attach it again.")
    name = f"{safe_name(entry.name)}{'' if with_text else '-no-text'}.zip"
    with notices.shown_errors(), tempfile.TemporaryDirectory() as scratch:
        with st.spinner("Packing"):
            archive.export_study(entry.path, Path(scratch) / name, with_text)
        content = (Path(scratch) / name).read_bytes()
        label = plain(f"Download {name} ({words.size(len(content))})")
        st.download_button(
            label,
            content,
            name,
            "application/zip",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )


@st.dialog("Import a study")
def import_() -> None:
    upload = st.file_uploader("A file that worthit exported", type="zip")
    name = st.text_input("Name", placeholder="The name it was exported with", max_chars=80).strip()
    if st.button("Import", type="primary", disabled=upload is None) and upload:
        with notices.shown_errors(), tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / f"{safe_name(Path(upload.name).stem)}.zip"
            upload.seek(0)
            with file.open("wb") as copy:
                shutil.copyfileobj(upload, copy)
            try:
                path = archive.import_study(file, name or None)
            except StudyError as error:
                raise StudyError(str(error).replace(str(file), upload.name)) from error
            notices.done(f"Imported {path.name}.")


@st.dialog("Attach the text", width="large")
def attach(entry: StudyEntry, study: Study) -> None:
    copy = " It is bundled, so a copy gets the text." * entry.bundled
    st.markdown(
        plain(f"Give the dataset that {entry.name} was trained on. Rows are matched by content.{copy}")
    )
    st.code(study.manifest.commands[0], language="bash", wrap_lines=True)
    with notices.shown_errors():
        if (source := sources.pick_source("attach")) is None:
            return
        found = reading.read(source)
        reading.show(found)
        if found.corpus and st.button("Attach", type="primary"):
            with st.spinner("Matching and parsing the rows"):
                path = jobs.attach(entry.path, **vars(found.source))
            notices.done(f"{path.name} has its text.")
