"""What the catalogue knows of a dataset, and how such a dataset is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from ...corpus import About, Corpus, Kind
from ...errors import DataError, Option
from ...paths import BUNDLED
from ..assemble import read_corpus
from ..options import ReadOptions
from .fetch import RemoteFile, fetch, find_local


@dataclass(frozen=True)
class Edition:
    """One set of files that holds the dataset. A split with several files is their folder."""

    files: Mapping[str, Sequence[str]]  # split -> paths under WORTHIT_DATA_DIR
    options: ReadOptions = field(default_factory=ReadOptions)
    remote: Mapping[str, RemoteFile] = field(default_factory=dict)  # by path; empty if never downloaded
    classes: Sequence[str] = ()  # what the integer labels of this edition stand for
    list_names: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def paths(self) -> list[str]:
        return [path for paths in self.files.values() for path in paths]


@dataclass(frozen=True)
class Entry:
    about: About
    kind: Kind
    source: str
    editions: Sequence[Edition] = ()  # any of them serves from WORTHIT_DATA_DIR; the last is downloaded
    bundled: str | None = None
    regression: bool = False

    def load(self, name: str, given: Mapping[str, Path], options: ReadOptions) -> Corpus:
        """`given` holds the user's own dev and test files, which replace the entry's."""
        self._refuse_options(name, options)
        edition, paths = self._locate(name)
        stated = replace(edition.options, task=self.kind, target="number" if self.regression else None)
        corpus = read_corpus(
            name,
            {**paths, **given},
            stated,
            own_options=dict.fromkeys(given, ReadOptions()),
            list_names=edition.list_names,
            classes=edition.classes,
        )
        return replace(corpus, about=self.about)

    def _refuse_options(self, name: str, options: ReadOptions) -> None:
        harmless = {"task": self.kind, "target": "number" if self.regression else "class"}
        for option in fields(options):
            value = getattr(options, option.name)
            if value is not None and value != harmless.get(option.name):
                raise DataError(
                    f"does not apply to the catalogue entry {name}, which is always read one way.",
                    "Drop it, or give the path of the files.",
                    what=Option(option.name),
                )

    def _locate(self, name: str) -> tuple[Edition, dict[str, Path]]:
        if self.bundled:
            options = ReadOptions(label=None if self.kind == "tagging" else "label")
            return Edition({}, options), {"train": BUNDLED / "data" / self.bundled}
        for edition in self.editions:
            if found := find_local(edition.paths):
                break
        else:
            found = fetch(name, [edition.remote[path] for path in edition.paths])
        located = dict(zip(edition.paths, found, strict=True))
        return edition, {
            split: located[paths[0]].parent if len(paths) > 1 else located[paths[0]]
            for split, paths in edition.files.items()
        }
