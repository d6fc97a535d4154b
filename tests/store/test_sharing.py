"""What is made for sharing holds what the docs say. Markers are planted, and every byte is searched."""

import io
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import core
from core.models.contenders.workspace import load_encoder
from core.shipping.serving.footprints import Footprints
from core.store.library import open_study
from core.store.manage import restore_plan
from core.store.sharing import SharedStudy
from core.store.write import save_manifest
from tests.tickets import COPIES, tickets

FOLDER, ROW, COLUMN, SHARED_WORD, ADDED = "zqfolder", "zqrow", "zqcolumn", "zqshared", "zqadded"


@pytest.fixture(scope="module")
def original(new_home, tmp_path_factory, tiny_bert, brief_training):
    """Of files, added rows, an encoder and word vectors in a marked folder."""
    folder = tmp_path_factory.mktemp("work") / FOLDER
    shutil.copytree(load_encoder(tiny_bert, "cpu", None).folder, folder / "encoder")
    frame = tickets()[:140]
    frame = frame.assign(message=frame["message"] + [f" {ROW}{row:03}x" for row in range(len(frame))])
    frame.loc[COPIES[0] + 1, "message"] = frame["message"][COPIES[0]]  # a conflict, which a warning quotes
    is_hard = frame["queue"].isin(["shipping", "delivery"])
    frame["message"] += np.where(is_hard, f" {SHARED_WORD}", "")
    frame["desk"] = np.where(is_hard, f"{COLUMN}-a", f"{COLUMN}-b")
    frame.to_csv(folder / "tickets.csv", index=False)
    (folder / "vectors.txt").write_text("refund 1 0\npassword 0 1\nparcel 1 1\n")
    more = tickets()[140:200].query("queue != ''")
    more.assign(message=more["message"] + f" {ADDED}1")[:20].to_csv(folder / "extra.csv", index=False)
    (folder / "more.txt").write_text("".join(f"{text!r} {ADDED}2\n" for text in more["message"][20:]))
    with brief_training() as patch:
        patch.setattr(Footprints, "start", lambda self, each: None)  # a process each
        patch.setenv("WORTHIT_HOME", str(new_home()))
        patch.chdir(folder.parent)
        report = core.run(
            f"{FOLDER}/tickets.csv",
            options=core.ReadOptions(text="message", label="queue"),
            preset="look",
            embeddings=[
                "tfidf",
                f"{FOLDER}/encoder",
                str(folder / "vectors.txt"),
                f"taught:{FOLDER}/encoder@0",
            ],
            unlabelled=folder / "more.txt",
            extra_train=f"{FOLDER}/extra.csv",
            fractions=[1],
            device="cpu",
        )
        core.save_slice(report, "Desk", [f"text has {SHARED_WORD}"])
    return report.path, folder


@pytest.fixture
def study(original, home):
    return shutil.copytree(original[0], home / "studies" / "mine")


def unpacked(file):
    """Every byte, with those of compressed tables."""
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    tables = (pq.read_table(io.BytesIO(each)) for name, each in members.items() if name.endswith(".parquet"))
    values = (repr((table.to_pydict(), table.schema.metadata)).encode() for table in tables)
    return b"".join([file.read_bytes(), *members.values(), *values]).decode("latin-1")


def test_the_report_quotes_six_texts_at_most_and_no_column_or_path(study, original, cli, tmp_path):
    stored = (study / "study.json").read_text()
    assert FOLDER in stored and open_study(study).dataset.warnings
    assert any(COLUMN in each.name for each in core.report(study).groups)
    assert cli("report", study, "--html", tmp_path / "a.html").returncode == 0
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert 0 < len(set(re.findall(rf"{ROW}\d+", page))) <= 6
    assert not [each for each in (FOLDER, COLUMN, ADDED, str(study), str(original[1].parent)) if each in page]
    assert "worthit run tickets.csv" in page and "Data warnings left out" in page


def test_a_report_without_text_quotes_nothing(study, cli, tmp_path):
    assert cli("report", study, "--html", tmp_path / "a.html", "--no-text").returncode == 0
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "zq" not in page and core.report(study).recommendation.action in page
    assert "--html" in cli("report", study, "--no-text").stderr


def test_an_export_holds_no_path_and_finds_local_models_in_the_working_folder(
    study, original, tmp_path, monkeypatch
):
    core.export_study(study, tmp_path / "a.zip")
    content = unpacked(tmp_path / "a.zip")
    assert all(each in content for each in (ROW, f"{ADDED}1", f"{ADDED}2"))
    assert FOLDER not in content and str(original[1].parent) not in content
    copy, keys = core.import_study(tmp_path / "a.zip", name="copy"), list(core.report(study).contenders)
    monkeypatch.chdir(original[1])
    assert core.predict(copy, ["a refund"], embeddings=keys) == core.predict(
        study, ["a refund"], embeddings=keys
    )


def test_an_export_without_text_holds_only_heads_on_frozen_encoders(
    study, original, tmp_path, monkeypatch, brief_training
):
    core.export_study(study, tmp_path / "a.zip", with_text=False)
    assert not re.search("|".join((FOLDER, ROW, COLUMN, SHARED_WORD, ADDED)), unpacked(tmp_path / "a.zip"))
    copy, before = core.import_study(tmp_path / "a.zip", name="copy"), core.report(study)
    models = {file.parents[1].name for file in copy.rglob("*.safetensors")}
    assert (
        models
        == {each.embedding for each in before.ladder if each.contextual and not each.parts}
        != set(before.contenders)
    )
    with pytest.raises(core.WorthitError, match="attach the text, and run: worthit extend copy"):
        core.predict(copy, ["a refund"], embeddings=["tfidf"])
    with pytest.raises(core.WorthitError, match="worthit attach"):
        core.extend(copy)
    assert core.report(copy).ladder == before.ladder

    monkeypatch.chdir(original[1])
    core.attach(copy, "tickets.csv")
    with brief_training() as patch:
        patch.setattr(Footprints, "start", lambda self, each: None)
        assert core.extend(copy, device="cpu").ladder == before.ladder
    asked = (core.predict(each, ["a refund"], embeddings=["tfidf"]) for each in (copy, study))
    assert next(asked) == next(asked)


@pytest.mark.parametrize("name", ["sentences", "tagging"])
def test_word_hashes_and_taggers_of_an_older_study_are_left_out_too(name, tmp_path):
    core.export_study(
        Path(__file__).parents[1] / "release" / "format-1" / name, tmp_path / "a.zip", with_text=False
    )
    files = zipfile.ZipFile(tmp_path / "a.zip").namelist()
    models = {file.split("/")[1] for file in files if file.endswith(".safetensors")}
    assert models == ({"bert", "majority"} if name == "sentences" else set())


@pytest.mark.parametrize(
    ("given", "shared"),
    [
        (
            "/home/ann/a.csv --test ~/b/t.csv --unlabelled u/more.txt",
            "a.csv --test t.csv --unlabelled more.txt",
        ),
        (
            "a.csv --embeddings tuned:/m/e@2 --extra-train /x/e.csv",
            "a.csv --embeddings tuned:./e@2 --extra-train e.csv",
        ),
        (r"'C:\Users\ann\a.csv' --label a/b --fractions 1/4,1", "a.csv --label a/b --fractions 1/4,1"),
        ("clients/acme/ --encoder models/bert", "acme --encoder ./bert"),
        (
            "owner/reviews --embeddings bert,finetuned:adapted:/m/e",
            "owner/reviews --embeddings bert,finetuned:adapted:./e",
        ),
    ],
)
def test_commands_keep_all_but_their_folders(study, given, shared):
    manifest = open_study(study).manifest
    dataset = manifest.dataset.model_copy(
        update={"credit": "Hugging Face dataset owner/reviews, config default"}
    )
    save_manifest(
        study, manifest.model_copy(update={"commands": (f"worthit run {given}",), "dataset": dataset})
    )
    assert shlex.split(SharedStudy(study, True).manifest.commands[0])[2:] == shared.split()


def test_withdrawing_an_extension_keeps_the_folds_that_were_trained_before_it(study):
    before = sorted(study.glob("look/runs/*/*"))
    assert any("-fold" in each.name for each in before)
    restore_plan(study, open_study(study).manifest)
    assert sorted(study.glob("look/runs/*/*")) == before
