"""Which format a file is in. Content decides, because extensions lie: a .csv may hold tabs."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath

from ...errors import DataError, Option, use
from ..files.content import ZIP_MAGIC, extension, read_bytes, zip_members
from ..files.decoding import decode
from ..options import ReadOptions
from ..tables.header import names_both_sides
from ..tables.table import EMPTY, Table, UnlabelledError, opening_lines, read_split_parts
from ..wording import listed, quoted
from . import labelled_lines
from .aligned import read_aligned
from .brat import read_brat
from .conll import looks_like_conll, looks_like_tagged_words, read_conll
from .conllu import looks_like_conllu, read_conllu
from .delimited import read_delimited, sniff_separator, unwrapped_rows
from .json_file import looks_like_json, read_json
from .parquet import PARQUET_MAGIC, read_parquet
from .rasa import looks_like_rasa, read_rasa
from .workbook import XLS_MAGIC, read_workbook

_UNPACK = "Unpack it, or pack it with gzip or zip."
_UNREADABLE = {  # by a pattern of their first bytes
    b"%PDF-": ("a PDF", "Export the table as CSV or xlsx."),
    rb"\(\xb5\x2f\xfd": ("packed with zstd", _UNPACK),
    b"7z\xbc\xaf": ("packed with 7-Zip", _UNPACK),
    b"\x89PNG": ("an image", "Give a table of texts and labels."),
    b"\xff\xd8\xff": ("an image", "Give a table of texts and labels."),
    b"Rar!\x1a": ("packed with RAR", _UNPACK),
    b"version https://git-lfs": ("a Git LFS pointer, not the data", "Run `git lfs pull`."),
    b"<!DOCTYPE html": ("a web page, not the data", "Download the raw file."),
    rb"<\?xml": ("XML, which is not read", "Export the table as CSV, JSON or xlsx."),
    rb"(?s).{257}ustar[\0 ]": ("a tar archive", "Unpack it, and give the file or the folder."),
}
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}
_CONLL_EXTENSIONS = (".conll", ".bio", ".iob", ".iob2")


def read_table(path: Path, options: ReadOptions) -> Table:
    is_one_file = path.is_file() and (options.format or options.separator) and "seq." not in path.name
    if not is_one_file and (table := read_brat(path, options) or read_aligned(path, options)):
        return table
    if path.is_dir():
        raise DataError("It is a folder with neither line-aligned files nor brat's.", "Give a file.")
    return _read_content(partial(read_bytes, path), path, options)


def _read_content(
    read: Callable[[], bytes], name: PurePath, options: ReadOptions, in_zip: bool = False
) -> Table:
    data = read()
    for magic, (what, fix) in _UNREADABLE.items():
        if re.match(magic, data):
            raise DataError(f"It is {what}.", fix)
    if extension(name) in (".xls", ".html", ".htm") and data.lstrip().startswith(b"<"):
        raise DataError("It is a web page.", "Open it in a spreadsheet, and save it as xlsx or CSV.")
    is_zip = data.startswith(ZIP_MAGIC)
    if is_zip and not (members := zip_members(data)).keys() & _WORKBOOK_MEMBERS:
        if in_zip:
            raise DataError("It is a zip archive inside another.", "Unpack the outer one.")
        return _read_archive(members, options)
    if options.format == "xlsx" or is_zip or data.startswith(XLS_MAGIC):
        return read_workbook(data, options)
    if options.format == "parquet" or (not options.format and data.startswith(PARQUET_MAGIC)):
        return read_parquet(data)
    text, encoding, warnings = decode(data, options.encoding)
    del data
    if not text or text.isspace():
        raise DataError(EMPTY)
    table = read_text(text, extension(name), options)
    table.notes.insert(1, encoding)
    table.remarks = {warning: [] for warning in warnings} | table.remarks
    return table


def _read_archive(members: dict[str, Callable[[], bytes]], options: ReadOptions) -> Table:
    parts = {
        name: partial(_read_content, read, PurePath(name), in_zip=True) for name, read in members.items()
    }
    table = next(iter(parts.values()))(options) if len(parts) == 1 else read_split_parts(parts, options)
    if table is None:
        holds = f"several files: {listed(map(quoted, parts))}" if parts else "no table"
        raise DataError(f"It is a zip archive with {holds}.", "Unpack it, and give the file or the folder.")
    table.notes.append("from a zip archive")
    return table


def read_text(text: str, suffix: str, options: ReadOptions) -> Table:
    stated = options.format or ("csv" if options.separator else None)
    is_json = looks_like_json(text) or (suffix in (".json", ".jsonl") and text.lstrip()[0] in "[{")
    if stated in ("json", "jsonl") or (not stated and is_json):
        return read_json(text, options)
    lines = text.split("\n")
    sample = opening_lines(lines)
    if stated == "rasa" or (not stated and (suffix in (".yml", ".yaml") or looks_like_rasa(sample))):
        return read_rasa(text)
    if stated == "fasttext" or (not stated and labelled_lines.looks_like_fasttext(sample)):
        return labelled_lines.read_fasttext(lines)
    if stated == "label-text":
        return labelled_lines.read_label_text(lines, options.header)
    if stated in (None, "conll") and looks_like_conllu(sample):
        return read_conllu(lines)
    # A spreadsheet's export has a header, and unlike CoNLL may quote cells or leave them empty.
    has_header = any(names_both_sides(line.split(sign)) for line in sample[:30] for sign in "\t,;")
    may_be_conll = not stated and options.task in (None, "tagging") and not has_header
    if stated == "conll" or (may_be_conll and (looks_like_conll(sample) or looks_like_tagged_words(lines))):
        return read_conll(lines, options)
    separator, is_sure = (options.delimiter, True) if options.delimiter else sniff_separator(lines)
    if not is_sure and (unwrapped := unwrapped_rows(lines)):
        lines = unwrapped
        separator, is_sure = sniff_separator(lines)
    is_said_to_be_tagged = suffix in _CONLL_EXTENSIONS or options.task == "tagging"
    if may_be_conll and is_said_to_be_tagged and separator in (None, "\t"):
        return read_conll(lines, options)
    if not stated and (
        table := labelled_lines.read_if_unseparated(lines, separator, is_sure, options.header)
    ):
        return table
    if separator is None:
        raise UnlabelledError(
            f"No label column was found: lines such as {quoted(sample[0])} share no separator.",
            *("Add labels, or ", use("separator"), ", or ", Option("format", "label-text")),
            " if each line starts with its label.",
        )
    return read_delimited(lines, separator, options)
