"""What a study's stored commands say: how its file was read, and what it was called."""

import shlex
from collections.abc import Sequence
from dataclasses import fields
from itertools import pairwise
from typing import Any

from ..data.options import ReadOptions
from ..study import Manifest


def read_options(manifest: Manifest) -> ReadOptions:
    """The user's corrections to the reading, as the study was made with them."""
    words = shlex.split(manifest.commands[0])
    values, given = dict(pairwise(words)), dict[str, Any]()
    for field in fields(ReadOptions):
        flag = field.name.replace("_", "-")
        if field.name not in ("header", "quoting"):
            given[field.name] = values.get(f"--{flag}")
        elif f"--{flag}" in words or f"--no-{flag}" in words:
            given[field.name] = f"--{flag}" in words
    return ReadOptions(**given)


def split_options(manifest: Manifest) -> dict[str, str | bool]:
    """The arguments that hold rows out as this study does, whether its column was named or found."""
    words = shlex.split(manifest.commands[0])
    if related := manifest.dataset.related:
        return {"time_by" if related.drifts else "group_by": related.column}
    for flag, value in pairwise(words):
        if flag in ("--group-by", "--time-by"):
            return {flag[2:].replace("-", "_"): value}
    return {"auto_split": False} if "--no-auto-split" in words else {}


def naming(commands: Sequence[str], name: str) -> tuple[str, ...]:
    """The first command names the data, and each later one the study."""
    later = map(shlex.split, commands[1:])
    return (commands[0], *(shlex.join([*words[:2], name, *words[3:]]) for words in later))


def reproducing(manifest: Manifest, name: str) -> str:
    """A script that makes the study again, in a folder of this name."""
    first, *later = naming(manifest.commands, name)
    return "\n".join([f"{first} --out {shlex.quote(name)}", *later])
