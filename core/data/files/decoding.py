"""Bytes to lines of text, whatever the encoding and line ends."""

import codecs
import io
import re
from typing import NamedTuple

from ...errors import DataError
from .. import limits
from ..wording import counted, quoted

_MARKS = (  # UTF-32's mark begins with UTF-16's, so it comes first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 200_000
_WESTERN_ENCODINGS = ("cp1252", "mac_roman", "cp850")
_WESTERN_SIGNS = re.compile(
    r"(?<![A-Za-z])[‘“«¿¡€£]|[’”»–—…°®©™•€£½×\xa0]|(?<![a-z])[ÀÉÈÇÄÖÜÅØ]"
    r"|(?<![^\x00-\x7f]{2})[àáâãäåæçèéêëìíîïñòóôõöøùúûüßœ](?![^\x00-\x7f]{2})"
)
_WESTERN_SHARE = 0.7
_STRAY_NUL_SHARE = 0.2
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# surrogateescape leaves each undecodable byte as one of these; Windows fills cp1252's gaps from Latin-1.
_ESCAPED_BYTES = {0xDC00 + b: bytes([b]).decode("cp1252", "ignore") or chr(b) for b in range(128, 256)}


class Decoded(NamedTuple):
    text: str  # with \n as the only line end
    encoding: str
    warnings: list[str]


def decode(data: bytes, encoding: str | None) -> Decoded:
    encoding = encoding or _marked_encoding(data)
    text, name, warnings = Decoded(_decode_as(data, encoding), encoding, []) if encoding else _guess(data)
    text = text.rstrip("\x00\x1a")
    if nuls := text.count("\x00"):
        if nuls > _STRAY_NUL_SHARE * len(text) or len(_CONTROL.findall(text[:_SAMPLE_BYTES])) > nuls:
            raise DataError(
                "It holds NUL and control bytes, so it is not text in a known encoding. "
                "Save it as CSV, xlsx, JSON or Parquet, or pass --encoding."
            )
        text = text.replace("\x00", "")
        warnings.append(f"Removed {counted(nuls, 'NUL character')}.")
    # Not splitlines(): U+0085 and U+2028 occur inside rows. \r\r\n is Python's csv module on Windows.
    text = text.lstrip("\ufeff")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    limits.refuse_past(text.count("\n"), limits.MAX_LINES, "lines")
    return Decoded(text, name, warnings)


def _marked_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[0:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 2 and even.count(0) < len(even) / 10:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and odd.count(0) < len(odd) / 10:
        return "utf-16-be"
    return None


def _decode_as(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError as error:
        raise DataError(f"--encoding {encoding!r} is not known. Try utf-8, cp1252 or utf-16.") from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(f"Line {line} is not valid {encoding}. Pass the right --encoding.") from error


def _guess(data: bytes) -> Decoded:
    try:
        return Decoded(data.decode("utf-8"), "utf-8", [])
    except UnicodeDecodeError:
        pass
    sample = _non_ascii_lines(data)
    as_utf8 = sample.decode("utf-8", "replace")
    invalid = as_utf8.count("\ufffd")
    if len(_NOT_ASCII.findall(as_utf8)) - invalid >= invalid:
        text = data.decode("utf-8", "surrogateescape")
        stray = counted(len(re.findall("[\udc80-\udcff]", text)), "stray byte")
        warning = f"It mixes encodings: read as UTF-8, with {stray} taken as cp1252."
        return Decoded(text.translate(_ESCAPED_BYTES), "utf-8", [warning])
    encoding = max(_WESTERN_ENCODINGS, key=lambda candidate: _western_share(sample, candidate))
    is_western = _western_share(sample, encoding) >= _WESTERN_SHARE
    if not is_western:
        encoding = _detect(sample)
    text = data.decode(encoding, "surrogateescape").translate(_ESCAPED_BYTES)
    if is_western and encoding == "cp1252":
        return Decoded(text, encoding, [])
    first = _NOT_ASCII.search(text)
    start = max(0, first.start() - 10) if first else 0
    warning = (
        f"It is not UTF-8, and was read as {encoding}, which gives {quoted(text[start : start + 30])}. "
        "If that looks wrong, pass --encoding."
    )
    return Decoded(text, encoding, [warning])


def _non_ascii_lines(data: bytes) -> bytes:
    """Only these say anything about the encoding, and they may be a handful in a large file."""
    sample = bytearray()
    for line in io.BytesIO(data):
        if not line.isascii():
            sample += line
            if len(sample) > _SAMPLE_BYTES:
                break
    first = re.search(rb"[\x80-\xff]", sample)  # a file with CR line ends is one long line here
    start = max(0, first.start() - 100) if first else 0
    return bytes(sample[start : start + 2 * _SAMPLE_BYTES])


def _western_share(sample: bytes, encoding: str) -> float:
    """Statistical detectors mistake English with a few accents for Baltic or Central European text."""
    text = sample.decode(encoding, "replace")
    return len(_WESTERN_SIGNS.findall(text)) / max(1, len(_NOT_ASCII.findall(text)))


def _detect(sample: bytes) -> str:
    import charset_normalizer

    matches = charset_normalizer.from_bytes(sample, cp_exclusion=["utf_16", "utf_16_le", "utf_16_be"])
    best = matches.best()
    if best is None or any("cp1252" in m.could_be_from_charset and m.chaos <= best.chaos for m in matches):
        return "cp1252"
    return best.encoding
