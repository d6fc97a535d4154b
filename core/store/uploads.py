"""Keeping an uploaded file where a worker can read it, for as long as a study or a job names it."""

import hashlib
import re
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..paths import data_dir, require_writable, studies_dir
from . import job_board, layout
from .atomic import staged
from .library import is_study, safe_name

_ABANDONED_SECONDS = 3600


def uploads_dir() -> Path:
    return data_dir() / "uploads"


def keep_upload(file_name: str, content: bytes) -> Path:
    """The same upload gives the same path. The name keeps its endings, which tell the readers its format."""
    require_writable("keep an upload")
    name = re.split(r"[/\\]", file_name)[-1]
    endings = re.search(r"(\.[A-Za-z0-9]{1,10}){0,3}\Z", name)
    stem, ending = (name[: endings.start()], endings.group()) if endings else (name, "")
    folder = uploads_dir() / hashlib.blake2b(content, digest_size=12).hexdigest()
    file = folder / (safe_name(stem, "upload") + ending)
    if not file.is_file():
        with staged(file) as scratch:
            scratch.write_bytes(content)
    return file


def named_in(file: Path) -> set[str]:
    """The uploads in a manifest or a ticket. It is searched as bytes, since it may be damaged."""
    with suppress(OSError):
        content = file.read_bytes()
        return {folder.name for folder in uploads_dir().glob("*/") if folder.name.encode() in content}
    return set()


def forget_failed_starts(released: Collection[str]) -> None:
    """A job that ended before it made a study would keep these uploads for good, only so that it can be resumed."""
    with job_board.board() as jobs:
        for job in jobs.values():
            is_idle = not (job.active or is_study(job.ticket.study))
            if is_idle and named_in(job.folder / job_board.TICKET).intersection(released):
                job_board.remove(job.folder)


def clear_uploads(released: Collection[str] = ()) -> None:
    """Removes those that were just let go, and those left for an hour, unless a study or a job uses them."""
    since = time.time() - _ABANDONED_SECONDS
    with suppress(FileNotFoundError):  # another page is clearing them
        due = {each.name for each in uploads_dir().iterdir() if each.stat().st_mtime < since} | {*released}
        if not due:
            return
        with job_board.board() as jobs:
            users = [job.folder / job_board.TICKET for job in jobs.values()]
            users += [texts.with_name(layout.MANIFEST) for texts in studies_dir().glob(f"*/{layout.TEXTS}")]
            for name in due.difference(*map(named_in, users)):
                shutil.rmtree(uploads_dir() / name, ignore_errors=True)
