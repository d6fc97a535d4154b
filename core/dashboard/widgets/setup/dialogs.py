"""One dialog for each thing that can be done to a study."""

import tempfile
from collections import Counter
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import streamlit as st

from ....analysis import quantities
from ....data.options import ReadOptions
from ....data.wording import counted
from ....errors import StudyError
from ....models.contenders import applies, key_of
from ....reporting.wording import joined, plain
from ....store import archive, manage, parts
from ....store.commands import read_options
from ....store.library import StudyEntry, usable_name
from ....store.read import Study
from ....study import DEFAULT_FRACTIONS, Manifest, parse_fraction
from ....training.given import add_predictions
from ... import jobs
from .. import buttons, notices, terms, verdict_controls
from . import reading, settings, sources


@notices.dialog("Extend a study")
def extend(entry: StudyEntry, study: Study) -> None:
    manifest, seeds, fractions = study.manifest, None, list[str]()
    own, have = (*manifest.rungs, *manifest.trained), len(manifest.seeds)
    st.markdown(plain(f"{entry.name} has {_models(manifest)}. No finished run is redone."))
    verdict_controls.offer_next_steps(terms.decision(study), every=True)
    keys = {each.key for each in own}
    missing = (name for name in settings.EMBEDDINGS if key_of(name) not in keys and applies(name, study.task))
    embeddings = settings.pick_contenders("Add contenders", missing, "Choose or type")
    wants_bert = {"bert", "finetuned"} & {*embeddings} and not {"bert", "finetuned"} & keys
    encoder = settings.pick_encoder() if wants_bert else None
    if manifest.trained:  # without them, more seeds or shares would start the paper's study
        seeds = st.number_input("Seeds in all", have, value=have, help="More show how much training varies.")
        if shares := [each for each in DEFAULT_FRACTIONS if parse_fraction(each) not in manifest.fractions]:
            fractions = st.pills("Add shares of the training rows", shares, selection_mode="multi")
    if st.button("Extend", type="primary"):
        if not (embeddings or fractions) and seeds in (None, have):
            raise StudyError("Nothing was added. Choose something to add.")
        if fractions and (embeddings or seeds != have):  # which get the study's other shares too
            fractions = [*fractions, *map(str, manifest.fractions)]
        jobs.extend(entry.path, seeds=seeds, embeddings=embeddings, fractions=fractions, encoder=encoder)
        notices.done(f"Extending {entry.name}.")


def _models(manifest: Manifest) -> str:
    methods = Counter[str](each.method for each in manifest.rungs)
    kinds = {"linear": "linear model", "finetuned": "fine-tuned model", "taught": "taught model"}
    found = [counted(methods[method], noun) for method, noun in kinds.items() if methods[method]]
    if manifest.trained:
        names = ", ".join(each.name for each in manifest.trained)
        found.append(f"the paper's study of {names}, with {counted(len(manifest.seeds), 'seed')}")
    return joined(found) or "no model yet"


@notices.dialog("Compare your own model")
def compare(entry: StudyEntry, study: Study) -> None:
    compared = {each.name: each.key for each in parts.given(study)}
    for name, key in compared.items():
        with buttons.row():
            st.markdown(plain(name), width="stretch")
            if buttons.press("Remove", "close", key=f"remove:{key}", type="tertiary"):
                manage.remove_predictions(entry.path, key)
                notices.done(f"Removed {name} from {entry.name}.")
    st.markdown(
        "Give a file with a text and your model's prediction on each row. Rows are matched by their text. "
        "The model should not have been trained on those rows."
    )
    upload = st.file_uploader("Predictions")
    free = next(n for n in chain(["Your model"], map("Your model {}".format, count(2))) if n not in compared)
    name = st.text_input("Name", free, max_chars=40).strip() or free
    guessed: dict[str, Any] = {"placeholder": "Guess the column", "help": "Its name or number."}
    amount = partial(st.number_input, min_value=0.0, value=None, format="%g")
    with buttons.row():
        text, label = st.text_input("Text", **guessed), st.text_input("Label", **guessed)
    with buttons.row():
        ms = amount("Milliseconds a row", help="With this it can be recommended.")
        price = amount("Price of 1,000 rows", help="If it charges by the row.")
    allow_missing = st.checkbox("Allow missing rows", help="They get the training rows' usual answer.")
    if st.button("Compare", type="primary", disabled=upload is None) and upload:
        with sources.on_disk(upload) as file:
            options = ReadOptions(text=text.strip() or None, label=label.strip() or None)
            added = add_predictions(Study(entry.path), file, name, options, allow_missing, ms, price)
            did = f"Replaced {added.name} in" if added.name in compared else f"Added {added.name} to"
            notices.done(f"{did} {entry.name}. {' '.join(added.notes)}")


@notices.dialog("Rename a study")
def rename(entry: StudyEntry) -> None:
    with st.form("rename", border=False):
        name = st.text_input("New name", entry.path.name, max_chars=80).strip()
        st.caption("Links that hold the old name stop working.")
        if st.form_submit_button("Rename", type="primary"):
            manage.rename_study(entry.path, name)
            _gone(entry, f"Renamed {entry.name} to {name}.")


@notices.dialog("Delete a study")
def delete(entry: StudyEntry) -> None:
    st.markdown(plain(f"Delete {entry.name}, with its text, results and models? This cannot be undone."))
    if buttons.press("Delete for good", "delete", type="primary"):
        manage.delete_study(entry.path)
        _gone(entry, f"Deleted {entry.name}.")


def _gone(entry: StudyEntry, news: str) -> None:
    if st.session_state.get("study") == entry.name:  # or the other pages would go on asking for it
        del st.session_state["study"]
    notices.done(news)


@notices.dialog("Export a study")
def export(entry: StudyEntry, study: Study) -> None:
    st.markdown(plain(f"{entry.name} becomes one file, which another worthit can import."))
    with_text = study.has_text and st.checkbox("Include the dataset's text", value=True)
    if not with_text:
        st.caption(
            "Labels, scores and predictions are kept, and models that could give words back are left out. "
            "Whoever has the dataset can attach it again."
        )
    name = f"{usable_name(entry.path.name)}{'' if with_text else '-no-text'}.zip"
    with tempfile.TemporaryDirectory() as scratch:
        with st.spinner("Packing"):
            archive.export_study(entry.path, Path(scratch) / name, with_text)
        content = (Path(scratch) / name).read_bytes()
        buttons.download(f"Download {name} ({quantities.size(len(content))})", content, name, type="primary")


@notices.dialog("Import a study")
def import_() -> None:
    upload = st.file_uploader("A file that worthit exported", type="zip")
    name = st.text_input("Name", placeholder="The name it was exported with", max_chars=80).strip()
    if st.button("Import", type="primary", disabled=upload is None) and upload:
        with sources.on_disk(upload) as file:
            notices.done(f"Imported {archive.import_study(file, name or None).name}.")


@notices.dialog("Attach the text", width="large")
def attach(entry: StudyEntry, study: Study) -> None:
    st.markdown(plain(f"Give the dataset that {entry.name} was trained on. Rows are matched by content."))
    if (source := sources.pick_source("attach")) is None:
        return
    draft = reading.draft_for(source, f"attach:{entry.name}", read_options(study.manifest))
    found = reading.read(source, draft)
    with st.container(), notices.shown_errors():  # a refusal leaves the controls that can correct it
        if st.button("Attach", type="primary", disabled=found.corpus is None):
            with st.spinner("Matching and parsing the rows"):
                path = jobs.attach(entry.path, **vars(found.source))
            notices.done(f"{path.name} has its text.")
    reading.show(found, draft)
