"""The studies on this machine, and its cache of features."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..data.catalogue.entries import CATALOGUE
from ..data.options import ReadOptions
from ..errors import DataError
from ..models.embeddings import cache as feature_cache
from ..paths import features_dir
from ..store import archive
from ..store.library import StudyEntry, StudyRef, list_studies, open_study
from ..training.attach import attach_text
from ..training.request import Source


@dataclass(frozen=True)
class Cache:
    """Where encoder features are kept. Sizes are in bytes."""

    path: Path
    size: int
    cap: int


def studies() -> list[StudyEntry]:
    """The bundled studies, then the user's own."""
    return list_studies()


def export_study(study: StudyRef, file: str | Path, *, with_text: bool = True) -> None:
    """Writes a study as one zip file."""
    archive.export_study(open_study(study).path, Path(file).expanduser(), with_text)


def import_study(file: str | Path, *, name: str | None = None) -> Path:
    """Adds an exported study to the user's own, and returns its folder."""
    return archive.import_study(Path(file).expanduser(), name)


def attach(
    study: StudyRef,
    data: str | Path | None = None,
    *,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    options: ReadOptions | None = None,
    config: str | None = None,
    splits: Mapping[str, str] | None = None,
) -> Path:
    """Puts the text back into a study that lacks it, and returns its folder. A catalogue dataset needs no `data`."""
    opened = open_study(study)
    if data is None and opened.dataset.name not in CATALOGUE:
        raise DataError(
            f"{opened.dataset.name} is not in the catalogue. Give its file after the study's name."
        )
    source = Source(opened.dataset.name if data is None else data, dev, test, options, config, splits)
    return attach_text(opened, source)


def cache(*, cap: int | None = None, clear: bool = False) -> Cache:
    """The feature cache, after setting its cap in bytes or clearing it."""
    if cap is not None:
        feature_cache.set_cache_cap(cap)
    if clear:
        feature_cache.clear_cache()
    return Cache(features_dir(), feature_cache.cache_size(), feature_cache.cache_cap())
