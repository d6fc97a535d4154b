"""An uploaded file as a path, for as long as it is read."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...errors import WorthitError
from ...store.library import safe_name


@contextmanager
def on_disk(upload: UploadedFile) -> Iterator[Path]:
    """Errors raised inside name the upload, and not its copy."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / ".".join(map(safe_name, Path(upload.name).name.rsplit(".", 2)))
        upload.seek(0)
        with file.open("wb") as copy:
            shutil.copyfileobj(upload, copy)
        try:
            yield file
        except WorthitError as error:
            raise type(error)(
                replace(error.finding, where=error.finding.where.replace(str(file), upload.name))
            ) from error
