"""What a user can say about a file when the readers guess wrong."""

from dataclasses import dataclass
from typing import Literal

from ..errors import DataError

FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet", "fasttext", "label-text", "conll")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """None means "work it out". A column is a header name or a number counted from 1."""

    task: Literal["sentence", "pair", "tagging"] | None = None
    target: Literal["class", "number"] | None = None
    text: str | None = None
    text_b: str | None = None
    label: str | None = None
    format: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    quoting: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for flag, value, allowed in (
            ("--task", self.task, ("sentence", "pair", "tagging")),
            ("--target", self.target, ("class", "number")),
            ("--format", self.format, FORMATS),
        ):
            if value is not None and value not in allowed:
                raise DataError(f"{flag} {value!r} is not known. Use one of: {', '.join(allowed)}.")
        if self.separator is not None and (not self.separator or set(self.separator) & set('"\r\n')):
            raise DataError(
                f"--separator {self.separator!r} cannot separate columns. Give a character such as ';', "
                "or one of: tab, comma, semicolon, pipe, space."
            )
        if self.text_b is not None and self.task in ("sentence", "tagging"):
            raise DataError(f"--text-b names a second text, but --task {self.task} has one. Drop either.")
        if self.target == "number" and self.task == "tagging":
            raise DataError(
                "--target number does not fit --task tagging, whose tags are classes. Drop either."
            )

    @property
    def delimiter(self) -> str | None:
        """The separator as it stands in the file."""
        if self.separator is None:
            return "\t" if self.format == "tsv" else None
        return SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
