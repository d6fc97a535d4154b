"""Keeping an uploaded file where a worker can read it."""

import hashlib
import re
from pathlib import Path

from ..paths import data_dir, require_writable
from ..store.atomic import staged
from ..store.library import safe_name


def keep_upload(file_name: str, content: bytes) -> Path:
    """The same upload gives the same path. The name keeps its endings, which tell the readers its format."""
    require_writable("keep an upload")
    name = re.split(r"[/\\]", file_name)[-1]
    endings = re.search(r"(\.[A-Za-z0-9]{1,10}){0,3}\Z", name)
    stem, ending = (name[: endings.start()], endings.group()) if endings else (name, "")
    folder = data_dir() / "uploads" / hashlib.blake2b(content, digest_size=12).hexdigest()
    file = folder / (safe_name(stem, "upload") + ending)
    if not file.is_file():
        with staged(file) as scratch:
            scratch.write_bytes(content)
    return file
