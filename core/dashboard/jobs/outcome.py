"""A job's status, from its worker's last note and whether that worker still lives."""

from dataclasses import dataclass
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
    problem: Finding | None  # why it failed
    is_extension: bool = False  # it adds to a study, and can be withdrawn

    @property
    def cause(self) -> str | None:
        return str(self.problem) if self.problem else None


def status_of(job: Job) -> JobStatus:
    note = job.note
    if not job.active and note.state in ("queued", "running"):
        died = Finding.of(_death(job), "Finished runs are kept: resume to go on.")
        note = note.ended("cancelled") if (job.folder / CANCELLED).exists() else note.ended("failed", died)
    told = {name: value for name, value in note if name != "device"}
    return JobStatus(job.folder.name, job.ticket.study, **told, is_extension=(job.folder / BEFORE).exists())


def _death(job: Job) -> str:
    if psutil.boot_time() > job.ticket.created:
        return "The machine was restarted before the worker had finished."
    try:
        return cause_of_death((job.folder / LOG).read_text(errors="replace"))
    except OSError:
        return cause_of_death("")
