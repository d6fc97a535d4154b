"""The commands for stored studies and the feature cache. None of them loads torch."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import ByteSize, TypeAdapter
from typer import Argument, Option

from .. import api, errors
from ..analysis.labels_or_compute import Prices
from ..corpus import AskedScore
from ..data.options import ReadOptions
from ..errors import WorthitError
from ..store.outputs import check_outputs
from . import terminal, terminal_report
from .budget import Margin, MaxMb, MaxMs, MinPrecision, MinRecall, Positive
from .flags import KNOWN_TO_A_MODEL, Config, Dev, Json, Splits, StudyName, Test, reading_flags, split_names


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
    margin: Margin = None,
    max_ms: MaxMs = None,
    max_mb: MaxMb = None,
    positive: Positive = None,
    min_precision: MinPrecision = None,
    min_recall: MinRecall = None,
    score: Annotated[
        AskedScore | None, Option(help="The score to decide by. By default, the study's.")
    ] = None,
    target_score: Annotated[
        float | None, Option(help="The score to count labels for. By default, the contextual contender's.")
    ] = None,
    label_price: Annotated[float, Option(help="The price of labelling one row.")] = Prices.label,
    hour_price: Annotated[float, Option(help="The price of this machine for an hour.")] = Prices.machine_hour,
    monthly_rows: Annotated[float, Option(help="Rows to answer each month.")] = Prices.monthly_rows,
) -> None:
    """Print what to use, and a study's results."""
    if all_rows and not examples:
        raise WorthitError("needs a file.", errors.use("examples"), " too.", what=errors.Option("all_rows"))
    if not (text or html):
        raise WorthitError("is for the page.", errors.use("html"), " too.", what=errors.Option("text", False))
    check_outputs({"examples": examples, "corrected": corrected, "report": html})
    prices = Prices(label_price, hour_price, monthly_rows)
    result = api.report(
        study,
        margin=margin,
        score=score,
        target_score=target_score,
        prices=prices,
        max_ms=max_ms,
        max_mb=max_mb,
        positive=positive,
        min_precision=min_precision,
        min_recall=min_recall,
    )
    if corrected:  # first, since it may refuse its file's ending
        api.export_corrected(study, corrected)
    if examples:
        api.export_examples(study, examples, all_rows=all_rows)
    if html:
        api.export_report(result, html, with_text=text)
    terminal.print_json(result) if json else terminal_report.print_report(result)


@reading_flags(*KNOWN_TO_A_MODEL)
def compare(
    options: ReadOptions,
    study: StudyName,
    predictions: Annotated[Path, Argument(help="A file with a text and a prediction on each row.")],
    name: Annotated[str, Option(help="What the pages call this model.")] = "Your model",
    ms: Annotated[
        float | None, Option(help="Its milliseconds for one row. With this it can be recommended.")
    ] = None,
    price: Annotated[float | None, Option(help="What it charges for 1,000 rows.")] = None,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="Give test rows that it lacks the training rows' usual answer.")
    ] = False,
) -> None:
    """Put your own model on a study's ladder, by its predictions."""
    terminal_report.print_report(
        api.compare(
            study, predictions, name=name, ms=ms, price=price, options=options, allow_missing=allow_missing
        )
    )


def studies(json: Json = False) -> None:
    """List the bundled studies and your own."""
    entries = api.studies()
    terminal.print_json(entries) if json else terminal.print_studies(entries)


def export(
    study: StudyName,
    file: Annotated[Path, Argument(help="The zip file to write.")],
    text: Annotated[bool, Option(help="Whether to include the dataset's text.")] = True,
) -> None:
    """Write a study as one file."""
    api.export_study(study, file, with_text=text)
    terminal.print_line(f"Wrote {file}")


def import_(
    file: Annotated[Path, Argument(help="A file that `export` wrote.")],
    name: Annotated[str | None, Option(help="By default, the name it was exported with.")] = None,
) -> None:
    """Add an exported study to your own."""
    path = api.import_study(file, name=name)
    terminal.print_line(f"Imported {path.name}.")
    terminal.print_next_step(path)


@reading_flags("language")
def attach(
    options: ReadOptions,
    study: StudyName,
    data: Annotated[
        str | None, Argument(help="The dataset. A study of a catalogue entry needs none.")
    ] = None,
    dev: Dev = None,
    test: Test = None,
    config: Config = None,
    splits: Splits = None,
) -> None:
    """Put the dataset's text back into a study that was exported or bundled without it."""
    path = api.attach(
        study,
        data,
        dev=dev,
        test=test,
        options=options,
        config=config,
        splits=split_names(splits),
    )
    terminal.print_line(f"Attached the text to {path.name}.")
    terminal.print_next_step(path)


def cache(
    cap: Annotated[str | None, Option(help="Keep it under this size from now on, such as 5GB.")] = None,
    clear: Annotated[bool, Option("--clear", help="Empty it. Studies stay as they are.")] = False,
    json: Json = False,
) -> None:
    """Show the size of the feature cache, cap it or clear it."""
    result = api.cache(cap=None if cap is None else _bytes(cap), clear=clear)
    terminal.print_json(result) if json else terminal.print_cache(result)


def _bytes(size: str) -> int:
    # A bare 5 surely means 5GB, and taking it for bytes would empty the cache.
    if re.fullmatch(r"0|[\d.]+ ?([kmgt]i?)?b", size.strip().lower()):
        with suppress(ValueError):
            return int(TypeAdapter(ByteSize).validate_python(size))
    raise WorthitError(f"--cap {size} is not a size with a unit. Write it like 500MB or 5GB.")
