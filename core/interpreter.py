"""Starting a fresh Python on this very copy of the package."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import to_json

from .errors import DataError, Finding, ModelError, StudyError, WorthitError

_ERRORS = {error.__name__: error for error in (DataError, ModelError, StudyError)}


def python_command(module: str, function: str, *arguments: str) -> list[str]:
    """-P keeps the user's folder off the path. Inner imports are relative, so `core` works installed too."""
    code = (
        "import sys; sys.path.insert(0, sys.argv[1]); "
        f"from core.{module} import {function}; {function}(*sys.argv[2:])"
    )
    return [
        sys.executable,
        "-P",
        "-X",
        "faulthandler",
        "-c",
        code,
        str(Path(__file__).parents[1]),
        *arguments,
    ]


def reply_with(work: Callable[[], object]) -> None:
    """In the fresh process: prints the result, or the error, as the last line."""
    try:
        reply = {"answer": work()}
    except WorthitError as error:
        reply = {"error": type(error).__name__, "finding": error.finding}
    print("\n" + to_json(reply, ensure_ascii=True).decode(), flush=True)


def ask(command: list[str], question: object = None) -> object:
    """Runs a command that ends in `reply_with`. The question goes to its standard input."""
    ended = subprocess.run(command, input=to_json(question), capture_output=True, check=False)
    try:
        reply = json.loads(ended.stdout.splitlines()[-1])
    except (IndexError, ValueError):
        raise WorthitError(f"{cause_of_death(ended.stderr.decode(errors='replace'))} Try again.") from None
    if "error" in reply:
        raise _ERRORS.get(reply["error"], WorthitError)(
            TypeAdapter(Finding).validate_python(reply["finding"])
        )
    return reply["answer"]


def cause_of_death(output: str) -> str:
    """Why a worker ended without saying so, from what it printed."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    fatal = [line for line in lines if line.startswith(("Fatal Python error", "Windows fatal exception"))]
    if fatal or any(line.startswith("Traceback") for line in lines):
        return f"The worker crashed: {(fatal or lines)[-1][:300].rstrip('.')}."
    return "The worker was killed, by a signal or because the machine ran out of memory."
