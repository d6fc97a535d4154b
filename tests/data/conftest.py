import os
from collections.abc import Callable
from pathlib import Path

import pytest

from core.corpus import Corpus
from core.data.catalogue import fetch
from core.data.load import load_corpus
from core.data.options import ReadOptions

_REAL_DATA = os.environ.get("WORTHIT_DATA_DIR")


@pytest.fixture(autouse=True)
def isolated_from_real_sources(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    """No test here sees the user's data or cache, or an address it did not set up itself."""
    for name in ("WORTHIT_DATA_DIR", "HF_ENDPOINT", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WORTHIT_HOME", str(tmp_path / ".home"))
    monkeypatch.setattr(fetch, "GITHUB", "unset")
    monkeypatch.setattr(fetch, "HUB", "unset")


@pytest.fixture
def real_data(monkeypatch: pytest.MonkeyPatch) -> Path:
    if not _REAL_DATA:
        pytest.skip("WORTHIT_DATA_DIR is not set, so the real datasets are not at hand")
    monkeypatch.setenv("WORTHIT_DATA_DIR", _REAL_DATA)
    return Path(_REAL_DATA)


@pytest.fixture
def write(tmp_path: Path) -> Callable[[str, str | bytes], Path]:
    def write_file(name: str, content: str | bytes) -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def read(write: Callable[[str, str | bytes], Path]) -> Callable[..., Corpus]:
    def read_content(content: str | bytes, name: str = "data.txt", **options: object) -> Corpus:
        return load_corpus(write(name, content), options=ReadOptions(**options))

    return read_content
