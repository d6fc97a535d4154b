"""Finds the train, dev and test files in a folder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..corpus import Example
from ..errors import DataError, Option
from .files.content import folder_contents, plain_or_packed, read_bytes
from .files.decoding import decode
from .formats.aligned import aligned_files
from .formats.brat import is_brat_folder
from .names import split_named
from .wording import listed


def folder_splits(folder: Path, given: dict[str, Path]) -> dict[str, Path]:
    found, files = find_splits(folder), _data_files(folder)
    if "train" not in found and len(files) == 1:
        return {"train": files[0], **given}
    if "train" not in found:
        holds = f" It holds {listed(file.name for file in files)}." if files else ""
        cause = f"No file or sub-folder has 'train' in its name.{holds}"
        raise DataError(cause, "Give one file, or name the splits train, dev and test.").within(folder)
    for split, paths in found.items():
        if len(paths) > 1 and split not in given:
            raise DataError(
                f"{folder} has several {split} files: {listed(str(p.relative_to(folder)) for p in paths)}.",
                *("Give the training file itself, with ", Option("dev"), " and ", Option("test")),
                " for the others.",
            )
    return {split: paths[0] for split, paths in found.items()} | given


def names_of_numbers(train: Path, examples: Sequence[Example]) -> dict[str, str]:
    """From a labels.txt beside the file, with a line for each of the labels 0, 1, 2 and so on."""
    if (file := plain_or_packed(train.absolute().with_name("labels.txt"))) is None:
        return {}
    lines = filter(None, map(str.strip, decode(read_bytes(file), None).text.split("\n")))
    names = {str(number): name for number, name in enumerate(lines)}
    used = {label for example in examples for label in example.tags}
    return names if used <= names.keys() and len(set(names.values())) == len(names) <= 2 * len(used) else {}


def find_splits(folder: Path) -> dict[str, list[Path]]:
    """Every candidate for each split."""
    found: dict[str, list[Path]] = defaultdict(list)
    if is_brat_folder(folder):
        return {}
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
