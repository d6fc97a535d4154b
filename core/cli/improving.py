"""The commands that lead to a better dataset."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import api
from ..analysis.export import as_csv
from ..data.options import ReadOptions
from ..data.wording import counted
from ..store.outputs import checked_output
from . import terminal, terminal_report
from .flags import KNOWN_TO_A_MODEL, Device, Json, StudyName, reading_flags


def diff(
    before: StudyName,
    after: StudyName,
    json: Json = False,
    rows: Annotated[Path | None, Option(help="Also write every changed row to this CSV file.")] = None,
) -> None:
    """Compare two versions of a dataset: their rows, and each model on the rows that they share."""
    result = api.diff(before, after, rows=rows)
    terminal.print_json(result) if json else terminal_report.print_diff(result)


def slice_(
    study: StudyName,
    name: Annotated[str, Argument(help="What the pages and the report call it.")],
    where: Annotated[
        list[str] | None,
        Argument(help="Conditions, such as 'text ~ refunds?' or 'stars <= 2'.", show_default=False),
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Forget the slice.")] = False,
) -> None:
    """Save a slice of your own with a study."""
    result = api.save_slice(study, name, None if remove else where or [])
    terminal.print_line(f"Removed {name}.") if remove else terminal_report.print_own_slices(result)


@reading_flags(*KNOWN_TO_A_MODEL, "label")
def next_(
    options: ReadOptions,
    study: StudyName,
    file: Annotated[Path, Argument(help="Texts without labels.")],
    out: Annotated[Path, Option(help="The CSV file to write.", show_default=False)],
    rows: Annotated[int, Option(help="How many to choose.")] = 100,
    device: Device = "auto",
) -> None:
    """List the rows of a file that are most worth labelling next."""
    output = checked_output(out, "next", file)
    chosen = api.label_next(study, file, rows=rows, options=options, device=device)
    output.write(as_csv({str(name): cells.tolist() for name, cells in chosen.items()}))
    terminal.print_line(f"Wrote {counted(len(chosen), 'row')} to {out}")
