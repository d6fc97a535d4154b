"""What runs inside a training job's process."""

import logging
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from pydantic import TypeAdapter

from ...analysis.doubt import outlook
from ...errors import Finding, StudyError, WorthitError
from ...store import job_board, write
from ...store.job_board import Job, Ticket, board
from ...store.library import safe_name
from ...store.read import Study
from ...training.progress import Progress
from ...training.request import Extension, Request, RunArguments, build_request

_NOTE_EVERY_SECONDS = 0.5
_LOOK_EVERY_SECONDS = 0.5


class _Notes(logging.Handler):
    """Keeps the job's note up to date. Log lines, such as those of a download, become its message."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._folder, self._note, self._written = job.folder, job.note, 0.0

    def write(self, **changes: object) -> None:
        self._note, self._written = self._note.replace(**changes), time.monotonic()
        with suppress(StudyError):  # on a full disk, the study's own next write says so
            write.save_record(self._folder / job_board.NOTE, self._note)

    def progress(self, progress: Progress) -> None:
        milestone = (int(progress.done), progress.total) != (int(self._note.done), self._note.total)
        if milestone or not progress.total or time.monotonic() - self._written > _NOTE_EVERY_SECONDS:
            self.write(**{name: value for name, value in asdict(progress).items() if name != "answered"})

    def emit(self, record: logging.LogRecord) -> None:
        self.write(message=record.getMessage())

    def end(self, problem: Finding | None) -> None:
        (self._folder / job_board.RESERVE).unlink(missing_ok=True)
        if not problem:
            (self._folder / job_board.BEFORE).unlink(missing_ok=True)
        self.write(**dict(self._note.ended("failed" if problem else "done", problem)))


def train(name: str, token: str) -> None:
    with board() as jobs:
        job = jobs.get(name)
    if job is None or job.ticket.token != token:
        return  # whoever started this worker could not write its ticket
    notes, log = _Notes(job), logging.getLogger("worthit")
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        _train(job, notes)
    except WorthitError as error:
        notes.end(error.finding)
    except MemoryError:
        fix = "Close other programs and resume, or cap the training rows."
        notes.end(Finding.of("The worker ran out of memory.", fix))
    except Exception as error:
        cause = f"The worker crashed: {type(error).__name__}: {str(error)[:300].rstrip('.')}."
        fix = f"Finished runs are kept: resume to go on. The details are in {job.folder / job_board.LOG}."
        notes.end(Finding.of(cause, fix))
        traceback.print_exc()
    else:
        notes.end(None)


def _train(job: Job, notes: _Notes) -> None:
    ticket = job.ticket
    # Only torch can tell what "auto" is. Most of a wait is done before loading it, to hold little memory.
    _wait(job, notes, lambda earlier, devices: earlier.ticket.device == ticket.device)

    from ...models.nn.device import pick_device
    from ...training.runner import extend_study, run_study

    device = pick_device(ticket.device)
    notes.write(device=str(device))
    _wait(job, notes, lambda earlier, devices: devices.get(earlier.ticket.device) in (None, str(device)))
    notes.write(state="running", message="Reading the data")
    if isinstance(work := work_of(ticket), Extension):
        extend_study(Study(ticket.study), work, str(device), notes.progress, outlook)
    else:
        request = _titled(build_request(work), ticket.study.name)
        run_study(request, ticket.study, str(device), notes.progress, outlook)


def work_of(ticket: Ticket) -> RunArguments | Extension:
    adapter = TypeAdapter(RunArguments) if ticket.kind == "run" else TypeAdapter(Extension)
    return adapter.validate_python(ticket.arguments)


def _titled(request: Request, name: str) -> Request:
    """A name that the user chose heads the study's pages."""
    return request if name == safe_name(request.splits.dataset.name) else request.described(title=name)


def _wait(job: Job, notes: _Notes, in_the_way: Callable[[Job, dict[str, str]], bool]) -> None:
    """Until no earlier job is in the way. Places are unique, so two jobs never wait for each other."""
    shown = None
    while True:
        with board() as jobs:
            active = [other for other in jobs.values() if other.active]
        devices = {other.ticket.device: other.note.device for other in active if other.note.device}
        ahead = [o for o in active if o.ticket.place < job.ticket.place and in_the_way(o, devices)]
        if not ahead:
            return
        if shown != ahead[-1].folder.name:
            shown = ahead[-1].folder.name
            notes.write(state="queued", message=f"Waiting for {shown}")
        time.sleep(_LOOK_EVERY_SECONDS)
