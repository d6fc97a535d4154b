"""The stored studies as these pages see them: opened where possible, with a message where not."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from ....errors import StudyError
from ....paths import extra_studies
from ....store.library import StudyEntry, last_change, list_studies
from ....store.read import Study


@dataclass(frozen=True)
class Shelved:
    entry: StudyEntry
    study: Study | None
    problem: str = ""


def all_studies() -> list[Shelved]:
    return list(map(_shelved, list_studies(extra_studies())))


def study_at(path: Path) -> Shelved | None:
    return next((_shelved(e) for e in list_studies(extra_studies()) if e.path == path.resolve()), None)


def study_named(name: str) -> Shelved | None:
    return next((_shelved(entry) for entry in list_studies(extra_studies()) if entry.name == name), None)


def _shelved(entry: StudyEntry) -> Shelved:
    try:
        return Shelved(entry, _open(entry.path, last_change(entry.path)))
    except StudyError as error:
        return Shelved(entry, None, str(error))
    except OSError as error:
        return Shelved(entry, None, f"{entry.path} cannot be read: {error.strerror}.")


@st.cache_resource(max_entries=64, show_spinner=False)
def _open(path: Path, changed: int) -> Study:
    study = Study(path)
    _ = study.runs  # so that a damaged run is found here
    return study
