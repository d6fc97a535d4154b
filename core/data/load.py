"""The way in: a file, a folder of splits, a catalogue name or a Hub id to a corpus."""

# pathlib's own exists() and expanduser() raise on names that are too long, or start with ~$.
# ruff: noqa: PTH110, PTH111, PTH112

import difflib
from collections import defaultdict
from os.path import exists, expanduser, isdir
from pathlib import Path
from typing import Literal

from ..corpus import Corpus
from ..errors import DataError, Option
from .assemble import read_corpus
from .catalogue.entries import CATALOGUE
from .catalogue.hub import HubOptions, hub_copy, hub_id, load_hub
from .files.content import clean_stem, folder_contents
from .formats.aligned import aligned_files
from .formats.brat import is_brat_folder
from .names import split_named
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
    given = {split: _existing(path, split) for split, path in (("dev", dev), ("test", test)) if path}
    origin, name = _identify(data)
    if origin == "hub":
        return load_hub(name, given, options, hub)
    if hub.config or hub.splits:
        what = Option("config" if hub.config else "splits")
        raise DataError(f"applies to Hub datasets only, and {data} is none.", "Drop it.", what=what)
    if origin == "catalogue":
        return CATALOGUE[name].load(name, given, options)
    path = Path(name)
    if origin == "folder":
        paths = _folder_splits(path, given)
        return read_corpus(path.resolve().name, paths, options, found=paths.keys() - given.keys())
    named_after = path.absolute().parent if clean_stem(path) in ("seq.in", "seq.out", "label") else path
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
            "No dataset was named.", "Give a file, a folder of splits, a catalogue name or a Hub id."
        )
    path, name = Path(expanduser(data)), str(data).lower()
    is_folder = isdir(path)
    if name in CATALOGUE and (not exists(path) or (is_folder and "train" not in _find_splits(path))):
        return "catalogue", name
    if exists(path):
        return "folder" if is_folder else "file", str(path)
    if isinstance(data, str) and (on_hub := hub_id(data)):
        return "hub", on_hub
    close = difflib.get_close_matches(name, CATALOGUE, n=1)
    fix = f"Did you mean {close[0]}?" if close else f"Check the path, or use one of: {', '.join(CATALOGUE)}."
    raise DataError("No such file, folder or catalogue name.", fix).within(data)


def _existing(name: str | Path, option: str) -> Path:
    if not exists(path := Path(expanduser(name))):
        raise DataError("is no file or folder.", "Check the path.", what=Option(option, str(name)))
    return path


def _folder_splits(folder: Path, given: dict[str, Path]) -> dict[str, Path]:
    found, files = _find_splits(folder), _data_files(folder)
    if "train" not in found and len(files) == 1:
        return {"train": files[0], **given}
    if "train" not in found:
        holds = f" It holds {listed(file.name for file in files)}." if files else ""
        cause = f"No file or sub-folder has 'train' in its name.{holds}"
        raise DataError(cause, "Give one file, or name the splits train, dev and test.").within(folder)
    for split, paths in found.items():
        if len(paths) > 1 and split not in given:
            cause = (
                f"{folder} has several {split} files: {listed(str(p.relative_to(folder)) for p in paths)}."
            )
            fix = ("Give the training file itself, with ", Option("dev"), " and ", Option("test"))
            raise DataError(cause, *fix, " for the others.")
    return {split: paths[0] for split, paths in found.items()} | given


def _find_splits(folder: Path) -> dict[str, list[Path]]:
    """Every candidate for each split."""
    if is_brat_folder(folder):
        return {}
    found: dict[str, list[Path]] = defaultdict(list)
    for path in (*_data_files(folder), *filter(Path.is_dir, folder_contents(folder))):
        if split := split_named(path.name):
            found[split] += _data_files(path) if path.is_dir() else [path]
    return {split: paths for split, paths in found.items() if paths}


def _data_files(folder: Path) -> list[Path]:
    """Files that are read together count once: by their folder if they are all it holds, else by the texts."""
    if is_brat_folder(folder):
        return [folder]
    groups = aligned_files(folder)
    answers = {path for group in groups for path in (group.labels, group.tags)}
    files = [path for path in folder_contents(folder) if path.is_file() and path not in answers]
    is_whole = len(groups) == 1 and not any(split_named(path.name) for path in files)
    return [folder] if is_whole and (len(files) == 1 or groups[0].is_seq_in) else files
