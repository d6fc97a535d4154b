"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from typing import Any

from ...errors import DataError
from .. import limits
from ..options import ReadOptions
from ..tables.header import names_both_sides, table_from_grid
from ..tables.table import Table
from ..wording import listed, quoted
from .records import cell_text

ZIP_MAGIC = b"PK\x03\x04"
_EXCEL_ROWS = 1_048_576
_ESCAPED_RETURN = re.compile(r"(_x000D_|\r)\n?")


def read_workbook(data: bytes, options: ReadOptions) -> Table:
    """Reads the visible sheet with a recognised header, else the longest, and names the others."""
    sheets = {title: grid for title, grid in _sheets(data).items() if any(map(any, grid))}
    if not sheets:
        raise DataError("It is empty. Give a workbook with a text and a label on each row.")
    named = [title for title, grid in sheets.items() if any(map(names_both_sides, grid[:30]))]
    title = max(named or sheets, key=lambda title: sum(map(any, sheets[title])))
    table = table_from_grid(sheets[title], list(range(1, len(sheets[title]) + 1)), options)
    table.format, table.unit = "xlsx", "row"
    table.notes.insert(0, f"Excel sheet {quoted(title)}")
    if others := [quoted(other) for other in sheets if other != title]:
        table.warnings.append(
            f"Read the sheet {quoted(title)} and not {listed(others)}. "
            "To use another, save it as a file of its own."
        )
    # A cell beyond the header is a column without a name here, never an overflow.
    width = max(map(len, table.rows), default=0)
    if width > table.width:
        table.names = table.names and table.names + [""] * (width - table.width)
        table.width = width
        limits.refuse_large_table(len(table.rows), width)
        for row in table.rows:
            row.extend([""] * (width - len(row)))
    return table


def _sheets(data: bytes) -> dict[str, list[list[str]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            limits.refuse_past(unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise DataError(
                    "It is a zip archive, not an xlsx workbook. Unpack it, or save it as xlsx or CSV."
                )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which carry no data
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {sheet.title: _grid(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except DataError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise DataError(f"It is not a readable xlsx workbook ({error}). Save it again, or as CSV.") from error


def _grid(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
    grid: list[list[str]] = []
    cells = 0
    for values in sheet.iter_rows(values_only=True):
        row = [_ESCAPED_RETURN.sub("\n", cell_text(value)) for value in values]
        cells += len(row)
        while row and not row[-1]:
            row.pop()
        grid.append(row)
        limits.refuse_past(len(grid), _EXCEL_ROWS, "rows")
        limits.refuse_many_cells(cells)
    return grid
