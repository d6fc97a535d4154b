"""Which format a file is in. Content decides, because extensions lie: a .csv may hold tabs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import DataError
from ..files.content import extension, read_bytes
from ..files.decoding import decode
from ..options import ReadOptions
from ..tables.header import names_both_sides
from ..tables.table import Table, UnlabelledError, opening_lines
from ..wording import quoted
from . import labelled_lines
from .aligned import is_aligned_file, is_aligned_folder, read_aligned
from .conll import looks_like_conll, read_conll
from .delimited import read_delimited, sniff_separator, unwrapped_rows
from .json_file import looks_like_json, read_json
from .parquet import PARQUET_MAGIC, read_parquet
from .workbook import ZIP_MAGIC, read_workbook

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain xlsx or CSV",
    b"%PDF-": "a PDF. Export the table as CSV or xlsx",
    b"BZh91AY": "packed with bzip2. Unpack it, or pack it with gzip",
    b"\xfd7zXZ": "packed with xz. Unpack it, or pack it with gzip",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it, or pack it with gzip",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    b"<!DOCTYPE html": "a web page, not the data. Download the raw file",
}
_CONLL_EXTENSIONS = (".conll", ".bio", ".iob", ".iob2")


def read_table(path: Path, options: ReadOptions, list_names: Mapping[str, Sequence[str]]) -> Table:
    if path.is_dir():
        if not is_aligned_folder(path):
            raise DataError("It is a folder without seq.in. Give a file.")
        return read_aligned(path, options)
    if is_aligned_file(path):  # it means nothing without its neighbours
        wants_slots = path.name.startswith("seq.out") and options.task is None
        return read_aligned(path.parent, replace(options, task="tagging") if wants_slots else options)
    data = read_bytes(path)
    for magic, what in _UNREADABLE.items():
        if data.startswith(magic):
            raise DataError(f"It is {what}.")
    if options.format == "xlsx" or (not options.format and data.startswith(ZIP_MAGIC)):
        return read_workbook(data, options)
    if options.format == "parquet" or (not options.format and data.startswith(PARQUET_MAGIC)):
        return read_parquet(data, list_names)
    text, encoding, warnings = decode(data, options.encoding)
    del data
    if not text or text.isspace():
        raise DataError("It is empty. Give a file with a text and a label on each row.")
    table = _read_text(text, extension(path), options)
    table.notes.insert(1, encoding)
    table.warnings[:0] = warnings
    return table


def _read_text(text: str, suffix: str, options: ReadOptions) -> Table:
    stated = options.format or ("csv" if options.separator else None)
    is_json = looks_like_json(text) or (suffix in (".json", ".jsonl") and text.lstrip()[0] in "[{")
    if stated in ("json", "jsonl") or (not stated and is_json):
        return read_json(text, options)
    lines = text.split("\n")
    sample = opening_lines(lines)
    if stated == "fasttext" or (not stated and labelled_lines.looks_like_fasttext(sample)):
        return labelled_lines.read_fasttext(lines)
    if stated == "label-text":
        return labelled_lines.read_label_text(lines, options.header)
    may_be_conll = not stated and options.task in (None, "tagging") and not _is_token_table(sample)
    if stated == "conll" or (may_be_conll and looks_like_conll(sample)):
        return read_conll(lines, options)
    separator, is_sure = (options.delimiter, True) if options.delimiter else sniff_separator(lines)
    if not is_sure and (unwrapped := unwrapped_rows(lines)):
        lines = unwrapped
        separator, is_sure = sniff_separator(lines)
    is_said_to_be_tagged = suffix in _CONLL_EXTENSIONS or options.task == "tagging"
    if may_be_conll and is_said_to_be_tagged and separator in (None, "\t"):
        return read_conll(lines, options)
    if not stated and separator and labelled_lines.separator_is_punctuation(sample, separator):
        is_sure = False
    if not stated and not is_sure:
        if labelled_lines.starts_with_numbers(sample[1:] or sample):
            return labelled_lines.read_label_text(lines, options.header)
        if not separator and labelled_lines.ends_with_few_numbers(sample):
            return labelled_lines.read_text_label(lines)
        if not separator and labelled_lines.starts_with_few_words(lines):
            table = labelled_lines.read_label_text(lines, options.header)
            table.warnings.append(
                "Took the first word of each line as its label. Pass --format label-text to confirm that."
            )
            return table
    if separator is None:
        raise UnlabelledError(
            f"No label column was found: lines such as {quoted(sample[0])} share no separator. "
            "Add labels, or pass --separator, or --format label-text if each line starts with its label."
        )
    return read_delimited(lines, separator, options)


def _is_token_table(sample: list[str]) -> bool:
    """A spreadsheet's export has a header, and unlike CoNLL may quote cells or leave them empty."""
    return any(names_both_sides(line.split(sign)) for line in sample[:30] for sign in "\t,;")
