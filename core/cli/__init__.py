"""The commands. Each parses its flags, calls the API and prints."""

import io
import logging
import sys

import typer

from ..errors import WorthitError
from ..machine import collect_garbage_rarely
from . import library, models, results, serve, training
from .terminal import printable

cli = typer.Typer(
    help="Does this labelled text dataset need BERT, or will something far cheaper do?",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
)
for _command in (
    serve.app,
    *(training.check, training.run, training.extend, training.compare),
    *(results.report, results.diff, results.slice_),
    *(models.ship, models.evaluate, models.predict, models.next_, models.measure, models.diagnose),
    *(library.studies, library.export, library.import_, library.attach, library.cache),
):
    cli.command(_command.__name__.rstrip("_"))(_command)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because the progress bar swaps it to print above itself.
        print(printable(record.getMessage()), file=sys.stderr)


def main() -> None:
    collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    log = logging.getLogger("worthit")
    log.setLevel(logging.INFO)
    log.addHandler(_Notices())
    try:
        cli()
    except WorthitError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        sys.exit(2)
