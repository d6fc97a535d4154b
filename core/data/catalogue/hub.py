"""Datasets on the Hugging Face Hub. Each is saved as Parquet once, then read like any other file."""

import io
import json
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from ...corpus import About, Corpus, digest
from ...downloads import TOO_MANY_REQUESTS, DownloadError, download
from ...errors import DataError, Finding, Option, renaming, use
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
            cause = f"sets {quoted(unknown[0])}, but only train, dev and test can be set."
            raise DataError(cause, what=Option("splits"))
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
            cause = f"{self.name} has no train split, only {listed(self.splits, 12)}."
            raise DataError(cause, use("splits", "train=NAME"), ".")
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
    found = paths.keys() - given.keys() - (hub.splits or {}).keys()
    short = name.partition("/")[2] + ("" if len(copy.configs) < 2 else f"-{copy.config}")
    with renaming(f"{copy.folder}{os.sep}", f"{name}, "):
        corpus = read_corpus(short, {**paths, **given}, options, found=found)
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
    with fetch.saving(name, folder.parent), FileLock(folder.with_suffix(".lock")):
        copy = _saved(name, folder)
        if copy and copy.revision == revision:
            return copy
        return _export(name, config, folder, revision, licence)


def _look_up(name: str) -> tuple[str, str]:
    """The newest revision and its licence."""
    from huggingface_hub import get_token

    headers = {"Authorization": f"Bearer {token}"} if (token := get_token()) else {}
    answer = io.BytesIO()
    download(f"{fetch.hub_host()}/api/datasets/{name}", answer, headers, limits.MAX_FILE_BYTES)
    try:
        about = json.loads(answer.getvalue())
        revision, tags = str(about["sha"]), map(str, about.get("tags") or ())
    except (ValueError, LookupError, TypeError) as error:
        raise DownloadError("did not describe a dataset") from error
    return revision, ", ".join(tag.partition(":")[2] for tag in tags if tag.startswith("license:"))


def _saved(name: str, folder: Path) -> HubCopy | None:
    try:
        copy = HubCopy(name, folder, **json.loads((folder / "index.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return copy if all(fetch.is_parquet(folder / f"{split}.parquet") for split in copy.splits) else None


def _export(name: str, config: str | None, folder: Path, revision: str, licence: str) -> HubCopy:
    with fetch.scratch_beside(folder) as made:
        made.mkdir()
        index = in_fresh_process(
            export, name, revision, config or "", made, len(SPLITS) * limits.MAX_FILE_BYTES
        )
        if "splits" not in index:
            cause = f"{name} has no config {quoted(config)}." if config else f"{name} has several configs."
            configs = tuple(index["configs"])
            raise ConfigError(cause, use("config"), f" with one of: {listed(configs, 20)}.", configs=configs)
        index |= {"revision": revision, "licence": licence}
        (made / "index.json").write_text(json.dumps(index), encoding="utf-8")
        shutil.rmtree(made / "work", ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)
        made.rename(folder)
    return HubCopy(name, folder, **index)
