"""Errors and findings as records: what is wrong, the cause, and the option that fixes it.

    raise DataError("It has one column.", "Add labels, or ", use("separator"), ".")
    raise DataError("is out of range.", "Give a whole number.", what=Option("seed", "-1"))
    Finding.of("Took the numbers as classes.", "If they are quantities, ", use("target", "number"), ".")

`str()` names each option as a flag: "Add labels, or pass --separator." A page gives `worded` a function
that names its control instead: "Add labels, or set “Separator”." So prose never spells a flag, and is
never parsed. An error that no option fixes is just `WorthitError("A plain message.")`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Option:
    """A flag of the commands and a control of the pages, by the name of its keyword argument."""

    name: str
    value: str | bool | None = None
    with_verb: bool = False  # "pass --label" in a terminal, "set “Label”" on a page


def use(name: str, value: str | bool | None = None) -> Option:
    """The advice to give an option, verb included."""
    return Option(name, value, with_verb=True)


def as_flag(option: Option) -> str:
    flag = ("--no-" if option.value is False else "--") + option.name.replace("_", "-")
    if isinstance(option.value, str):
        flag += f" {option.value}"
    return f"pass {flag}" if option.with_verb else flag


@dataclass(frozen=True)
class Finding:
    """Something a user should know. Pydantic can carry it as JSON."""

    cause: str
    fix: tuple[str | Option, ...] = ()  # joined without spaces
    what: Option | None = None  # the option at fault, which opens the sentence that `cause` ends
    where: str = ""  # the file, dataset or run

    @classmethod
    def of(cls, cause: str, *fix: str | Option, what: Option | None = None) -> Self:
        return cls(cause, fix, what)

    def within(self, where: object) -> Self:
        return replace(self, where=f"{where}: {self.where}" if self.where else str(where))

    def worded(self, name: Callable[[Option], str]) -> str:
        fix = "".join(part if isinstance(part, str) else name(part) for part in self.fix)
        if self.fix and isinstance(self.fix[0], Option):
            fix = fix[0].upper() + fix[1:]
        parts = (self.where and f"{self.where}:", name(self.what) if self.what else "", self.cause, fix)
        return " ".join(filter(None, parts))

    def __str__(self) -> str:
        return self.worded(as_flag)


class WorthitError(Exception):
    """Bad input or a missing resource. The CLI prints the message and exits 2."""

    def __init__(self, cause: str | Finding = "", *fix: str | Option, what: Option | None = None) -> None:
        self.finding = cause if isinstance(cause, Finding) else Finding(cause, fix, what)
        super().__init__(str(self.finding))

    def within(self, where: object) -> Self:
        """The same error, said of a file or a run: `raise error.within(path) from error`."""
        return type(self)(self.finding.within(where))


class DataError(WorthitError):
    """A dataset cannot be found, read or trained on."""


class ModelError(WorthitError):
    """An encoder, a vector table or the parser cannot be fetched or loaded."""


class StudyError(WorthitError):
    """A stored study is missing, damaged, busy, or does not fit the request."""


@contextmanager
def renaming(copy: object, name: str) -> Iterator[None]:
    """Errors inside speak of a file by the name that the user knows, and not by the path of our copy."""
    try:
        yield
    except WorthitError as error:
        where, cause = (each.replace(str(copy), name) for each in (error.finding.where, error.finding.cause))
        raise type(error)(replace(error.finding, where=where, cause=cause)) from error
