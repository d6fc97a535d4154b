"""Bytes to lines of text."""

import re
from typing import NamedTuple

from ...errors import DataError, Finding, Option, use
from .. import limits
from ..wording import counted, quoted

# These spell other scripts in plain ASCII, so a terminal's colour codes or "+AGE-" can pass for them.
_SEVEN_BIT = ("utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr")
_FIRST_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class Decoded(NamedTuple):
    text: str  # with \n as the only line end
    encoding: str
    warnings: list[Finding]


def decode(data: bytes, stated: str | None) -> Decoded:
    encoding = stated or _detected(data)
    try:
        text = data.decode(encoding)
    except LookupError as error:
        what = Option("encoding", quoted(encoding))
        raise DataError("is not known.", "Try utf-8, cp1252 or utf-16.", what=what) from error
    except UnicodeError as error:
        lines = data[: getattr(error, "start", 0) + 1].splitlines()
        shown = quoted(lines[-1].decode("utf-8", "replace")[-30:])
        cause = f"A byte on line {len(lines)} is not text in {encoding}: {shown}."
        raise DataError(cause, "Mend it and save the file as UTF-8, or ", use("encoding"), ".") from error
    text, warnings = text.lstrip("\ufeff").rstrip("\x00\x1a"), []
    if not stated and text.isascii() and not encoding.startswith("utf"):
        encoding = "utf-8"
    elif not stated and not encoding.startswith("utf") and (first := _FIRST_NOT_ASCII.search(text)):
        shown = quoted(text[max(0, first.start() - 10) : first.start() + 20])
        cause = f"It is not UTF-8, and was read as {encoding}, which gives {shown}."
        warnings.append(Finding.of(cause, "If that looks wrong, ", use("encoding"), "."))
    if nuls := text.count("\x00"):
        text = text.replace("\x00", "")
        warnings.append(Finding(f"Removed {counted(nuls, 'NUL character')}."))
    # Not splitlines(): U+0085 and U+2028 occur inside rows. \r\r\n is Python's csv module on Windows.
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    limits.refuse_past(text.count("\n"), limits.MAX_LINES, "lines")
    return Decoded(text, encoding, warnings)


def _detected(data: bytes) -> str:
    """The whole file counts, as its only accent may be on the last line."""
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, prefer_superset=True, compat_names=False, exclude_encodings=_SEVEN_BIT
    )
    encoding = (found["encoding"] or "utf-8").removesuffix("-sig")
    return encoding if encoding.startswith("utf") or not _is_mostly_utf8(data) else "utf-8"


def _is_mostly_utf8(data: bytes) -> bool:
    """One stray byte rules UTF-8 out for chardet, which may then be as sure of a wrong guess as of a right one."""
    text = data.decode("utf-8", "ignore")
    letters, stray_bytes = len(text) - len(text.encode("ascii", "ignore")), len(data) - len(text.encode())
    return letters >= stray_bytes > 0
