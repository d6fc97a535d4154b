"""Starting, watching, cancelling and resuming workers. Everything known of them is on the job board."""

import os
import subprocess
import threading
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from pydantic_core import to_jsonable_python

from ...errors import StudyError
from ...interpreter import python_command
from ...models.contenders import resolve
from ...paths import read_only, require_writable, studies_dir
from ...store import job_board, manage, uploads, write
from ...store.job_board import Job, Note, Ticket, board, board_dir
from ...store.library import checked_name, is_study, require_own
from ...store.parts import is_finished
from ...store.read import Study
from ...store.sharing import reopen_withheld_runs
from ...study import Manifest
from ...training.request import Extension, RunArguments, Source
from .outcome import JobStatus, status_of
from .worker import train, work_of

_RESERVE_BYTES = 16 << 10
_EXIT_SECONDS = 30


def start(name: str, arguments: RunArguments) -> JobStatus:
    """Trains a new study. Asking for the same again joins its job, or resumes it if it has stopped."""
    require_writable("train")
    path, arguments = studies_dir().resolve() / checked_name(name), arguments.checked()
    with board() as jobs:
        job = jobs.get(name)
        repeated = job is not None and _is_for(job, path, arguments)
        if not (repeated or (job and job.active)) and write.holds_other_files(path):
            raise StudyError(
                f"There is already a study called '{name}'. Choose another name, or extend that one."
            )
        return _submit(jobs, path, arguments, Path.cwd())


def extend(study_path: Path, **additions: Any) -> JobStatus:
    """Trains what the stored study lacks, with the `additions` of an `Extension`."""
    require_writable("train")
    path, extension = Path(study_path).resolve(), Extension(**additions).checked()
    study, adds = Study(path), extension != Extension()
    require_own(study, "extend")
    study.require_text()
    for name in (*extension.embeddings, *filter(None, [extension.encoder])):
        resolve(name, study.task, "bert")  # so that a mistyped path is refused here, and fails no job
    study = reopen_withheld_runs(study)
    with board() as jobs:
        job = jobs.get(path.name)
        if job and job.ticket.study == path:
            if job.active and not adds:
                return status_of(job)
            extension = replace(extension, device=job.ticket.device)
        status = _submit(jobs, path, extension, Path.cwd())
        before = board_dir() / path.name / job_board.BEFORE
        # An extension that joins an unfinished one is withdrawn with it.
        if is_finished(study) or (adds and not before.exists()):
            write.save_record(before, study.manifest)
        return status.replace(is_extension=before.exists())


def resume(name: str) -> JobStatus:
    """Goes on with a job that failed or was cancelled, or with an unfinished study that has none."""
    require_writable("train")
    with board() as jobs:
        if job := jobs.get(name):
            if job.active:
                return status_of(job)
            ticket = job.ticket
            has_begun = ticket.kind == "run" and is_study(ticket.study)  # so it needs no data file
            work = Extension(device=ticket.device) if has_begun else work_of(ticket)
            return _submit(jobs, ticket.study, work, ticket.directory)
    if not is_study(path := studies_dir() / checked_name(name)):
        raise _unknown(name)
    return extend(path)


def cancel(name: str) -> JobStatus:
    """Stops the worker at once. Every write is atomic, so only the run under way is lost."""
    require_writable("cancel a job")
    with board() as jobs:
        if (job := jobs.get(name)) is None:
            raise _unknown(name)
        if job.active:
            with suppress(OSError):
                (job.folder / job_board.CANCELLED).touch()
            _stop(job)
    with board() as jobs:
        return status_of(jobs.get(name, job))


def status(name: str) -> JobStatus | None:
    return next((job for job in all_jobs() if job.name == name), None)


def all_jobs() -> list[JobStatus]:
    """In the order they were started. A read-only server shows none, as they name the owner's files."""
    if read_only() or not board_dir().is_dir():
        return []
    with board() as jobs:
        return [status_of(job) for job in jobs.values()]


def dismiss(name: str) -> None:
    """Forgets a job that has ended. Its study stays."""
    require_writable("dismiss a job")
    with board() as jobs:
        if (job := _ended(jobs, name)) is None:
            return
        uploaded = uploads.named_in(job.folder / job_board.TICKET)
        job_board.remove(job.folder)
    uploads.clear_uploads(uploaded)


def withdraw(name: str) -> None:
    """Forgets an extension that has stopped, with its runs. The study is then as it was before."""
    require_writable("withdraw an extension")
    with board() as jobs:
        if (job := _ended(jobs, name)) is None or not (before := job.folder / job_board.BEFORE).exists():
            raise StudyError(f"'{name}' has no extension to withdraw. Reload the page.")
        manage.restore_plan(job.ticket.study, Manifest.model_validate_json(before.read_bytes()))
        job_board.remove(job.folder)


def stamp_of(work: Source | Extension) -> str:
    """Changes when one of the source's files does."""
    names = (work.data, work.dev, work.test) if isinstance(work, Source) else ()
    return str([_changed(name) for name in names if name])


def _changed(name: str | Path) -> list[int]:
    with suppress(OSError, ValueError):
        path = Path(os.path.expanduser(name))  # noqa: PTH111, as pathlib raises on an unknown ~user
        files = (path, *path.glob("[!.]*"), *path.glob("[!.]*/[!.]*"))  # a split may be a folder
        return [file.stat().st_mtime_ns for file in sorted(files) if file.is_file()]
    return []


def _ended(jobs: Mapping[str, Job], name: str) -> Job | None:
    if (job := jobs.get(name)) and job.active:
        raise StudyError(f"'{name}' is still {job.note.state}. Cancel it first.")
    return job


def _unknown(name: str) -> StudyError:
    return StudyError(
        f"There is no job or study called '{name}'. It may have been renamed or deleted: reload."
    )


def _is_for(job: Job, study: Path, work: RunArguments | Extension) -> bool:
    ticket = job.ticket
    return (ticket.study, ticket.arguments, ticket.stamp) == (study, to_jsonable_python(work), stamp_of(work))


def _stop(job: Job) -> None:
    if job.worker is None:
        return
    deadline = time.monotonic() + _EXIT_SECONDS
    with suppress(psutil.Error):
        job.worker.kill()
        # Not wait(): the worker may be another server's child, and stay a zombie.
        # Its locks are freed with its last thread.
        while time.monotonic() < deadline and (
            job.worker.status() != psutil.STATUS_ZOMBIE or job.worker.num_threads() > 1
        ):
            time.sleep(0.01)


def _submit(
    jobs: Mapping[str, Job], study: Path, work: RunArguments | Extension, directory: Path
) -> JobStatus:
    folder = board_dir() / study.name
    # By folder, since some file systems take two spellings for one name.
    if earlier := next((j for j in jobs.values() if folder.exists() and j.folder.samefile(folder)), None):
        if earlier.active and _is_for(earlier, study, work):
            return status_of(earlier)
        if earlier.active:
            raise StudyError(
                f"'{study.name}' is already {earlier.note.state} with other settings or data. "
                "Wait for it, cancel it, or choose another name."
            )
        _stop(earlier)  # it has written its last note, and may still be shutting down
    note, token = Note(state="running", message="Starting"), uuid.uuid4().hex
    if any(job.active for job in jobs.values()):
        note = Note(state="queued", message="Waiting for its turn")
    try:
        folder.mkdir(exist_ok=True)
        (folder / job_board.RESERVE).write_bytes(os.urandom(_RESERVE_BYTES))
        (folder / job_board.CANCELLED).unlink(missing_ok=True)
        if isinstance(work, RunArguments):
            (folder / job_board.BEFORE).unlink(missing_ok=True)
        write.save_record(folder / job_board.NOTE, note)
        pid = _launch(folder, token, directory)
    except OSError as error:
        raise StudyError(
            f"Cannot start a worker in {folder}: {error.strerror}. Free some space or memory, and try again."
        ) from error
    ticket = Ticket(
        study=study,
        kind="run" if isinstance(work, RunArguments) else "extend",
        arguments=to_jsonable_python(work),
        stamp=stamp_of(work),
        directory=directory,
        place=1 + max((job.ticket.place for job in jobs.values()), default=0),
        created=time.time(),
        pid=pid,
        token=token,
    )
    write.save_record(folder / job_board.TICKET, ticket)
    return status_of(Job(folder, ticket, note, job_board.find_worker(pid, token)))


def _launch(folder: Path, token: str, directory: Path) -> int:
    """In a session of its own, so that Ctrl-C on the server does not reach it."""
    with (folder / job_board.LOG).open("wb") as log:
        worker = subprocess.Popen(
            python_command(train, folder.name, token),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=directory if directory.is_dir() else None,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    threading.Thread(target=worker.wait, daemon=True).start()  # or it would stay a zombie
    while worker.poll() is None and job_board.find_worker(worker.pid, token) is None:
        time.sleep(0.005)  # a new process shows its command line a moment late
    return worker.pid
