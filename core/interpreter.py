"""Calling a function of this package in a fresh Python.

Arguments and answers travel as JSON, and the function's own annotations give them their types back.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TypeVar, TypeVarTuple, get_type_hints

import psutil
from pydantic import TypeAdapter, validate_call
from pydantic_core import to_json

from .errors import DataError, Finding, ModelError, StudyError, WorthitError
from .machine import collect_garbage_rarely

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")
_ERRORS = {error.__name__: error for error in (DataError, ModelError, StudyError)}
_WATCH_EVERY_SECONDS, _UNWIND_SECONDS = 0.2, 5
# Inner imports are relative, so this very copy works as `core` even where it is installed under another name.
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); from core.interpreter import answer; answer(*sys.argv[2:])"
)


def in_fresh_process(function: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
    """What the function returns, or the WorthitError that it raises. It must be at the top of its module.

    The fresh process ends with this one, however this one ends.
    """
    command = [*python_command(function, *arguments), str(os.getpid())]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    try:
        reply = json.loads(ended.stdout.splitlines()[-1])
    except (IndexError, ValueError):
        raise WorthitError(cause_of_death(ended.stderr.decode(errors="replace")), "Try again.") from None
    if "error" in reply:
        finding = TypeAdapter(Finding).validate_python(reply["finding"])
        raise _ERRORS.get(reply["error"], WorthitError)(finding)
    returned: Answer = TypeAdapter(get_type_hints(function)["return"]).validate_python(reply["answer"])
    return returned


def python_command(function: Callable[[*Arguments], object], *arguments: *Arguments) -> list[str]:
    """The arguments are on the command line, so they must be small. -P keeps the user's folder off the path."""
    python = [sys.executable, "-P", "-X", "faulthandler", "-c", _START, str(Path(__file__).parents[1])]
    module = function.__module__.removeprefix(__name__.rpartition(".")[0])
    return [*python, module, function.__name__, to_json(arguments, ensure_ascii=True).decode()]


def answer(module: str, name: str, arguments: str, caller: str = "") -> None:
    """In the fresh process: makes the call, and prints its result or its error as the last line."""
    collect_garbage_rarely()
    if caller:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        threading.Thread(target=_end_with, args=(int(caller),), daemon=True).start()
    function = validate_call(getattr(import_module(module, __package__), name))
    try:
        reply = {"answer": function(*json.loads(arguments))}
    except WorthitError as error:
        reply = {"error": type(error).__name__, "finding": error.finding}
    print("\n" + to_json(reply, ensure_ascii=True).decode(), flush=True)


def _end_with(pid: int) -> None:
    """The call is interrupted first, so that it deletes its scratch files, which may hold the user's text."""
    with suppress(psutil.NoSuchProcess):
        caller = psutil.Process(pid)
        while caller.is_running() and caller.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_EVERY_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_UNWIND_SECONDS)
    os._exit(1)


def cause_of_death(output: str) -> str:
    """Why a worker ended without saying so, from what it printed."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    fatal = [line for line in lines if line.startswith(("Fatal Python error", "Windows fatal exception"))]
    if fatal or any(line.startswith("Traceback") for line in lines):
        return f"The worker crashed: {(fatal or lines)[-1][:300].rstrip('.')}."
    return "The worker was killed, by a signal or because the machine ran out of memory."
