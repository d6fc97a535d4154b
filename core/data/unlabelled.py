"""New texts for a trained model: typed, or from a file that needs no labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..corpus import Example, Kind
from ..errors import DataError, Option, use
from . import limits, names
from .files.content import extension, read_bytes
from .files.decoding import decode
from .formats.detect import read_table
from .options import ReadOptions
from .split_file import blaming
from .tables.table import Table, UnlabelledError
from .wording import counted, places

Input = str | Sequence[str]  # a text, or the two of a pair


def as_example(given: Input, kind: Kind, place: str) -> Example:
    texts, wanted = [given] if isinstance(given, str) else list(given), 1 + (kind == "pair")
    if len(texts) != wanted:
        raise DataError(
            f"{place} has {counted(len(texts), 'text')}, and the study's models read {wanted} at a time."
        )
    for text in texts:
        limits.refuse_long_text(text, place.lower())
        if not text.strip():
            raise DataError(f"{place} has an empty text.", "Give at least one word.")
    return Example(texts[0], text_b=texts[1] if kind == "pair" else None)


def read_inputs(path: Path, kind: Kind, options: ReadOptions) -> list[Input]:
    """A .txt file has a text on each line. Any other is a table, whose text columns are named or given."""
    with blaming(path):
        if kind != "pair" and extension(path) in (".txt", "") and not (options.text or options.format):
            text = decode(read_bytes(path), options.encoding)[0]
            return [line for line in text.split("\n") if line.strip()]
        try:
            table = read_table(path, options, {})
        except UnlabelledError:  # a single column shows no separator
            table = read_table(path, replace(options, separator=","), {})
        columns = _text_columns(table, kind, options)
        rows = [[",".join(row)] if table.width == 1 else [row[at] for at in columns] for row in table.rows]
        if empty := [
            number for number, row in zip(table.numbers, rows, strict=True) if not all(map(str.strip, row))
        ]:
            raise DataError(
                f"A text is empty ({places(table.unit, empty)}).", "Fill it in, or remove the row."
            )
        return [*rows]


def _text_columns(table: Table, kind: Kind, options: ReadOptions) -> list[int]:
    chosen = [table.chosen(options.text, "text"), table.chosen(options.text_b, "text_b")]
    guesses = [[table.named(name) for name in pair] for pair in names.PAIRS]
    guesses.append([table.named(*names.QUESTION), table.named(*names.PASSAGE)])
    if kind != "pair":
        chosen, guesses = chosen[:1], [[table.named(*names.TEXT)]]
    for guess in (chosen, *guesses):
        columns = [guessed if own is None else own for own, guessed in zip(chosen, guess, strict=True)]
        if None not in columns:
            return [column for column in columns if column is not None]
    second = (" and ", Option("text_b")) if kind == "pair" else ()
    raise DataError(f"It is not clear which of {table.shown_all()} to read.", use("text"), *second, ".")
