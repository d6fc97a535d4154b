"""Finds the train, dev and test files in a folder."""

import re
from collections import defaultdict
from pathlib import Path

from ...errors import DataError
from ..formats.aligned import is_aligned_folder
from ..names import name_words
from ..wording import listed
from .content import extension

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "valid", "validation", "val", "testa"), "dev"),
    **dict.fromkeys(("test", "testing", "testb"), "test"),
}
_GLUED = re.compile(r"(?:.*\d)?([a-z]+?)(?:set|data)?\d*")  # wnut17train, trainset, train2
_NOT_DATA = {".py", ".pyc", ".md", ".sh", ".ipynb", ".log", ".yaml", ".yml", ".toml", ".pdf", ".png", ".lock"}


def find_splits(folder: Path) -> dict[str, list[Path]]:
    """Every candidate for each split."""
    found: dict[str, list[Path]] = defaultdict(list)
    for path in _contents(folder):
        split = split_named(path.name)
        if split and path.is_dir() and not is_aligned_folder(path):
            found[split] += [inner for inner in _contents(path) if inner.is_file()]
        elif split:
            found[split].append(path)
    return {split: paths for split, paths in found.items() if paths}


def one_file(folder: Path, split: str, paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise DataError(
            f"{folder} has several {split} files: {listed(str(path.relative_to(folder)) for path in paths)}. "
            "Pass the training file itself, with --dev and --test for the others."
        )
    return paths[0]


def data_files(folder: Path) -> list[Path]:
    return [path for path in _contents(folder) if path.is_file()]


def _contents(folder: Path) -> list[Path]:
    try:
        paths = set(folder.iterdir())
    except OSError as error:
        raise DataError(f"{folder} cannot be listed: {error.strerror}. Check its permissions.") from error
    return sorted(
        path
        for path in paths
        if not path.name.lower().startswith((".", "~$", "readme", "licen"))
        and extension(path) not in _NOT_DATA
        and not (path.suffix == ".gz" and path.with_suffix("") in paths)  # unpacked beside its archive
    )


def split_named(name: str) -> str | None:
    """The last split word wins: in test-run_train.csv the first is part of the dataset's name."""
    for word in reversed(name_words(name)):
        glued = _GLUED.fullmatch(word)
        if glued and glued[1] in _SPLIT_WORDS:
            return _SPLIT_WORDS[glued[1]]
    return None
