import csv
import shutil

import pytest

import core
from core import paths
from core.models.fitting.presets import PRESETS


@pytest.fixture(scope="session")
def private_file(reviews_file, tmp_path_factory):
    """Reviews with another column, and one text under two labels, which a warning quotes."""
    with reviews_file.open(encoding="utf-8", newline="") as source:
        rows = [(row["text"], row["label"]) for row in csv.DictReader(source)]
    rows += [("Zanzibar quokka confidential", label) for label in sorted({label for _, label in rows})]
    file = tmp_path_factory.mktemp("private") / "private.csv"
    with file.open("w", encoding="utf-8", newline="") as target:
        noted = [(*row, f"customer-{number}") for number, row in enumerate(rows)]
        csv.writer(target).writerows([("text", "label", "author"), *noted])
    return file


@pytest.fixture(scope="session")
def original(new_home, private_file, tiny_bert):
    """Trained once, with a brief recipe, from a file that is then gone."""
    home, recipes = new_home(), PRESETS["quick"].recipes
    brief = {"passes": 1, "min_steps": 20, "checks": 2, "rates": (3e-3,), "first_rates": (3e-3,)}
    data = shutil.copy(private_file, home)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        patch.setitem(recipes, "cnn", recipes["cnn"].model_copy(update=brief))
        report = core.run(data, embeddings="bert,random", encoder=tiny_bert, fractions="1/4,1", device="cpu")
    (home / private_file.name).unlink()
    return report.path


@pytest.fixture
def study(original, home):
    return shutil.copytree(original, paths.studies_dir() / "mine")


@pytest.fixture(scope="session")
def contents():
    """A folder's files by relative path, less its lock and the copies that no export has."""
    return lambda folder: {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in folder.rglob("[!.]*")
        if file.is_file() and "originals" not in file.parts
    }
