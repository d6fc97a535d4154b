"""The stored studies as these pages see them: opened where possible, with a message where not."""

import os
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from ...errors import StudyError
from ...paths import EXTRA_STUDIES
from ...store.library import StudyEntry, last_change, list_studies
from ...store.read import Study


@dataclass(frozen=True)
class Shelved:
    entry: StudyEntry
    study: Study | None
    problem: str = ""

    @property
    def is_unfinished(self) -> bool:
        return self.study is not None and len(self.study.runs) < len(self.study.planned)


def all_studies() -> list[Shelved]:
    return list(map(_shelved, _entries()))


def study_at(path: Path) -> Shelved | None:
    return next((_shelved(entry) for entry in _entries() if entry.path == path.resolve()), None)


def study_named(name: str) -> Shelved | None:
    return next((_shelved(entry) for entry in _entries() if entry.name == name), None)


def _entries() -> list[StudyEntry]:
    """Named as the study picker names them."""
    folders = os.environ.get(EXTRA_STUDIES, "").split(os.pathsep)
    return list_studies(tuple(Path(folder) for folder in folders if folder))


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
