"""A study's stored commands: writing them, and reading back what they asked for."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from ..data.options import ReadOptions
from ..study import Manifest

_SWITCHES = ("header", "quoting", "auto_split", "allow_missing")
_NOT_STORED = ("device", "minutes", "follows")  # as they change no result
_LIFTS = {"max_ms": "inf", "max_mb": "inf", "positive": "", "min_precision": 0, "min_recall": 0}


def command_line(verb: str, subjects: Sequence[str], flags: Mapping[str, object]) -> str:
    words = ["worthit", verb, *subjects]
    for name, value in flags.items():
        flag = name.replace("_", "-")
        if isinstance(value, list | tuple):
            value = ",".join(value) or None
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None and name not in _NOT_STORED:
            words += [f"--{flag}", str(value)]
    return shlex.join(words)


def flags_in(command: str) -> dict[str, Any]:
    """By keyword. Each value is a string, or a switch's bool."""
    words, flags = iter(shlex.split(command)[3:]), dict[str, Any]()
    for word in words:
        if word.startswith("--"):
            name = word[2:].removeprefix("no-").replace("-", "_")
            flags[name] = not word.startswith("--no-") if name in _SWITCHES else next(words, None)
    return flags


def read_options(manifest: Manifest) -> ReadOptions:
    """The user's corrections to the reading, as the study was made with them."""
    flags = flags_in(manifest.commands[0])
    return ReadOptions(**{each.name: flags.get(each.name) for each in fields(ReadOptions)})


def split_options(manifest: Manifest) -> dict[str, str | bool]:
    """The arguments that hold rows out as this study does, whether its column was named or found."""
    if related := manifest.dataset.related:
        return {"time_by" if related.drifts else "group_by": related.column}
    flags = flags_in(manifest.commands[0])
    return next(({name: flags[name]} for name in ("group_by", "time_by", "auto_split") if name in flags), {})


def naming(commands: Sequence[str], name: str) -> tuple[str, ...]:
    """The first command names the data, and each later one the study."""
    later = map(shlex.split, commands[1:])
    return (commands[0], *(shlex.join([*words[:2], name, *words[3:]]) for words in later))


def reproducing(manifest: Manifest, name: str, **terms: object) -> str:
    """A script that makes the study again, in a folder of this name, and reports on these `terms`."""
    first, *later = naming(manifest.commands, name)
    lifted = {flag: _LIFTS[flag] for flag in flags_in(first) if flag in terms.keys() & _LIFTS}
    if flags := lifted | {flag: value for flag, value in terms.items() if value is not None}:
        later.append(command_line("report", [name], flags))
    return "\n".join([f"{first} --out {shlex.quote(name)}", *later])
