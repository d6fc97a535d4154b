"""The commands for the studies on this machine, and for its cache of features."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import ByteSize, TypeAdapter
from rich.filesize import decimal
from typer import Argument, Option

from .. import api
from ..errors import WorthitError
from . import terminal
from .flags import Json, StudyName, flag, flags_of


def studies(json: Json = False) -> None:
    """List the bundled studies and your own."""
    entries = api.studies()
    width = max((len(entry.name) for entry in entries), default=0)
    listing = "\n".join(f"{entry.name:<{width}}  {entry.path}" for entry in entries)
    terminal.print_json(entries) if json else terminal.print_line(listing)


def export(
    study: StudyName,
    file: Annotated[Path, Argument(help="The zip file to write.")],
    text: Annotated[bool, Option(help="Whether to include the dataset's text.")] = True,
) -> None:
    """Write a study as one file."""
    api.export_study(study, file, with_text=text)
    terminal.print_line(f"Wrote {file}")


@flags_of(api.import_study, name=flag(str, "By default, the name it was exported with."))
def import_(file: Annotated[Path, Argument(help="A file that `export` wrote.")], **flags: Any) -> None:
    """Add an exported study to your own."""
    path = api.import_study(file, **flags)
    terminal.print_line(f"Imported {path.name}.")
    terminal.print_next_step(path)


@flags_of(api.attach, ["language"])
def attach(
    study: StudyName,
    data: Annotated[
        str | None, Argument(help="The dataset. A study of a catalogue entry needs none.")
    ] = None,
    **flags: Any,
) -> None:
    """Put the dataset's text back into a study that was exported or bundled without it."""
    path = api.attach(study, data, **flags)
    terminal.print_line(f"Attached the text to {path.name}.")
    terminal.print_next_step(path)


def cache(
    cap: Annotated[str | None, Option(help="Keep it under this size from now on, such as 5GB.")] = None,
    clear: Annotated[bool, Option("--clear", help="Empty it. Studies stay as they are.")] = False,
    json: Json = False,
) -> None:
    """Show the size of the feature cache, cap it or clear it."""
    result = api.cache(cap=None if cap is None else _bytes(cap), clear=clear)
    line = f"{decimal(result.size)} of features, capped at {decimal(result.cap)}, in {result.path}"
    terminal.print_json(result) if json else terminal.print_line(line)


def _bytes(size: str) -> int:
    # A bare 5 surely means 5GB, and taking it for bytes would empty the cache.
    if re.fullmatch(r"0|[\d.]+ ?([kmgt]i?)?b", size.strip().lower()):
        with suppress(ValueError):
            return int(TypeAdapter(ByteSize).validate_python(size))
    raise WorthitError(f"--cap {size} is not a size with a unit. Write it like 500MB or 5GB.")
