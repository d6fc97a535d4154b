"""The stored studies, each opened once for all pages and visitors."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from ...errors import StudyError
from ...paths import extra_studies
from ...store.library import StudyEntry, last_change, list_studies
from ...store.read import Study

# For what is worked out from a study. A result is used until the study changes.
cached = st.cache_resource(
    max_entries=24, show_spinner=False, hash_funcs={Study: lambda study: study.snapshot}
)


def entries() -> dict[str, StudyEntry]:
    return {entry.name: entry for entry in list_studies(extra_studies())}


def opened(entry: StudyEntry) -> Study:
    try:
        return _open(entry.path)[0]
    except OSError as error:
        raise StudyError(f"{entry.path} cannot be read: {error.strerror}.") from error


def readable() -> dict[str, Study]:
    found = {}
    for name, entry in entries().items():
        with suppress(StudyError):
            found[name] = opened(entry)
    return found


@st.cache_resource(
    max_entries=64, show_spinner=False, validate=lambda held: last_change(held[0].path) == held[1]
)
def _open(path: Path) -> tuple[Study, int]:
    changed, study = last_change(path), Study(path)
    _ = study.runs  # so that a damaged run is found here
    return study, changed
