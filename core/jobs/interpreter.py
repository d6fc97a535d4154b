"""Starting a fresh Python on this very copy of the package."""

import sys
from pathlib import Path


def worker_command(function: str, *arguments: str) -> list[str]:
    """-P keeps the user's folder off the path. Inner imports are relative, so `core` works installed too."""
    code = (
        "import sys; sys.path.insert(0, sys.argv[1]); "
        f"from core.jobs import worker; worker.{function}(*sys.argv[2:])"
    )
    return [
        sys.executable,
        "-P",
        "-X",
        "faulthandler",
        "-c",
        code,
        str(Path(__file__).parents[2]),
        *arguments,
    ]


def cause_of_death(output: str) -> str:
    """Why a worker ended without saying so, from what it printed."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    fatal = [line for line in lines if line.startswith(("Fatal Python error", "Windows fatal exception"))]
    if fatal or any(line.startswith("Traceback") for line in lines):
        return f"The worker crashed: {(fatal or lines)[-1][:300].rstrip('.')}."
    return "The worker was killed, by a signal or because the machine ran out of memory."
