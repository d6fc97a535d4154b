"""What the catalogue knows of a dataset, and how such a dataset is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath

from ...corpus import About, Corpus, Kind
from ...errors import DataError, Option
from ...paths import BUNDLED
from ..assemble import read_corpus
from ..options import ReadOptions
from . import fetch


@dataclass(frozen=True)
class Edition:
    """One set of files that holds the dataset."""

    folder: str  # under WORTHIT_DATA_DIR, and under the cache
    files: Mapping[str, str]  # by split
    options: ReadOptions
    address: str = ""  # of a file, from the {github} or {hub} host and its {name} or {stem}
    classes: Sequence[str] = ()  # what its numbered labels or tags stand for
    aligned: Sequence[str] = ()  # the line-aligned files in each split, which is then a folder

    def paths_of(self, split: str) -> list[str]:
        path = f"{self.folder}/{self.files[split]}"
        return [f"{path}/{name}" for name in self.aligned] or [path]

    @property
    def paths(self) -> list[str]:
        return [path for split in self.files for path in self.paths_of(split)]

    def url(self, path: str) -> str:
        file = PurePosixPath(path).relative_to(self.folder)
        return self.address.format(github=fetch.GITHUB, hub=fetch.hub_host(), name=file, stem=file.stem)


@dataclass(frozen=True)
class Entry:
    about: About
    kind: Kind
    editions: Sequence[Edition] = ()  # any of them serves from WORTHIT_DATA_DIR; the last is downloaded
    bundled: str | None = None

    def load(self, name: str, given: Mapping[str, Path], options: ReadOptions) -> Corpus:
        """`given` holds the user's own dev and test files, which replace the entry's."""
        is_regression = self.about.score == "pearson"
        harmless = {"task": self.kind, "target": "number" if is_regression else "class"}
        for option, value in asdict(options).items():
            if value not in (None, harmless.get(option)):
                cause = f"does not apply to the catalogue entry {name}, which is always read one way."
                raise DataError(cause, "Drop it, or give the path of the files.", what=Option(option))
        edition, paths = self._locate(name)
        stated = replace(edition.options, task=self.kind, target="number" if is_regression else None)
        corpus = read_corpus(name, {**paths, **given}, stated, guessed=given, classes=edition.classes)
        return replace(corpus, about=self.about)

    def _locate(self, name: str) -> tuple[Edition, dict[str, Path]]:
        if self.bundled:
            options = ReadOptions(label=None if self.kind == "tagging" else "label")
            return Edition("", {}, options), {"train": BUNDLED / "data" / self.bundled}
        for edition in self.editions:
            if found := fetch.find_local(edition.paths):
                break
        else:
            found = fetch.fetch(name, {path: edition.url(path) for path in edition.paths})
        if edition.aligned:
            found = [*dict.fromkeys(file.parent for file in found)]
        return edition, dict(zip(edition.files, found, strict=True))
