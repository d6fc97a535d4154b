"""The way in: a file, a folder of splits, a catalogue name or a Hub id to a corpus."""

# pathlib's own exists() and expanduser() raise on names that are too long, or start with ~$.
# ruff: noqa: PTH110, PTH111, PTH112

import difflib
from os.path import exists, expanduser, isdir
from pathlib import Path
from typing import Literal

from ..corpus import Corpus
from ..errors import DataError
from .assemble import read_corpus
from .catalogue.entries import CATALOGUE
from .catalogue.hub import HubOptions, hub_copy, hub_id, load_hub
from .files.content import clean_stem
from .files.folders import data_files, find_splits, one_file
from .formats.aligned import is_aligned_file, is_aligned_folder
from .options import ReadOptions
from .wording import listed


def load_corpus(
    data: str | Path,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    options: ReadOptions | None = None,
    hub: HubOptions | None = None,
) -> Corpus:
    """Reads the splits that exist and carves none. `dev` and `test` replace the dataset's own."""
    options, hub = options or ReadOptions(), hub or HubOptions()
    given = {split: _existing(path, f"--{split}") for split, path in (("dev", dev), ("test", test)) if path}
    origin, name = _identify(data)
    if origin == "hub":
        return load_hub(name, given, options, hub)
    if hub.config or hub.splits:
        flag = "--config" if hub.config else "--splits"
        raise DataError(f"{flag} applies to Hub datasets only, and {data} is none. Drop it.")
    if origin == "catalogue":
        return CATALOGUE[name].load(name, given, options)
    path = Path(name)
    if origin == "folder":
        paths = _folder_splits(path, given)
        return read_corpus(path.resolve().name, paths, options, found=paths.keys() - given.keys())
    named_after = path.absolute().parent if is_aligned_file(path) else path.absolute()
    return read_corpus(clean_stem(named_after), {"train": path, **given}, options)


def training_file(data: str | Path, hub: HubOptions | None = None) -> Path | None:
    """Where `load_corpus` takes the training rows from. None for a catalogue entry, which is read one way."""
    origin, name = _identify(data)
    if origin == "hub":
        hub = hub or HubOptions()
        return hub_copy(name, hub.config).paths(hub.splits)["train"]
    if origin == "folder":
        return _folder_splits(Path(name), {})["train"]
    return Path(name) if origin == "file" else None


def _identify(data: str | Path) -> tuple[Literal["file", "folder", "catalogue", "hub"], str]:
    if not str(data).strip():
        raise DataError(
            "No dataset was named. Give a file, a folder of splits, a catalogue name or a Hub id."
        )
    path, name = _expanded(data), str(data).lower()
    is_folder = isdir(path) and not is_aligned_folder(path)
    if name in CATALOGUE and (not exists(path) or (is_folder and "train" not in find_splits(path))):
        return "catalogue", name
    if exists(path):
        return "folder" if is_folder else "file", str(path)
    if isinstance(data, str) and (on_hub := hub_id(data)):
        return "hub", on_hub
    close = difflib.get_close_matches(name, CATALOGUE, n=1)
    fix = f"Did you mean {close[0]}?" if close else f"Check the path, or use one of: {', '.join(CATALOGUE)}."
    raise DataError(f"{data}: No such file, folder or catalogue name. {fix}")


def _folder_splits(folder: Path, given: dict[str, Path]) -> dict[str, Path]:
    found, files = find_splits(folder), data_files(folder)
    if "train" not in found and len(files) == 1:
        return {"train": files[0], **given}
    if "train" not in found:
        holds = f" It holds {listed(file.name for file in files)}." if files else ""
        raise DataError(
            f"{folder}: No file or sub-folder has 'train' in its name.{holds} "
            "Pass one file, or name the splits train, dev and test."
        )
    return {
        split: one_file(folder, split, paths) for split, paths in found.items() if split not in given
    } | given


def _existing(name: str | Path, flag: str) -> Path:
    path = _expanded(name)
    if not exists(path):
        raise DataError(f"{flag} {name}: No such file. Check the path.")
    return path


def _expanded(name: str | Path) -> Path:
    return Path(expanduser(name))
