"""Choosing a dataset: an upload, a path, a Hub dataset or a catalogue entry."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import streamlit as st

from ....data.catalogue.entries import CATALOGUE
from ....data.catalogue.hub import SPLITS, ConfigError, HubCopy, hub_copy, hub_id
from ....errors import DataError
from ....reporting.wording import plain
from ....store.uploads import clear_uploads
from ....training.request import Source
from ... import jobs

_ORIGINS = ("Upload", "Path", "Hub dataset", "Catalogue")
_FORMATS = "CSV, TSV, a workbook, JSON, Parquet, fastText, CoNLL or Rasa, zipped or not"


def pick_source(key: str) -> Source | None:
    """None until a dataset is chosen. `key` keeps two pickers apart."""
    origin = st.segmented_control(
        "Where the data is",
        _ORIGINS,
        default=_ORIGINS[0],
        required=True,
        key=f"{key}:origin",
        label_visibility="collapsed",
    )
    if origin == "Catalogue":
        return _from_catalogue(key)
    if origin == "Hub dataset":
        return _from_hub(key)
    ask: Callable[[str, str], str | None]
    if origin == "Upload":
        ask, label = upload, f"A file with a text and a label on each row: {_FORMATS}"
    else:
        ask, label = (
            _path,
            "A file, or a folder with train, dev and test files, on the machine that runs worthit",
        )
    data = ask(label, f"{key}:{origin}")
    with st.expander("I have separate dev or test files", type="compact"):
        left, right = st.columns(2)
        with left:
            dev = ask("Dev file", f"{key}:{origin}:dev")
        with right:
            test = ask("Test file", f"{key}:{origin}:test")
    return Source(data, dev, test) if data else None


def release_uploads() -> None:
    """Those of this visitor that never became a study. A picker that still holds one keeps it again."""
    kept = st.session_state.pop("uploads", {})
    clear_uploads([path.parent.name for _, path in kept.values()])


def upload(label: str, key: str, help: str | None = None) -> str | None:
    file = st.file_uploader(label, key=key, help=help)
    kept: dict[str, tuple[str, Path]] = st.session_state.setdefault("uploads", {})
    if key in kept and not (file and kept[key][0] == file.file_id and kept[key][1].is_file()):
        clear_uploads([kept.pop(key)[1].parent.name])
    if file is None:
        return None
    if key not in kept:
        clear_uploads()
        kept[key] = file.file_id, jobs.keep_upload(file.name, file.getvalue())
    return str(kept[key][1])


def _path(label: str, key: str) -> str | None:
    # File managers copy a path with quotes around it.
    return st.text_input(label, key=key, placeholder="~/data/reviews.csv").strip().strip("\"'") or None


def _from_catalogue(key: str) -> Source | None:
    name = st.selectbox(
        "A known dataset",
        list(CATALOGUE),
        index=None,
        format_func=lambda name: f"{CATALOGUE[name].about.title} ({name})",
        placeholder="Choose one. The two samples need no download.",
        key=f"{key}:catalogue",
    )
    if name is None:
        return None
    about = CATALOGUE[name].about
    st.caption(plain(f"Credit: {about.credit.rstrip('.')}. Licence: {about.licence.rstrip('.')}."))
    return Source(name)


def _from_hub(key: str) -> Source | None:
    row = st.container(horizontal=True)
    typed = row.text_input("A dataset on the Hugging Face Hub", placeholder="owner/name", key=f"{key}:hub")
    if not typed.strip():
        return None
    name = hub_id(typed) or hub_id(f"hf://datasets/{typed.strip()}")
    if name is None:
        raise DataError(f"{typed!r} is not a Hub dataset's name.", "Write it as owner/name.")
    source, copy = Source(name if hub_id(name) else f"hf://datasets/{name}"), _copy(name, None)
    configs, default = (copy.configs, copy.config) if isinstance(copy, HubCopy) else (list(copy), None)
    if len(configs) > 1:
        at = configs.index(default) if default in configs else None
        config = row.selectbox("Config", configs, at, key=f"{key}:{name}:config", width=220)
        if config is None:
            st.info("This dataset has several configs. Choose one.", icon=":material/info:")
            return None
        if config != default:
            source, copy = replace(source, config=config), _copy(name, config)
    if not isinstance(copy, HubCopy):
        raise DataError(f"The configs of {name} have changed. Reload the page.")
    usual, options = copy.usual_splits(), [*copy.splits, ""]
    chosen = {
        split: row.selectbox(
            split.title(),
            options,
            options.index(usual[split]),
            lambda option: option or "(none)",
            key=f"{key}:{name}:{copy.config}:{split}",
            width=170,
        )
        for split in SPLITS
    }
    st.caption(
        plain(f"Credit: its authors, named on its Hub page. Licence: {copy.licence or 'none stated'}.")
    )
    return replace(source, splits=None if chosen == usual else chosen)


@st.cache_resource(ttl=600, max_entries=8, show_spinner="Fetching it from the Hub")
def _copy(name: str, config: str | None) -> HubCopy | tuple[str, ...]:
    """The dataset, or the configs to choose from."""
    try:
        return hub_copy(name, config)
    except ConfigError as error:
        return error.configs
