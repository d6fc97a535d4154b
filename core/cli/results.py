"""The commands that show a study's results. None of them loads torch."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .. import api, errors
from ..analysis.labels_or_compute import Prices
from ..corpus import AskedScore
from ..errors import WorthitError
from ..store.outputs import check_outputs
from . import terminal, terminal_report
from .flags import Json, StudyName, flag, flags_of


@flags_of(
    api.report,
    score=flag(AskedScore, "The score to decide by. By default, the study's."),
    target_score=flag(float, "The score to count labels for. By default, the contextual contender's."),
)
def report(
    study: StudyName,
    json: Json = False,
    html: Annotated[Path | None, Option(help="Also write the report as one page that opens offline.")] = None,
    text: Annotated[bool, Option(help="Whether that page quotes any text.")] = True,
    examples: Annotated[Path | None, Option(help="Also write the test examples to this CSV file.")] = None,
    all_rows: Annotated[
        bool, Option("--all-rows", help="Give --examples every row, ranked by how likely its label is wrong.")
    ] = False,
    corrected: Annotated[
        Path | None, Option(help="Also write your data with the Review page's decisions applied.")
    ] = None,
    label_price: Annotated[float, Option(help="The price of labelling one row.")] = Prices.label,
    hour_price: Annotated[float, Option(help="The price of this machine for an hour.")] = Prices.machine_hour,
    monthly_rows: Annotated[float, Option(help="Rows to answer each month.")] = Prices.monthly_rows,
    **flags: Any,
) -> None:
    """Print what to use, and a study's results."""
    if all_rows and not examples:
        raise WorthitError("needs a file.", errors.use("examples"), " too.", what=errors.Option("all_rows"))
    if not (text or html):
        raise WorthitError("is for the page.", errors.use("html"), " too.", what=errors.Option("text", False))
    check_outputs({"examples": examples, "corrected": corrected, "report": html})
    result = api.report(study, prices=Prices(label_price, hour_price, monthly_rows), **flags)
    if corrected:  # first, since it may refuse its file's ending
        api.export_corrected(study, corrected)
    if examples:
        api.export_examples(study, examples, all_rows=all_rows)
    if html:
        api.export_report(result, html, with_text=text)
    terminal.print_json(result) if json else terminal_report.print_report(result)


@flags_of(api.diff, rows=flag(Path, "Also write every changed row to this CSV file."))
def diff(before: StudyName, after: StudyName, json: Json = False, **flags: Any) -> None:
    """Compare two versions of a dataset: their rows, and each model on the rows that they share."""
    result = api.diff(before, after, **flags)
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
    terminal.print_line(f"Removed {name}.") if remove else terminal_report.print_sections(result, "own")
