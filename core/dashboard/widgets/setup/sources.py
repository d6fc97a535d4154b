"""Choosing a dataset: an upload, a path, a Hub dataset or a catalogue entry."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ....data.catalogue.entries import CATALOGUE
from ....data.catalogue.hub import SPLITS, ConfigError, HubCopy, hub_copy, hub_id
from ....errors import DataError, renaming
from ....reporting.wording import plain
from ....store.library import safe_name
from ....store.uploads import clear_uploads
from ....training.request import Source
from ... import jobs

_ORIGINS = ("Upload", "Path", "Hub dataset", "Catalogue")
_FILE = "Texts with their labels: CSV, TSV, a workbook, JSON, Parquet, fastText, CoNLL or Rasa, zipped or not"
_PATH = "A file, or a folder with train, dev and test files, on the machine that runs worthit"


def pick_source(key: str) -> Source | None:
    """None until a dataset is chosen. `key` keeps two pickers apart."""
    style: dict[str, Any] = {"key": f"{key}:origin", "label_visibility": "collapsed"}
    origin = st.segmented_control("Where the data is", _ORIGINS, default=_ORIGINS[0], required=True, **style)
    if origin == "Catalogue":
        return _from_catalogue(key)
    if origin == "Hub dataset":
        return _from_hub(key)
    ask: Any = upload if origin == "Upload" else _path
    data = ask(_FILE if origin == "Upload" else _PATH, f"{key}:{origin}")
    with st.expander("I have separate dev or test files", type="compact"):
        dev, test = (ask(f"{split.title()} file", f"{key}:{origin}:{split}") for split in ("dev", "test"))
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


@contextmanager
def on_disk(upload: UploadedFile) -> Iterator[Path]:
    """An upload that is not kept. Errors raised inside name it, and not its copy."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / ".".join(map(safe_name, Path(upload.name).name.rsplit(".", 2)))
        file.write_bytes(upload.getbuffer())
        with renaming(file, upload.name):
            yield file


def _path(label: str, key: str) -> str | None:
    # File managers copy a path with quotes around it.
    return st.text_input(label, key=key, placeholder="~/data/reviews.csv").strip().strip("\"'") or None


def _from_catalogue(key: str) -> Source | None:
    titles = {name: f"{entry.about.title} ({name})" for name, entry in CATALOGUE.items()}
    hint = "Choose one. The two samples need no download."
    name = st.selectbox(
        "A known dataset", [*titles], None, titles.__getitem__, f"{key}:catalogue", placeholder=hint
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
    usual, options, chosen = copy.usual_splits(), [*copy.splits, ""], {}
    for split in SPLITS:
        at, own = options.index(usual[split]), f"{key}:{name}:{copy.config}:{split}"
        chosen[split] = row.selectbox(
            split.title(), options, at, lambda each: each or "(none)", own, width=170
        )
    st.caption(plain(f"Credit: the authors on its Hub page. Licence: {copy.licence or 'none stated'}."))
    return replace(source, splits=None if chosen == usual else chosen)


@st.cache_resource(ttl=600, max_entries=8, show_spinner="Fetching it from the Hub")
def _copy(name: str, config: str | None) -> HubCopy | tuple[str, ...]:
    """The dataset, or the configs to choose from."""
    try:
        return hub_copy(name, config)
    except ConfigError as error:
        return error.configs
