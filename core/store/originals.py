"""Exact copies of the files that a study was made from, for writing corrections into. They are never exported."""

import re
import shutil
from pathlib import Path

from ..corpus import Corpus
from ..data.files.content import ZIP_MAGIC, read_bytes
from ..data.write_back import WRITABLE
from . import layout
from .atomic import staged

_PACKED = re.compile(r"(?<=.)\.(gz|bz2|xz)$", re.IGNORECASE)


def keep_originals(study: Path, corpus: Corpus) -> None:
    """All of them, unpacked, or none. A benchmark's files are not the user's."""
    shutil.rmtree(study / layout.ORIGINALS, ignore_errors=True)
    own = {split: each.path for split, each in corpus.origins.items() if each.path}
    is_writable = all(each.format in WRITABLE for each in corpus.origins.values())
    if corpus.about.title or not (own and is_writable and all(map(Path.is_file, own.values()))):
        return
    contents = {Path(split, _PACKED.sub("", path.name)): read_bytes(path) for split, path in own.items()}
    if not any(each.startswith(ZIP_MAGIC) for each in contents.values()):
        with staged(study / layout.ORIGINALS) as scratch:
            for name, content in contents.items():
                (scratch / name).parent.mkdir(parents=True)
                (scratch / name).write_bytes(content)


def originals(study: Path) -> dict[str, Path]:
    """By split."""
    files = study.glob(f"{layout.ORIGINALS}/*/[!.]*")
    return {file.parent.name: file for file in sorted(files, reverse=True)}
