"""A job's status, from its worker's last note and whether that worker still lives."""

from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from ...errors import Finding
from ...interpreter import cause_of_death
from ...store.job_board import BEFORE, CANCELLED, LOG, Job, State


@dataclass(frozen=True)
class JobStatus:
    name: str
    path: Path
    state: State
    message: str
    done: float  # runs, with a share for the one under way
    total: int  # 0 until the plan is known
    seconds_left: float | None
    cause: str | None  # why it failed
    problem: Finding | None = None  # the same as a record, if the worker lived to write it
    is_extension: bool = False  # it adds to a study, and can be withdrawn


def status_of(job: Job) -> JobStatus:
    return replace(_status(job), is_extension=(job.folder / BEFORE).exists())


def _status(job: Job) -> JobStatus:
    name, path, note = job.folder.name, job.ticket.study, job.note
    if job.active or note.state in ("done", "failed"):
        return JobStatus(
            name,
            path,
            note.state,
            note.message,
            note.done,
            note.total,
            note.seconds_left,
            note.cause,
            note.problem,
        )
    if (job.folder / CANCELLED).exists():
        return JobStatus(name, path, "cancelled", "Cancelled", int(note.done), note.total, None, None)
    cause = f"{_death(job)} Finished runs are kept: resume to go on."
    return JobStatus(name, path, "failed", "Failed", int(note.done), note.total, None, cause)


def _death(job: Job) -> str:
    if psutil.boot_time() > job.ticket.created:
        return "The machine was restarted before the worker had finished."
    try:
        return cause_of_death((job.folder / LOG).read_text(errors="replace"))
    except OSError:
        return cause_of_death("")
