"""GloVe, word2vec and fastText files, text or binary, gzipped or not.

They run to many gigabytes and a study needs a few thousand rows, so they are streamed and never held whole.
"""

import codecs
import gzip
import struct
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from io import BufferedIOBase
from itertools import chain, islice, takewhile
from pathlib import Path
from statistics import mode

import numpy as np

from ...errors import ModelError
from ...scoring import Array

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_MAX_WORD_BYTES = 10_000
_MAX_LINE_BYTES = 1_000_000
_MAX_DIMENSION = 100_000
_OPENING_ROWS = 8


class _EveryWord(set[bytes]):
    def __contains__(self, word: object) -> bool:
        return isinstance(word, bytes) and word.decode(errors="ignore").encode() == word


def read_vectors(path: Path, words: Collection[str] | None) -> dict[str, Array]:
    """The vectors of those `words` that the file has, or with None of all. Of a repeated word, the first counts."""
    wanted = _EveryWord() if words is None else {word.encode() for word in words}
    found: dict[str, Array] = {}
    try:
        with path.open("rb") as raw:
            magic = raw.read(4)
        if magic == b"PK\x03\x04":
            raise ValueError("it is a zip archive, which has to be unpacked first")
        with gzip.open(path) if magic[:2] == b"\x1f\x8b" else path.open("rb") as stream:
            for word, vector in _entries(stream, wanted):
                found.setdefault(word.decode(), vector)
    except (OSError, EOFError, ValueError, struct.error, zlib.error) as error:
        raise ModelError(
            f"Cannot read word vectors from {path}: {error}. Give a whole GloVe, word2vec or fastText file."
        ) from error
    return found


def _entries(stream: BufferedIOBase, wanted: set[bytes]) -> Iterator[tuple[bytes, Array]]:
    if stream.read(4) == _FASTTEXT_MAGIC:
        return _fasttext_binary(stream, wanted)
    stream.seek(0)
    first = stream.readline(_MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
    fields = first.split()
    if len(fields) != 2 or not all(field.isdigit() for field in fields):
        opening = [first, *islice(stream, _OPENING_ROWS)]
        if len(fields) < 2 or not _are_numbers(fields[-2:]) or (dimension := _usual_dimension(opening)) < 2:
            raise ValueError(
                "its first line is neither a word with its numbers nor a 'rows dimension' header"
            )
        return _text(enumerate(chain(opening, stream), 1), 0, dimension, wanted)
    rows, dimension = map(int, fields)
    if not 0 < dimension <= _MAX_DIMENSION:
        raise ValueError(f"its header gives {dimension} dimensions")
    body = stream.tell()
    # Only the end of the row, so that a word with spaces or a wrong header does not pass for binary.
    ending = stream.readline(_MAX_LINE_BYTES).split()[1:][-min(dimension, 2) :]
    stream.seek(body)
    if len(ending) == min(dimension, 2) and _are_numbers(ending):
        return _text(enumerate(stream, 2), rows, dimension, wanted)
    return _word2vec_binary(stream, rows, dimension, wanted)


def _usual_dimension(lines: Sequence[bytes]) -> int:
    """Of several rows, because a word may hold spaces, and even end in a number."""
    rows = (reversed(line.split()[1:]) for line in lines if line.strip())
    return mode(len([*takewhile(lambda field: _are_numbers([field]), row)]) for row in rows)


def _are_numbers(fields: Sequence[bytes]) -> bool:
    try:
        np.array(fields, np.float64)
    except ValueError:
        return False
    return True


def _text(
    lines: Iterable[tuple[int, bytes]], promised_rows: int, dimension: int, wanted: set[bytes]
) -> Iterator[tuple[bytes, Array]]:
    """Only the rows that may be wanted are parsed, and the last, which shows a download cut short."""
    openings = {part for word in wanted for part in word.split()[:1]} or wanted
    rows, last = 0, None
    for number, line in lines:
        rows += not line.isspace()
        if line[:1].isspace():  # a blank line, or the row of a white space token
            continue
        last = number, line
        if line.split(None, 1)[0] in openings:
            word, values = _split_row(number, line, dimension)
            if word in wanted:
                yield word, np.array(values, np.float32)
    if rows < promised_rows:
        raise ValueError(f"it ends after {rows:,} of its {promised_rows:,} rows, going by its first line")
    if last is not None:
        _split_row(*last, dimension)


def _split_row(number: int, line: bytes, dimension: int) -> tuple[bytes, list[bytes]]:
    # From the right, because some words of GloVe 840B hold spaces.
    word, *values = line.rsplit(None, dimension)
    if len(values) != dimension:
        raise ValueError(f"line {number} has {len(values)} numbers where {dimension} are expected")
    return word, values


def _word2vec_binary(
    stream: BufferedIOBase, rows: int, dimension: int, wanted: set[bytes]
) -> Iterator[tuple[bytes, Array]]:
    for _ in range(rows):
        word = _read_until(stream, b" ").lstrip(b"\n")
        vector = _read_vector(stream, dimension)
        if word in wanted:
            yield word, vector


def _fasttext_binary(stream: BufferedIOBase, wanted: set[bytes]) -> Iterator[tuple[bytes, Array]]:
    """A word's vector is the mean of its own row and its character n-grams' rows, as in the .vec file."""
    _, dimension, *_, buckets, shortest, longest, _, _ = struct.unpack("<13id", stream.read(60))
    entries, words, _, _, pruned = struct.unpack("<3i2q", stream.read(28))
    rows_of: dict[bytes, list[int]] = {}
    for row in range(entries):
        word = _read_until(stream, b"\0")
        stream.read(9)  # its count and kind
        if word in wanted and row < words:
            grams = _character_grams(word.decode(), shortest, longest) if buckets else []
            rows_of[word] = [row, *(words + _fnv1a(gram.encode()) % buckets for gram in grams)]
    stream.read(8 * max(pruned, 0))
    quantised, matrix_rows, _ = struct.unpack("<?2q", stream.read(17))
    if quantised:
        raise ValueError("it is a quantised fastText model, which keeps no whole vectors")
    matrix = stream.tell()
    table = {}
    # Ascending, as gzip seeks only forward cheaply. The last row shows a download cut short.
    for row in sorted({*chain.from_iterable(rows_of.values()), matrix_rows - 1}):
        stream.seek(matrix + 4 * dimension * row)
        table[row] = _read_vector(stream, dimension)
    for word, rows in rows_of.items():
        yield word, np.mean([table[row] for row in rows], axis=0)


def _character_grams(word: str, shortest: int, longest: int) -> list[str]:
    marked = f"<{word}>"
    return [
        marked[start : start + size]
        for size in range(max(shortest, 1), longest + 1)
        for start in range(len(marked) - size + 1)
        if size > 1 or 0 < start < len(marked) - 1
    ]


def _fnv1a(data: bytes) -> int:
    value = 2166136261
    for byte in data:
        signed = byte if byte < 128 else byte | 0xFFFFFF00  # fastText hashes signed chars
        value = ((value ^ signed) * 16777619) & 0xFFFFFFFF
    return value


def _read_until(stream: BufferedIOBase, end: bytes) -> bytes:
    word = bytearray()
    while (byte := stream.read(1)) != end:
        if not byte or len(word) > _MAX_WORD_BYTES:
            raise ValueError("it ends before its last word")
        word += byte
    return bytes(word)


def _read_vector(stream: BufferedIOBase, dimension: int) -> Array:
    data = stream.read(4 * dimension)
    if len(data) < 4 * dimension:
        raise ValueError("it ends before its last vector")
    return np.frombuffer(data, "<f4")
