"""The commands. Each parses its flags, calls the API and prints."""

import io
import logging
import os
import socket
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic_core import to_json
from typer import Argument, Option

from . import api
from .analysis.verdict import DEFAULT_MARGIN
from .corpus import HeadName, Kind, ScoreName
from .data.catalogue import CATALOGUE
from .data.options import FORMATS, ReadOptions
from .engine.request import DEFAULT_EMBEDDINGS
from .errors import WorthitError
from .paths import EXTRA_STUDIES
from .store.library import open_study
from .study import DEFAULT_FRACTIONS
from .ui import terminal

cli = typer.Typer(
    help="Does this labelled text dataset need BERT, or will something far cheaper do?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _reading(explanation: str, *flags: str) -> Any:
    return Option(*flags, help=explanation, rich_help_panel="When the file is misread", show_default=False)


Data = Annotated[str, Argument(help=f"A file, a folder of splits, or one of: {', '.join(CATALOGUE)}.")]
StudyName = Annotated[str, Argument(help="A study's folder, or its name in `studies`.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Device = Annotated[str, Option(help="auto (CUDA, then MPS, then CPU), cpu, mps, cuda or cuda:N.")]
Dev = Annotated[str | None, Option(help="A dev file. Without one, dev rows are taken from DATA.")]
Test = Annotated[str | None, Option(help="A test file. Without one, test rows are taken from DATA.")]
TaskKind = Annotated[Kind | None, _reading("The kind of task.")]
Target = Annotated[Literal["class", "number"] | None, _reading("Whether labels are classes or numbers.")]
Text = Annotated[str | None, _reading("The text column, by name or by number from 1.")]
TextB = Annotated[str | None, _reading("The second text column of a pair.")]
Label = Annotated[str | None, _reading("The label column.")]
Format = Annotated[str | None, _reading(f"One of: {', '.join(FORMATS)}.")]
Separator = Annotated[str | None, _reading("A character, or tab, comma, semicolon, pipe or space.")]
Encoding = Annotated[str | None, _reading("Such as utf-8 or cp1252.")]
Header = Annotated[bool | None, _reading("Whether the first row names the columns.", "--header/--no-header")]
Quoting = Annotated[bool | None, _reading("Whether quotes enclose fields.", "--quoting/--no-quoting")]


def _read_options(context: typer.Context) -> ReadOptions:
    return ReadOptions(**{field.name: context.params[field.name] for field in fields(ReadOptions)})


@cli.command()
def app(
    studies: Annotated[list[str] | None, Argument(help="Studies to show first, by folder or name.")] = None,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="By default 8501 or the next free one.")
    ] = None,
    browser: Annotated[bool, Option(help="Open it in a browser.")] = True,
) -> None:
    """Start the dashboard."""
    folders = [str(open_study(study).path.resolve()) for study in studies or ()]
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(Path(__file__).parents[1] / "app.py")]
    if port is not None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                raise WorthitError(f"Port {port} is in use. Give another --port, or none.")
        command.append(f"--server.port={port}")
    if not browser:
        command.append("--server.headless=true")
    if folders:
        os.environ[EXTRA_STUDIES] = os.pathsep.join(folders)
    if os.name == "posix":
        os.execv(command[0], command)  # so that stopping this process stops the server
    raise typer.Exit(subprocess.call(command))


@cli.command()
def check(
    context: typer.Context,
    data: Data,
    dev: Dev = None,
    test: Test = None,
    json: Json = False,
    task: TaskKind = None,
    target: Target = None,
    text: Text = None,
    text_b: TextB = None,
    label: Label = None,
    format: Format = None,
    separator: Separator = None,
    encoding: Encoding = None,
    header: Header = None,
    quoting: Quoting = None,
) -> None:
    """Show how a dataset is read. Trains nothing."""
    result = api.check(data, dev=dev, test=test, options=_read_options(context))
    _print_json(result) if json else terminal.print_check(result)


@cli.command()
def run(
    context: typer.Context,
    data: Data,
    out: Annotated[Path | None, Option(help="The study's folder. By default, one that `app` lists.")] = None,
    dev: Dev = None,
    test: Test = None,
    embeddings: Annotated[
        str, Option(help="Any of bert, glove, glove-6b, random, and paths of word-vector files.")
    ] = ",".join(DEFAULT_EMBEDDINGS),
    encoder: Annotated[str | None, Option(help="A Hub id or a folder to use in place of BERT-base.")] = None,
    preset: Annotated[
        str | None, Option(help="quick (the default on a CPU), standard (on a GPU) or paper.")
    ] = None,
    fractions: Annotated[str, Option(help="Shares of the training rows.")] = ",".join(DEFAULT_FRACTIONS),
    seeds: Annotated[int | None, Option(help="Repeats of each run. By default, the preset's.")] = None,
    seed: Annotated[int, Option(help="Draws the splits and subsets, and is the first training seed.")] = 0,
    max_train: Annotated[int | None, Option(help="Use at most this many training rows.")] = None,
    score: Annotated[ScoreName | None, Option(help="The score to tune and report.")] = None,
    head: Annotated[HeadName | None, Option(help="The model on top of the embeddings.")] = None,
    device: Device = "auto",
    task: TaskKind = None,
    target: Target = None,
    text: Text = None,
    text_b: TextB = None,
    label: Label = None,
    format: Format = None,
    separator: Separator = None,
    encoding: Encoding = None,
    header: Header = None,
    quoting: Quoting = None,
) -> None:
    """Run a study. The same command resumes it; more fractions, seeds or embeddings extend it."""
    with terminal.progress_bar() as show:
        result = api.run(
            data,
            out,
            dev=dev,
            test=test,
            options=_read_options(context),
            embeddings=embeddings,
            encoder=encoder,
            preset=preset,
            fractions=fractions,
            seeds=seeds,
            seed=seed,
            max_train=max_train,
            score=score,
            head=head,
            device=device,
            on_progress=show,
        )
    terminal.print_report(result)
    terminal.print_next_step(result.path)


@cli.command()
def report(
    study: StudyName,
    json: Json = False,
    examples: Annotated[Path | None, Option(help="Also write the test examples to this CSV file.")] = None,
    margin: Annotated[float, Option(help="The gain in points that would justify BERT.")] = DEFAULT_MARGIN,
) -> None:
    """Print a study's results."""
    result = api.report(study, margin=margin)
    if examples:
        api.export_examples(study, examples)
    _print_json(result) if json else terminal.print_report(result)


@cli.command()
def diagnose(
    study: StudyName,
    data: Annotated[str, Argument(help="The diagnostic set's file.")] = "diagnostic",
    device: Device = "auto",
) -> None:
    """Score the GLUE diagnostic set with an MNLI study's models."""
    terminal.print_report(api.diagnose(study, data, device=device))


@cli.command()
def studies(json: Json = False) -> None:
    """List the bundled studies and your own."""
    entries = api.studies()
    _print_json(entries) if json else terminal.print_studies(entries)


def _print_json(value: object) -> None:
    print(to_json(value, indent=1, ensure_ascii=True, inf_nan_mode="null").decode())


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because the progress bar swaps it to print above itself.
        print(record.getMessage(), file=sys.stderr)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    log = logging.getLogger("worthit")
    log.setLevel(logging.INFO)
    log.addHandler(_Notices())
    try:
        cli()
    except WorthitError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
