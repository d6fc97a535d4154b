"""The files that say which workers exist and how far they are. They outlive the server that made them.

A job's folder holds a ticket, written once by whoever starts it, and a note that only its worker rewrites.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil
from pydantic import JsonValue

from ..errors import Finding
from ..paths import data_dir
from ..study import Record
from .atomic import lock_on

State = Literal["queued", "running", "done", "failed", "cancelled"]
TICKET, NOTE = "ticket.json", "note.json"
LOG = "log.txt"
BEFORE = "before.json"  # the manifest that an extension began from
CANCELLED = "cancelled"  # an empty file, which even a full disk allows
RESERVE = "reserve"  # freed to make room for the last note


class Ticket(Record):
    study: Path
    kind: Literal["run", "extend"]
    arguments: dict[str, JsonValue]
    stamp: str = ""  # of the data's files, which may be corrected in place
    directory: Path  # what relative paths start from
    place: int  # in the queue
    created: float
    pid: int
    token: str  # on the worker's command line, so that a reused pid is never taken for it

    @property
    def device(self) -> str:
        """As it was asked for."""
        return str(self.arguments["device"])


class Note(Record):
    state: State
    message: str = ""
    done: float = 0  # runs, with a share for the one under way
    total: int = 0  # 0 until the plan is known
    seconds_left: float | None = None
    share: float = 0  # of its time
    problem: Finding | None = None  # why it failed
    device: str | None = None  # what the ticket's device turned out to be

    def ended(self, state: State, problem: Finding | None = None) -> "Note":
        return Note(
            state=state, message=state.title(), done=int(self.done), total=self.total, problem=problem
        )


@dataclass(frozen=True)
class Job:
    folder: Path
    ticket: Ticket
    note: Note
    worker: psutil.Process | None

    @property
    def active(self) -> bool:
        return self.worker is not None and self.note.state in ("queued", "running")


def board_dir() -> Path:
    return data_dir() / "jobs"


@contextmanager
def board() -> Iterator[dict[str, Job]]:
    """The jobs by name, in queue order. None is started, cancelled or removed by others meanwhile."""
    with lock_on(board_dir(), "Free some space, or set WORTHIT_HOME to a folder that you can write to."):
        jobs = filter(None, map(_read_job, board_dir().glob("*/")))
        yield {job.folder.name: job for job in sorted(jobs, key=lambda job: job.ticket.place)}


def find_worker(pid: int, token: str) -> psutil.Process | None:
    try:
        process = psutil.Process(pid)
        return process if token in " ".join(process.cmdline()) else None
    except psutil.Error:
        return None


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _read_job(folder: Path) -> Job | None:
    try:
        ticket = Ticket.model_validate_json((folder / TICKET).read_bytes())
    except (OSError, ValueError):
        return None
    # Before the note, or a worker that finished in between would look as if it had died.
    worker = find_worker(ticket.pid, ticket.token)
    try:
        note = Note.model_validate_json((folder / NOTE).read_bytes())
    except (OSError, ValueError):
        note = Note(state="queued")
    return Job(folder, ticket, note, worker)
