"""What a user can say about a file when the readers guess wrong."""

from dataclasses import dataclass
from typing import get_args

from ..corpus import Target, TaskName
from ..errors import DataError, Option

FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet", "fasttext", "label-text", "conll", "rasa")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """None means "work it out". A column is a header name or a number counted from 1."""

    task: TaskName | None = None
    target: Target | None = None  # beyond class and number, only to read a file as a study's data was
    text: str | None = None
    text_b: str | None = None
    label: str | None = None
    format: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    quoting: bool | None = None
    sheet: str | None = None
    language: str | None = None

    def __post_init__(self) -> None:
        for name, value, allowed in (
            ("task", self.task, get_args(TaskName)),
            ("target", self.target, get_args(Target) if self.task else ("class", "number")),
            ("format", self.format, FORMATS),
        ):
            if value is not None and value not in allowed:
                raise DataError(
                    "is not known.", f"Use one of: {', '.join(allowed)}.", what=Option(name, repr(value))
                )
        if self.separator is not None and (not self.separator or set(self.separator) & set('"\r\n')):
            raise DataError(
                "cannot separate columns.",
                "Give a character such as ';', or one of: tab, comma, semicolon, pipe, space.",
                what=Option("separator", repr(self.separator)),
            )
        if self.text_b is not None and self.task in ("sentence", "tagging"):
            raise self._against_task(Option("text_b"), "names a second text, but the task has one.")
        if self.target in ("class", "number") and self.task in ("multilabel", "qa"):
            raise self._against_task(Option("target", self.target), "is for one label a row.")
        if self.target == "number" and self.task == "tagging":
            raise self._against_task(Option("target", "number"), "does not fit tags, which are classes.")

    def _against_task(self, option: Option, cause: str) -> DataError:
        return DataError(cause, "Drop it, or ", Option("task", self.task), ".", what=option)

    @property
    def wants_labels(self) -> bool:
        return self.task == "multilabel" or self.target == "labels"

    @property
    def wants_answers(self) -> bool:
        return self.task == "qa" or self.target == "span"

    @property
    def delimiter(self) -> str | None:
        """The separator as it stands in the file."""
        if self.separator is None:
            return "\t" if self.format == "tsv" else None
        return SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
