"""How much the readers take. Files are read whole, so these bound memory as well as time."""

from ..errors import DataError

MAX_FILE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_ROWS = 2_000_000
MAX_LINES = 10_000_000  # above MAX_ROWS because tagged files spend a line on each token
MAX_COLUMNS = 1_000
MAX_CELLS = 50_000_000
MAX_TEXT_CHARACTERS = 500_000  # so that a pair stays within the million that spaCy parses
MAX_JSON_DEPTH = 32
MAX_CLASSES = 1_000


def refuse_past(count: int, limit: int, unit: str, fix: str = "Use a sample of the rows.") -> None:
    if count > limit:
        raise DataError(f"It holds more than the limit of {limit:,} {unit}.", fix)


def refuse_large_table(rows: int, columns: int) -> None:
    refuse_past(rows, MAX_LINES, "lines")
    refuse_past(columns, MAX_COLUMNS, "columns", "Keep the text and label columns only.")
    refuse_many_cells(rows * columns)


def refuse_many_cells(cells: int) -> None:
    refuse_past(cells, MAX_CELLS, "cells", "Keep the text and label columns only.")


def refuse_long_text(text: str, place: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise DataError(
            f"The text at {place} has {len(text):,} characters, above the limit of {MAX_TEXT_CHARACTERS:,}.",
            "Shorten or split it, or look there for an unclosed quote or missing sentence breaks.",
        )
