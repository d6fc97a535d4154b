"""Datasets on the Hugging Face Hub. Each is saved as Parquet once, then read like any other file."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from ...corpus import About, Corpus, digest
from ...downloads import TOO_MANY_REQUESTS, DownloadError
from ...errors import DataError, Finding, Option, use
from ...interpreter import in_fresh_process
from ...paths import cache_dir
from .. import limits
from ..assemble import read_corpus
from ..files.content import clean_stem
from ..names import split_named
from ..options import ReadOptions
from ..wording import listed, quoted
from . import fetch
from .hub_export import export

SPLITS = ("train", "dev", "test")
_PREFIX = r"(?:hf://datasets/|https://huggingface\.co/datasets/)"
_ID = re.compile(rf"({_PREFIX})?(\w[\w.-]{{0,95}})/(\w[\w.-]{{0,95}})(?(1)/?)", re.ASCII)


@dataclass(frozen=True)
class HubOptions:
    """`splits` maps train, dev or test to the Hub's name for it. One left out is guessed; "" is none."""

    config: str | None = None
    splits: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        splits = self.splits or {}
        if unknown := sorted(splits.keys() - {*SPLITS}):
            raise DataError(
                f"sets {quoted(unknown[0])}, but only train, dev and test can be set.", what=Option("splits")
            )
        used = [name for name in splits.values() if name]
        if len(set(used)) < len(used):
            raise DataError(
                "names one split twice.", "Give train, dev and test each its own.", what=Option("splits")
            )


class ConfigError(DataError):
    """A dataset has several configs, and none of them was named."""

    def __init__(self, cause: str | Finding, *fix: str | Option, configs: tuple[str, ...] = ()) -> None:
        super().__init__(cause, *fix)
        self.configs = configs


@dataclass(frozen=True)
class HubCopy:
    """One config of a dataset, as saved on this machine."""

    name: str
    folder: Path
    config: str
    configs: list[str]
    splits: list[str]
    withheld: list[str]  # the splits whose labels are all -1
    revision: str
    licence: str

    def usual_splits(self) -> dict[str, str]:
        """What `load_hub` comes to by itself: without a labelled test split, dev stands in."""
        guess = self._guess_splits({})
        return {**guess, "dev": "", "test": guess["dev"]} if guess["test"] in ("", *self.withheld) else guess

    def _guess_splits(self, wanted: Mapping[str, str]) -> dict[str, str]:
        """The Hub's name for each of train, dev and test, or "" where it has none."""
        chosen = dict(wanted)
        for split, name in chosen.items():
            if name and name not in self.splits:
                raise DataError(
                    f"is wrong: {self.name} has no such split.",
                    f"It has {listed(self.splits, 12)}.",
                    what=Option("splits", f"{split}={name}"),
                )
        for split in SPLITS:
            free = [name for name in self.splits if name not in chosen.values()]
            like = [name for name in free if split_named(name) == split]
            only = free if split == "train" and len(self.splits) == 1 else []
            chosen.setdefault(split, min(like or only, key=len, default=""))
        return chosen

    def paths(self, wanted: Mapping[str, str] | None) -> dict[str, Path]:
        chosen = self._guess_splits(wanted or {})
        if not chosen["train"]:
            raise DataError(
                f"{self.name} has no train split, only {listed(self.splits, 12)}.",
                use("splits", "train=NAME"),
                ".",
            )
        return {split: self.folder / f"{name}.parquet" for split, name in chosen.items() if name}


def hub_id(data: str) -> str | None:
    """`owner/name`, unless it looks more like a mistyped path, which is then sent nowhere."""
    match = _ID.fullmatch(data.strip())
    if not match:
        return None
    prefix, owner, name = match.groups()
    is_path = clean_stem(Path(name)) != name or Path(owner).is_dir()
    return None if is_path and not prefix else f"{owner}/{name}"


def load_hub(name: str, given: Mapping[str, Path], options: ReadOptions, hub: HubOptions) -> Corpus:
    """`given` holds the user's own dev and test files, which replace the Hub's."""
    copy = hub_copy(name, hub.config)
    paths = copy.paths(hub.splits)
    guessed = paths.keys() - given.keys() - (hub.splits or {}).keys()
    short = name.partition("/")[2] + ("" if len(copy.configs) < 2 else f"-{copy.config}")
    try:
        corpus = read_corpus(short, {**paths, **given}, options, found=guessed)
    except DataError as error:
        where = error.finding.where.replace(f"{copy.folder}{os.sep}", f"{name}, ")
        raise type(error)(replace(error.finding, where=where)) from error
    credit = f"Hugging Face dataset {name}, config {copy.config}, revision {copy.revision[:7]}"
    return replace(corpus, about=About(credit=credit, licence=copy.licence))


def hub_copy(name: str, config: str | None) -> HubCopy:
    """Downloads when the Hub has another revision. Without the Hub, the last copy serves."""
    folder = cache_dir() / "datasets" / "hub" / digest([name, config or None])
    try:
        revision, licence = _look_up(name)
    except DownloadError as error:
        if copy := _saved(name, folder):
            return copy
        if error.status == TOO_MANY_REQUESTS:
            raise DataError(f"{name}: The Hub {error}.") from error
        raise DataError(
            f"{name}: No such file, folder or Hub dataset. Check the spelling; a private one needs HF_TOKEN."
            if error.status in (401, 403, 404)
            else f"{name}: No such file or folder, and the Hub {error}. Check the path, or the connection."
        ) from error
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            copy = _saved(name, folder)
            if copy is None or copy.revision != revision:
                _export(name, config, folder, {"revision": revision, "licence": licence})
                copy = _saved(name, folder)
    except OSError as error:
        raise DataError(
            f"{name} cannot be saved in {folder.parent}: {error.strerror}. "
            "Free some space, or set WORTHIT_HOME to a folder you can write to."
        ) from error
    assert copy is not None
    return copy


def _look_up(name: str) -> tuple[str, str]:
    """The newest revision and its licence."""
    from huggingface_hub import get_token

    token = get_token()
    about = fetch.ask_hub(f"api/datasets/{name}", {"Authorization": f"Bearer {token}"} if token else {})
    if not isinstance(about, dict) or not isinstance(about.get("sha"), str):
        raise DownloadError("did not describe a dataset")
    tags = map(str, about.get("tags") or ())
    return about["sha"], ", ".join(tag.partition(":")[2] for tag in tags if tag.startswith("license:"))


def _saved(name: str, folder: Path) -> HubCopy | None:
    try:
        copy = HubCopy(name, folder, **json.loads((folder / "index.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return copy if all(fetch.is_parquet(folder / f"{split}.parquet") for split in copy.splits) else None


def _export(name: str, config: str | None, folder: Path, about: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".download-") as scratch:
        made = Path(scratch) / "made"
        made.mkdir()
        most_bytes = len(SPLITS) * limits.MAX_FILE_BYTES
        index = in_fresh_process(export, name, about["revision"], config or "", made, most_bytes)
        _refuse_failure(name, config, index)
        (made / "index.json").write_text(json.dumps(index | about), encoding="utf-8")
        shutil.rmtree(made / "work", ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)
        made.rename(folder)


def _refuse_failure(name: str, config: str | None, index: dict[str, object]) -> None:
    if "problem" in index:
        raise DataError(f"{name}: {index['problem']}. Save the rows you need as a file, and give its path.")
    if "splits" not in index and isinstance(configs := index["configs"], list):
        cause = f"has no config {quoted(config)}" if config else "has several configs"
        raise ConfigError(
            f"{name} {cause}.", use("config"), f" with one of: {listed(configs, 20)}.", configs=(*configs,)
        )
