"""Making changes in the user's own files, so that every other byte stays as it was.

An example is dropped or relabelled at its place in the file. The result counts only if it reads back as exactly the
corrected examples, so a layout that these rules do not fit is refused, and never damaged.
"""

import io
import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, product
from pathlib import Path
from typing import NamedTuple

from ..corpus import Corpus, Example, Origin
from ..errors import DataError
from .assemble import read_corpus
from .files.decoding import decode
from .formats.detect import read_text
from .names import split_named
from .options import ReadOptions
from .tables.cells import cell_list
from .tables.labels import label_key
from .tables.table import Table

WRITABLE = ("csv", "json", "conll", "fasttext", "label-text", "parquet")
_LINE_END = re.compile(r"\r?\r\n|\r|\n")
# CoNLL's lines that belong to a sentence and are no tokens: comments and ranges above it, empty nodes and blanks below.
_ABOVE, _BELOW = re.compile(r"#(?!\s*(newdoc|global))|\d+-\d+\s"), re.compile(r"\d+\.\d+\s|\s*$")
_LIST = re.compile(r'(?:"([^"\\]*)"\s*:\s*)?\[(?=\s*[\[{])')
_GAP = re.compile(r"[\s,]*")


class Cell(NamedTuple):
    column: int
    name: str
    old: str
    new: str


class Relabel(NamedTuple):
    label: str
    cells: Sequence[Cell]


Changes = Mapping[int, Relabel | None]  # by an example's position in its split; None drops it
Edit = tuple[int, int, str]  # what takes the place of a stretch of the text


def rewritten(
    corpus: Corpus, options: ReadOptions, changes: Mapping[str, Changes]
) -> dict[str, tuple[str, bytes]] | None:
    """By split, the name and the new content of each file that `corpus` was read from. None where that fails."""
    origins = corpus.origins
    paths = {split: origin.path for split, origin in origins.items() if origin.path}
    with (
        suppress(DataError, ValueError, LookupError, NotImplementedError),
        tempfile.TemporaryDirectory() as top,
    ):
        copies = {split: Path(top, split, path.name) for split, path in paths.items()}
        for owner, copy in copies.items():
            held = [
                (o, changes[split]) for split, o in origins.items() if owner == (split if o.path else "train")
            ]
            copy.parent.mkdir()
            copy.write_bytes(_changed(paths[owner].read_bytes(), held, options))
        found = read_corpus(corpus.name, copies, options)
        if all(
            [*_essence(getattr(found, split), {})] == [*_essence(getattr(corpus, split), own)]
            for split, own in changes.items()
        ):
            return {split: (copy.name, copy.read_bytes()) for split, copy in copies.items()}
    return None


def _essence(examples: Sequence[Example], changes: Changes) -> Iterator[Example]:
    """With the changes made. Which spelling of a class is the commonest may change, and a sentence's number will."""
    for at, example in enumerate(examples):
        if change := changes.get(at, example):
            yield replace(example, label=label_key(change.label), extra={})


def _changed(data: bytes, splits: Sequence[tuple[Origin, Changes]], options: ReadOptions) -> bytes:
    if splits[0][0].format == "parquet":
        return _changed_parquet(data, *splits[0])
    text = data.decode(encoding := decode(data, options.encoding).encoding)
    edits = {edit for origin, changes in splits for edit in _edits(text, origin, changes, options)}
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]]).encode(encoding)


def _edits(text: str, origin: Origin, changes: Changes, options: ReadOptions) -> Iterator[Edit]:
    spans = _items(text, origin, changes) if origin.unit == "record" else _lines(text, origin, changes)
    alone = ReadOptions(
        format=origin.format, separator=origin.separator, header=False, quoting=options.quoting
    )
    for change, (start, end) in zip(changes.values(), spans, strict=True):
        record = text[start:end] if change else ""
        for cell in change.cells if change else ():
            record = _with_new(cell, record, alone, text.isascii())
        yield start, end, record


def _lines(text: str, origin: Origin, changes: Changes) -> Iterator[tuple[int, int]]:
    starts = [int(text.startswith("\ufeff")), *(each.end() for each in _LINE_END.finditer(text)), len(text)]
    for first, last in map(origin.places.__getitem__, changes):
        if origin.format == "conll":
            while first > 1 and _ABOVE.match(text, starts[first - 2]):
                first -= 1
            while last + 1 < len(starts) and _BELOW.match(text, *starts[last : last + 2]):
                last += 1
        yield starts[first - 1], starts[last]


def _items(text: str, origin: Origin, changes: Changes) -> Iterator[tuple[int, int]]:
    """Of the JSON lists under the split's keys, or else of the first list. A dropped item takes a comma with it."""
    lists, decoder, spans = [*_LIST.finditer(text)], json.JSONDecoder(strict=False), []
    named = sorted(
        (each for each in lists if split_named(each[1] or "") == origin.part), key=lambda m: len(m[1])
    )
    for opening in named or lists[:1]:
        end = opening.end()
        while (gap := _GAP.match(text, end)) and text[gap.end()] != "]":
            end = decoder.raw_decode(text, gap.end())[1]
            spans.append((gap.end(), end))
    numbers = {at: origin.places[at][0] - 1 for at in changes}
    last_kept = max({*range(len(spans))} - {numbers[at] for at in changes if changes[at] is None})
    for at, item in numbers.items():
        if changes[at]:
            yield spans[item]
        elif item < last_kept:
            yield spans[item][0], spans[item + 1][0]
        else:
            yield spans[item - 1][1], spans[item][1]


def _with_new(cell: Cell, record: str, alone: ReadOptions, is_ascii: bool) -> str:
    """The old label may stand in the text too, so each place is tried until the reader sees only that cell change."""

    def read(text: str) -> Table:
        return read_text(f"[{text}]" if alone.format == "json" else text, "", alone)

    def spellings(label: str) -> list[str]:
        if alone.format == "json":
            return [json.dumps(label, ensure_ascii=escaped)[1:-1] for escaped in (is_ascii, not is_ascii)]
        return [label, '"{}"'.format(label.replace('"', '""'))]

    table = read(record)
    before, column = table.rows[0], table.named(cell.name) if table.names else cell.column
    old, new = (str((cell_list(each) or [each])[-1]) for each in (cell.old, cell.new))
    for was, becomes in product(spellings(old), spellings(new)):
        for place in re.finditer(re.escape(was), record):
            tried = record[: place.start()] + becomes + record[place.end() :]
            with suppress(DataError, ValueError):
                pairs = zip(before, read(tried).rows[0], strict=True)
                if [at for at, (one, other) in enumerate(pairs) if one != other] == [column]:
                    return tried
    raise ValueError("the label was not found in its record")


def _changed_parquet(data: bytes, origin: Origin, changes: Changes) -> bytes:
    """Its schema stays, with the names of its classes."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pq.read_table(pa.BufferReader(data))
    rows = {origin.places[at][0] - 1: changes[at] for at in changes}
    cells = [(row, cell) for row, change in rows.items() if change for cell in change.cells]
    for name in {cell.name for _, cell in cells}:
        field, values = table.field(name), table[name].to_pylist()
        for row, cell in (each for each in cells if each[1].name == name):
            values[row] = pa.array([cell.new]).cast(field.type)[0].as_py()
        table = table.set_column(table.schema.get_field_index(name), field, pa.array(values, field.type))
    kept = [rows.get(row, True) is not None for row in range(len(table))]
    pq.write_table(table.filter(kept), out := io.BytesIO())
    return out.getvalue()


def example_positions(corpus: Corpus, split: str) -> Sequence[int]:
    """For each row of the split's file, how many examples stand before it."""
    sheet = corpus.sheets.get(split)
    return [*accumulate(sheet.used, initial=0)] if sheet else range(len(getattr(corpus, split)))
