"""The commands that run a study's saved models."""

import re
from os.path import isfile
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .. import api
from ..serving.saved import with_models
from ..store.library import open_study
from ..ui import terminal, terminal_report
from .flags import (
    Device,
    Encoding,
    Format,
    Header,
    Json,
    Quoting,
    Separator,
    Sheet,
    StudyName,
    Text,
    TextB,
    read_options,
)

_FILE_NAME = re.compile(r"\S+\.(txt|csv|tsv|xlsx|jsonl?|parquet)(\.gz)?")


def predict(
    context: typer.Context,
    study: StudyName,
    texts: Annotated[list[str], Argument(help="Texts, two by two for pairs, or one file of them.")],
    embeddings: Annotated[
        str, Option(help="The contenders to ask. By default, all but the lesser rungs.", show_default=False)
    ] = "",
    json: Json = False,
    device: Device = "auto",
    text: Text = None,
    text_b: TextB = None,
    format: Format = None,
    separator: Separator = None,
    encoding: Encoding = None,
    header: Header = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Label new text with a study's full-size models."""
    opened = open_study(study)
    step = 1 + (opened.dataset.kind == "pair")
    # A mistyped file name must not be labelled as text. os.path, because pathlib raises on a long text.
    is_file = len(texts) == 1 and (isfile(texts[0]) or _FILE_NAME.fullmatch(texts[0]))  # noqa: PTH113
    inputs = Path(texts[0]) if is_file else [texts[at : at + step] for at in range(0, len(texts), step)]
    keys = [key.strip() for key in embeddings.split(",") if key.strip()]
    found = api.predict(study, inputs, embeddings=keys, options=read_options(context), device=device)
    terminal.print_json(found) if json else terminal.print_predictions(
        opened.view(with_models(opened).values()), found
    )


def measure(study: StudyName, device: Device = "auto") -> None:
    """Time a study's models on this machine. `run` does so too, when it ends."""
    terminal_report.print_measured(api.measure(study, device=device))


def diagnose(
    study: StudyName,
    data: Annotated[str, Argument(help="The diagnostic set's file.")] = "diagnostic",
    device: Device = "auto",
) -> None:
    """Score the GLUE diagnostic set with an MNLI study's models."""
    terminal_report.print_report(api.diagnose(study, data, device=device))
