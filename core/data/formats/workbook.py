"""Excel and OpenDocument workbooks."""

import io
from datetime import date, datetime, time
from functools import partial

from ...errors import DataError, Option, use
from .. import limits
from ..options import ReadOptions
from ..tables.header import names_both_sides, take_grid
from ..tables.table import EMPTY, Table, read_split_parts
from ..wording import listed, quoted
from .records import cell_text

XLS_MAGIC = b"\xd0\xcf\x11\xe0"
Grid = list[list[str]]


def read_workbook(data: bytes, options: ReadOptions) -> Table:
    """The sheet asked for, else sheets named as splits, else the one with a known header, else the longest."""
    titles, grids = _sheets(data, options.sheet)
    sheets = {title: grid for title, grid in grids.items() if any(map(any, grid))}
    if not sheets:
        raise DataError(EMPTY)
    parts = {title: partial(_table, title, titles, grid) for title, grid in sheets.items()}
    if table := read_split_parts(parts, options):
        return table
    named = [title for title, grid in sheets.items() if any(map(names_both_sides, grid[:30]))]
    title = max(named or sheets, key=lambda title: sum(map(any, sheets[title])))
    table = parts[title](options)
    if others := [quoted(other) for other in sheets if other != title]:
        cause = f"Read the sheet {quoted(title)} and not {listed(others)}."
        table.warn(cause, "For another, ", use("sheet"), ".")
    return table


def _table(title: str, titles: list[str], grid: Grid, options: ReadOptions) -> Table:
    table = Table(format="xlsx", unit="row", sheets=titles, notes=[f"sheet {quoted(title)}"])
    take_grid(table, grid, range(1, len(grid) + 1), options)
    # A cell beyond the header is a column without a name here, never an overflow.
    table.width = len(grid[0])
    table.names = table.names and table.names + [""] * (table.width - len(table.names))
    return table


def _sheets(data: bytes, wanted: str | None) -> tuple[list[str], dict[str, Grid]]:
    """All titles, and the cells of the sheet that is wanted, or else of all that are visible."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        grids, cells = {}, 0
        for title in titles if wanted is None else [_title(wanted, book.sheet_names)]:
            sheet = book.get_sheet_by_name(title)
            last_row, last_column = sheet.end or (0, 0)
            limits.refuse_large_table(last_row + 1, last_column + 1)
            limits.refuse_many_cells(cells := cells + (last_row + 1) * (last_column + 1))
            grids[title] = [list(map(_as_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
        return book.sheet_names, grids
    except PasswordError as error:
        raise DataError("It is a workbook with a password.", "Save a copy without one.") from error
    except BaseException as error:
        # A damaged file can make the Rust parser panic, and that exception's class cannot be imported.
        is_panic = "Panic" in type(error).__name__
        if not (is_panic or isinstance(error, CalamineError | OSError | ValueError)):
            raise
        cause = f"It is not a readable Excel or OpenDocument workbook ({error})."
        raise DataError(cause, "Save it again, or as CSV.") from error


def _title(wanted: str, titles: list[str]) -> str:
    known = {str(number): title for number, title in enumerate(titles, 1)}
    known |= {title.strip().casefold(): title for title in titles}
    if (key := wanted.strip().casefold()) not in known:
        raise DataError(
            f"is not one of its sheets: {listed(map(quoted, titles), most=12)}.",
            "Give one of these, or its number.",
            what=Option("sheet", quoted(wanted)),
        )
    return known[key]


def _as_shown(value: object) -> str:
    """A sheet holds every number as a float, and midnight as a plain date."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(datetime.combine(value, time())) if type(value) is date else cell_text(value)
