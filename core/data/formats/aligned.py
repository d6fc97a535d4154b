"""Texts in one file and their labels in another, line by line: seq.in with label, or x_train with y_train."""

import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ...errors import DataError, use
from ..files.content import extension, folder_contents, read_bytes, unpacked_name
from ..files.decoding import decode
from ..names import name_words, split_named
from ..options import ReadOptions
from ..tables.table import Table, UnlabelledError
from .records import cell_text

_ROLES = {
    **dict.fromkeys(("text", "texts", "sentence", "sentences", "sent", "sents", "words", "tokens"), "texts"),
    **dict.fromkeys(("in", "input", "inputs", "x", "src", "source", "data", "reviews", "tweets"), "texts"),
    **dict.fromkeys(("label", "labels", "y", "target", "targets", "tgt", "classes", "intents"), "labels"),
    **dict.fromkeys(("out", "tags", "slots"), "tags"),
}
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".xls", ".ods", ".zip", ".conll", ".npy")


class Aligned(NamedTuple):
    texts: Path
    labels: Path | None = None
    tags: Path | None = None

    @property
    def is_seq_in(self) -> bool:
        """As SNIPS and ATIS come, tokenised and with stray spaces."""
        return self.texts.name.startswith("seq.in")


def aligned_files(folder: Path) -> list[Aligned]:
    """The files whose names differ only in a word such as text or labels."""
    groups: dict[tuple[str, ...], dict[str, Path]] = defaultdict(dict)
    for path in folder_contents(folder):
        if extension(path) not in _TABLES and path.is_file():
            role, rest = _role(path)
            groups[rest][role] = path
    for group in groups.values():
        if (plain := group.pop("", None)) and "labels" in group:  # train.txt beside train.labels
            group.setdefault("texts", plain)
    return [Aligned(**group) for group in groups.values() if "texts" in group and len(group) > 1]


def _role(path: Path) -> tuple[str, tuple[str, ...]]:
    """With the rest of its name."""
    words = [word for word in name_words(unpacked_name(path)) if word not in ("seq", "txt")]
    places = [at for at, word in enumerate(words) if word in _ROLES]
    return _ROLES[words.pop(places[-1])] if places else "", tuple(words)


def _files_of(path: Path) -> Aligned | None:
    if path.is_dir():
        return next(iter(aligned_files(path)), None)
    if extension(path) in _TABLES or not os.access(path.parent, os.R_OK):
        return None
    beside = aligned_files(path.parent)
    files = next((group for group in beside if path in group), None)
    if beside and files is None and _role(path)[0] == "texts" and split_named(path.name) == "test":
        raise UnlabelledError("It has no file of labels beside it, as the other splits do.", "Add one.")
    return files


def _has_own_labels(texts: list[str], answers: list[str]) -> bool:
    """Then the other file only lists the classes' names, or repeats a column."""
    if len(texts) != len(answers):
        return len(set(answers)) == len(answers)
    pairs = zip(texts, answers, strict=True)
    return all(text.startswith(answer) or text.endswith(answer) for text, answer in pairs)


def _has_a_token_a_line(texts: list[str], answers: list[str]) -> bool:
    """Single words, with a blank line in both files after each sentence."""
    ends = [not text.strip() for text in texts]
    are_words = all(len(text.split()) < 2 for text in texts)
    return are_words and sum(ends) > 1 and ends == [not answer.strip() for answer in answers]


def read_aligned(path: Path, options: ReadOptions) -> Table | None:
    """`path` is one of the files, or their folder. None where it belongs to no such files."""
    if (files := _files_of(path)) is None:
        return None
    wants_tags = options.task == "tagging" or (path == files.tags and options.task is None)
    target = (files.tags or files.labels) if wants_tags else (files.labels or files.tags)
    assert target is not None
    decoded = [decode(read_bytes(file), options.encoding) for file in (files.texts, target)]
    texts, answers = (each.text.rstrip("\n").split("\n") for each in decoded)
    if decoded[1].text.count("\n") == len(texts):  # the last rows may have no label
        answers += [""] * (len(texts) - len(answers))
    if path == files.texts and not files.is_seq_in and _has_own_labels(texts, answers):
        return None
    if len(texts) != len(answers):
        raise DataError(
            f"{files.texts.name} has {len(texts):,} lines and {target.name} has {len(answers):,}.",
            "Give each one line per example.",
        )
    table = Table(2, ["text", "label"], "aligned", numbers=[*range(1, len(texts) + 1)])
    table.notes.append(" with ".join(map(unpacked_name, (files.texts, target))))
    table.remarks = {warning: [] for each in decoded for warning in each.warnings}
    pairs = zip(texts, answers, strict=True)
    if _has_a_token_a_line(texts, answers):
        table.names, table.format = ["token", "tag"], "conll"
        table.numbers = [number for number, text in enumerate(texts, 1) if text.strip()]
        table.rows = [[token, tag] for token, tag in pairs if token.strip()]
    elif target == files.tags:
        table.names = ["tokens", "tags"]
        table.rows = [[cell_text(text.split()), cell_text(tags.split())] for text, tags in pairs]
    else:
        table.rows = [[" ".join(text.split()) if files.is_seq_in else text, label] for text, label in pairs]
        if files.tags and options.task is None:
            cause = f"The tags in {files.tags.name} are not used."
            table.warn(cause, "To read them instead, ", use("task", "tagging"), ".")
    return table
