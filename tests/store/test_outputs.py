"""No output replaces an input, a study's file or another output."""

import io
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import core
from core.store import notes
from core.store.library import open_study
from core.training.request import Source
from tests.tickets import read_csv, tickets

FORMAT_1 = Path(__file__).parents[1] / "release" / "format-1"
COMMANDS = {
    "html": lambda study: ["report", study, "--html"],
    "examples": lambda study: ["report", study, "--examples"],
    "corrected": lambda study: ["report", study, "--corrected"],
    "export": lambda study: ["export", study],
    "diff": lambda study: ["diff", study, study, "--rows"],
    "predict": lambda study: ["predict", study, "new.txt", "--out"],
    "next": lambda study: ["next", study, "new.txt", "--out"],
}


def look(data, out):
    return core.run(data, out, preset="look", embeddings=["tfidf"], fractions=[1], device="cpu").path


def labelled():
    return tickets()[20:100][["message", "queue"]].set_axis(["text", "label"], axis=1)


@pytest.fixture(scope="module")
def made(new_home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "data").mkdir()
    labelled()[:60].to_csv(folder / "data" / "train.csv", index=False)
    labelled()[60:].to_csv(folder / "data" / "test.csv", index=False)
    (folder / "new.txt").write_text("a refund please\nmy password is locked\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(new_home()))
        patch.chdir(folder)
        notes.decide(open_study(look("data", "study")), notes.RowDecision(action="drop", rows=(0,)))
    return folder


@pytest.fixture
def project(made, tmp_path, monkeypatch):
    """The study and its data have moved since it was made."""
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "moved"))
    Path("data").rename("renamed")
    shutil.copytree(FORMAT_1 / "sentences", "old")
    shutil.copy(FORMAT_1 / "sentences.csv", "old-input.html")
    return Path.cwd()


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_replaces_an_input_or_a_studys_file(project, cli, contents, command):
    Path("soft.csv").symlink_to("renamed/train.csv")
    Path("hard.csv").hardlink_to("renamed/test.csv")
    Path("linked").symlink_to("study", target_is_directory=True)
    inputs = ["renamed/train.csv", "renamed/test.csv", "soft.csv", "hard.csv", "new.txt", "old-input.html"]
    own = ["study/review/decisions.json", "linked/study.json", "study/slices.json", "old/runs/new.csv"]
    before = contents(project)
    for target in (*inputs, *own, ".", "new.txt/under.csv"):
        for study in ("study", "old"):
            result = cli(*COMMANDS[command](study), target)
            assert (result.returncode, result.stderr.startswith(f"Error: '{target}' ")) == (2, True)
    assert contents(project) == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_refreshes_its_own_output_and_no_others(project, cli, command):
    out = Path("out.zip" if command in ("export", "corrected") else "out.csv")
    out.touch()
    assert cli(*COMMANDS[command]("study"), out).returncode == 0
    out = out.rename(f"moved{out.suffix}")
    first = out.stat().st_ino
    assert cli(*COMMANDS[command]("study"), out).returncode == 0 and out.stat().st_ino != first
    if command != "diff":  # which has found no rows
        assert cli(*COMMANDS["diff"]("study"), out).returncode == 2


def test_an_output_is_kept_once_it_is_edited_or_studied(project):
    core.export_corrected("old", "edited.csv")
    with Path("edited.csv").open("a") as file:
        file.write("One more row,positive\n")
    core.export_corrected("old", "studied.csv")
    look("studied.csv", "second")
    for name in ("edited.csv", "studied.csv"):
        with pytest.raises(core.WorthitError, match="may be your data"):
            core.export_corrected("old", name)


def test_an_output_is_kept_once_a_study_learns_from_it(project):
    core.export_corrected("old", "extra.csv")
    rows = pd.read_csv("extra.csv")
    rows.assign(text=rows["text"].str[::-1]).to_csv("own.csv", index=False)
    core.run("own.csv", "third", extra_train="extra.csv", embeddings=["probe:majority"], fractions=[1])
    with pytest.raises(core.WorthitError, match="may be your data"):
        core.export_corrected("old", "extra.csv")


@pytest.mark.parametrize("html", ["rows.csv", "./study/../rows.csv", "rows.csv/in.html", "new.txt"])
def test_nothing_is_written_where_one_of_several_outputs_is_refused(project, cli, contents, html):
    before = contents(project)
    assert cli("report", "study", "--examples", "rows.csv", "--html", html).returncode == 2
    assert contents(project) == before


@pytest.mark.parametrize("keeps_column", [True, False])
def test_a_one_hot_row_takes_a_class_that_its_own_file_lacks(tmp_path, keeps_column):
    frame = labelled()
    hot = pd.concat([frame["text"], pd.get_dummies(frame["label"], prefix="is")], axis=1)
    test = hot[60:][~hot[60:]["is_login"]]
    hot[:60].to_csv(tmp_path / "train.csv", index=False)
    (test if keeps_column else test.drop(columns="is_login")).to_csv(tmp_path / "test.csv", index=False)
    study = open_study(look(tmp_path, tmp_path / "study"))
    notes.decide(study, notes.RowDecision(action="relabel", rows=(study.span("test")[0],), label="login"))
    core.export_corrected(study.path, tmp_path / "fixed.zip")
    files = zipfile.ZipFile(io.BytesIO((tmp_path / "fixed.zip").read_bytes()))
    first = read_csv(files.open("test.csv")).iloc[0].drop("text")
    assert first.to_dict() == {name: str(name == "is_login") for name in hot.columns[1:]}
    files.extractall(tmp_path / "fixed")
    assert Source(tmp_path / "fixed").load().test[0].label == "login"
