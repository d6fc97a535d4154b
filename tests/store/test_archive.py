import io
import json
import re
import stat
import warnings
from dataclasses import replace
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile, ZipInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import core
from core import paths
from core.dashboard import jobs
from core.errors import DataError, StudyError
from core.store import archive
from core.store.archive import export_study, import_study
from core.store.library import last_change
from core.store.read import Study

PREDICTIONS = "runs/bert/1of1-seed0/predictions.parquet"


def zipped(file, members):
    with ZipFile(file, "w", ZIP_DEFLATED) as out, warnings.catch_warnings(action="ignore"):
        for name, content in members:
            out.writestr(name, content)
    return file


def parquet(table):
    buffer = io.BytesIO()
    pq.write_table(table, buffer)
    return buffer.getvalue()


@pytest.fixture
def bare(study, tmp_path):
    export_study(study, tmp_path / "bare.zip", with_text=False)
    return import_study(tmp_path / "bare.zip", "bare")


def test_a_round_trip_keeps_the_name_and_every_byte_but_the_paths(
    study, tmp_path, contents, new_home, monkeypatch
):
    (study / "notes.txt").write_text("not part of the study")
    export_study(study, tmp_path / "download (1).zip")
    (study / "notes.txt").unlink()
    monkeypatch.setenv("WORTHIT_HOME", str(new_home()))
    copy = import_study(tmp_path / "download (1).zip")
    assert copy == paths.studies_dir() / "mine"
    assert contents(copy) | {"study.json": b""} == contents(study) | {"study.json": b""}
    commands = tuple(re.sub(r"\S+/(?=private)", "", each) for each in Study(study).manifest.commands)
    assert Study(copy).manifest == Study(study).manifest.model_copy(update={"commands": commands})


def test_an_import_never_overwrites(study, tmp_path, contents):
    before = contents(study)
    export_study(study, tmp_path / "a.zip", with_text=False)
    with pytest.raises(StudyError, match="'mine' is taken"):
        import_study(tmp_path / "a.zip")
    with pytest.raises(StudyError, match="cannot name a study"):
        import_study(tmp_path / "a.zip", "../mine")
    assert contents(study) == before


def test_an_export_without_text_holds_none(study, tmp_path):
    assert "Zanzibar" in (study / "study.json").read_text()
    pq.write_table(pa.table({"text": ["Zanzibar"], "gold": [0]}), study / "diagnostic.parquet")
    export_study(study, tmp_path / "a.zip", with_text=False)
    strings = set()
    with ZipFile(tmp_path / "a.zip") as exported:
        for name in exported.namelist():
            content = exported.read(name)
            assert b"Zanzibar" not in content
            if name.endswith(".parquet"):
                schema = pq.read_schema(io.BytesIO(content))
                strings |= {field.name for field in schema if "string" in str(field.type)}
    assert strings == {"id", "split"}


def test_a_study_without_text_gives_the_same_results_and_says_how_to_attach(study, bare):
    whole, without = core.report(study), core.report(bare)
    # Without a first look, the training rows' labels are judged by their words.
    needing_text = ("dataset", "groups", "likely_label_errors")
    left_out = {name: getattr(whole, name) for name in ("path", "commands", *needing_text)}
    assert replace(without, **left_out) == whole
    assert {group.by for group in whole.groups} - {group.by for group in without.groups} == {"length"}
    assert (Study(study).has_text, Study(bare).has_text) == (True, False)
    for needs_text in (lambda: Study(bare).all_texts, lambda: jobs.extend(bare, seeds=2)):
        with pytest.raises(StudyError, match=r"worthit attach .*bare DATA"):
            needs_text()


def test_text_attaches_from_a_reordered_file(study, bare, private_file, tmp_path):
    header, *rows = private_file.read_text(encoding="utf-8").splitlines()
    shuffled = tmp_path / "other.csv"
    shuffled.write_text("\n".join([header, *reversed(rows)]), encoding="utf-8")
    assert jobs.attach(bare, shuffled) == bare
    assert Study(bare).all_texts == Study(study).all_texts
    assert Study(bare).dataset.warnings == Study(study).dataset.warnings
    with pytest.raises(StudyError, match="already has its text"):
        core.attach(bare, shuffled)


def test_another_dataset_does_not_attach(bare, reviews_file):
    with pytest.raises(DataError, match="lacks 2 of the study's 152 texts"):
        jobs.attach(bare, reviews_file)
    assert not Study(bare).has_text


def test_a_bundled_study_gets_its_text_in_the_cache(bare, private_file, tmp_path, monkeypatch):
    monkeypatch.setattr("core.paths.BUNDLED", tmp_path / "bundled")
    (tmp_path / "bundled").mkdir()
    bundled = bare.rename(tmp_path / "bundled" / "shipped")
    files, changed = sorted(bundled.rglob("*")), last_change(bundled)
    assert core.attach(bundled, private_file) == bundled
    assert Study(bundled).has_text and sorted(bundled.rglob("*")) == files
    assert last_change(bundled) != changed
    core.export_study(bundled, tmp_path / "copy.zip")
    assert Study(core.import_study(tmp_path / "copy.zip")).all_texts == Study(bundled).all_texts


def test_only_a_catalogue_study_knows_its_own_dataset(bare):
    with pytest.raises(DataError, match="not in the catalogue"):
        core.attach(bare)


def link(name):
    member = ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def bzipped(name):
    member = ZipInfo(name)
    member.compress_type = ZIP_BZIP2
    return member


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        ("../escaped.json", "no part of a study"),
        ("runs/../../escaped/1of1-seed0/run.json", "no part of a study"),
        ("{tmp}/study.json", "no part of a study"),
        ("..\\study.json", "no part of a study"),
        ("runs/bert/1of1-seed0/model.pkl", "no part of a study"),
        ("study.json\n", "no part of a study"),
        ("study.json", "two files of one name"),
        (link("diagnostic.parquet"), "a link"),
        (bzipped("diagnostic.parquet"), "compressed in an unusual way"),
    ],
    ids=lambda value: getattr(value, "filename", value),
)
def test_only_the_known_layout_is_unpacked(original, contents, tmp_path, member, cause):
    member = member.format(tmp=tmp_path) if isinstance(member, str) else member
    file = zipped(tmp_path / "a.zip", [*contents(original).items(), (member, b"{}")])
    with pytest.raises(StudyError, match=cause):
        import_study(file)
    assert list(tmp_path.iterdir()) == [file]
    assert not paths.studies_dir().exists()


def manifest_with(**changes):
    return lambda files: {"study.json": json.dumps(json.loads(files["study.json"]) | changes)}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda files: {"study.json": None}, "has no study.json"),
        (lambda files: {"study.json": b"[" * 100_000}, "damaged"),
        (lambda files: {"study.json": b"[]"}, "damaged"),
        (lambda files: {"study.json": b" " * (9 << 20)}, "too large"),
        (manifest_with(format_version=99), r"format 99.*Upgrade worthit"),
        (manifest_with(fractions=["1e999999999"]), "damaged"),
        (manifest_with(fractions=["1/0"]), "damaged"),
        (manifest_with(contenders=[]), "plans 0 runs"),
        (manifest_with(commands=[]), "no command"),
        (lambda files: {"examples.parquet": None}, r"a.zip/examples.parquet is missing"),
        (lambda files: {"metrics/1of1.parquet": None}, "metrics are missing"),
        (lambda files: {"texts.parquet": files["examples.parquet"]}, "other columns"),
        (lambda files: {PREDICTIONS: files[PREDICTIONS][:-20]}, "damaged"),
        (
            lambda files: {PREDICTIONS: parquet(pa.table({"predicted": [0] * 99}))},
            "predictions.parquet is damaged",
        ),
        (lambda files: {"runs/bert/1of1-seed0/model.safetensors": b"junk"}, "model.safetensors is damaged"),
        (
            lambda files: {"runs/bert/1of1-seed0/run.json": files["runs/bert/1of4-seed0/run.json"]},
            "wrong folder",
        ),
    ],
)
def test_a_malformed_study_is_refused_and_leaves_nothing(original, contents, tmp_path, change, cause):
    files = contents(original)
    members = [(name, content) for name, content in (files | change(files)).items() if content is not None]
    with pytest.raises(StudyError, match=cause):
        import_study(zipped(tmp_path / "a.zip", members))
    assert not list(paths.studies_dir().glob("*"))


def test_a_damaged_or_oversized_zip_is_refused(study, tmp_path, monkeypatch):
    file = tmp_path / "a.zip"
    export_study(study, file)
    whole = file.read_bytes()
    middle = len(whole) // 2
    for content, cause in (
        (whole[:middle], "not a whole zip"),
        (whole[:middle] + b"junk" + whole[middle + 4 :], "damaged"),
    ):
        file.write_bytes(content)
        with pytest.raises(StudyError, match=cause):
            import_study(file, "copy")
    file.write_bytes(whole)
    monkeypatch.setattr(archive, "MOST_BYTES", 10_000)
    with pytest.raises(StudyError, match="the limits are"):
        import_study(file, "copy")
    assert list(paths.studies_dir().iterdir()) == [study]


def test_the_commands_export_and_import(study, cli, tmp_path):
    assert cli("export", "mine", tmp_path / "a.zip", "--no-text").returncode == 0
    assert "Imported copy." in cli("import", tmp_path / "a.zip", "--name", "copy").stdout
    assert not Study(study.with_name("copy")).has_text
