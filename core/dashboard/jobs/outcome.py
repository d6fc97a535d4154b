"""A job's status, from its worker's last note and whether that worker still lives."""

from pathlib import Path

import psutil

from ...errors import Finding
from ...interpreter import cause_of_death
from ...store.job_board import BEFORE, CANCELLED, LOG, Job, Note


class JobStatus(Note):
    name: str
    path: Path
    is_extension: bool = False  # it adds to a study, and can be withdrawn


def status_of(job: Job) -> JobStatus:
    note = job.note
    if not job.active and note.state in ("queued", "running"):
        died = Finding.of(_death(job), "Finished runs are kept: resume to go on.")
        note = note.ended("cancelled") if (job.folder / CANCELLED).exists() else note.ended("failed", died)
    is_extension = (job.folder / BEFORE).exists()
    return JobStatus(name=job.folder.name, path=job.ticket.study, is_extension=is_extension, **dict(note))


def _death(job: Job) -> str:
    if psutil.boot_time() > job.ticket.created:
        return "The machine was restarted before the worker had finished."
    try:
        return cause_of_death((job.folder / LOG).read_text(errors="replace"))
    except OSError:
        return cause_of_death("")
