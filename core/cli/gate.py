"""The command that holds a shipped folder to a score, for CI."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .. import api
from ..corpus import ScoreName
from ..data.options import ReadOptions
from ..reporting import evaluation
from . import terminal
from .flags import (
    KNOWN_TO_A_MODEL,
    Json,
    reading_flags,
)


@reading_flags(*KNOWN_TO_A_MODEL)
def evaluate(
    options: ReadOptions,
    model: Annotated[Path, Argument(help="A folder that `ship` wrote.")],
    file: Annotated[Path, Argument(help="Labelled rows that it did not learn from.")],
    against: Annotated[
        Path | None, Option(metavar="MODEL", help="Fail where it is shown to be worse than this folder.")
    ] = None,
    min_score: Annotated[float | None, Option(metavar="POINTS", help="Fail under this score.")] = None,
    score: Annotated[ScoreName | None, Option(help="By default, the one on its card.")] = None,
    json: Json = False,
) -> None:
    """Score a shipped folder on a labelled file. Exits 1 where it falls short."""
    found = api.evaluate(model, file, against=against, min_score=min_score, score=score, options=options)
    if json:
        terminal.print_json(found)
    else:
        terminal.print_line("\n".join([found.name, *evaluation.sentences(found)]))
        terminal.print_table(evaluation.class_title(found), *evaluation.class_table(found))
        if against or min_score is not None:
            terminal.print_line("\nPassed." if found.passed else f"\nFailed: {' '.join(found.failures)}")
    raise typer.Exit(0 if found.passed else 1)
