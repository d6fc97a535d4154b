import shutil

import pytest

import core
from core.store.library import open_study
from tests.tickets import tickets


@pytest.fixture(scope="session")
def quick_look():
    def run(data, out=None, embeddings=("tfidf",), **more):
        more.setdefault("options", core.ReadOptions(text="message", label="queue"))
        return core.run(data, out, preset="look", embeddings=embeddings, fractions=[1], device="cpu", **more)

    return run


@pytest.fixture(scope="session")
def tickets_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "tickets.csv"
    tickets().to_csv(file, index=False)
    return file


@pytest.fixture(scope="session")
def original(new_home, tickets_file, quick_look, tiny_bert):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(new_home()))
        return quick_look(tickets_file, embeddings=["tfidf", tiny_bert]).path


@pytest.fixture
def study(original, home):
    return open_study(shutil.copytree(original, home / "studies" / "tickets"))


@pytest.fixture
def stored_row(study):
    """From a row's place in the file."""
    ids = [dict(extra)["id"] for extra in study.all_texts["extra"].to_pylist()]
    return lambda place: ids.index(f"T-{place:03}")
