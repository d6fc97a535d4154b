"""The catalogue, with downloads from a server on loopback."""

import functools
import gzip
import hashlib
import http.server
import socket
import threading
import time
from urllib.parse import unquote, urlsplit

import pyarrow
import pyarrow.parquet
import pytest

from core.data.catalogue import fetch
from core.data.catalogue.checksums import SHA256
from core.data.catalogue.entries import CATALOGUE
from core.data.load import load_corpus
from core.data.options import ReadOptions
from core.errors import DataError
from core.paths import cache_dir

LINES = b"1 boils fast\n0 leaks a little\n"


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def point_at(monkeypatch, port):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for host in ("GITHUB", "HUB"):
        monkeypatch.setattr(fetch, host, f"http://127.0.0.1:{port}")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The folder that stands for both GitHub and the Hub."""
    folder = tmp_path / "site"
    folder.mkdir()
    with http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(QuietHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        point_at(monkeypatch, server.server_port)
        yield folder
        server.shutdown()


def published(site, name):
    """Where the site has each of the entry's files."""
    edition = CATALOGUE[name].editions[-1]
    files = [site / unquote(urlsplit(edition.url(path)).path[1:]) for path in edition.paths]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
    return files


def publish_parquet(site, name, columns):
    for file in published(site, name):
        pyarrow.parquet.write_table(pyarrow.table(columns), file)


@pytest.fixture
def published_cr(site, monkeypatch):
    monkeypatch.setitem(SHA256, "sentence/custrev.all", hashlib.sha256(LINES).hexdigest())
    (file,) = published(site, "cr")
    file.write_bytes(LINES)
    return file


def test_every_entry_is_credited_and_every_repository_file_has_a_checksum():
    for entry in CATALOGUE.values():
        assert all([entry.about.title, entry.about.credit, entry.about.licence])
        assert (entry.about.score == "f1") == (entry.about.positive_label is not None)
        for edition in entry.editions[-1:]:
            assert edition.address.startswith("{hub}/") or SHA256.keys() >= {*edition.paths}


@pytest.mark.parametrize("name", ["sample", "sample-entities"])
def test_the_samples_are_bundled(name):
    corpus = load_corpus(name)
    assert (corpus.name, corpus.kind, corpus.warnings) == (name, CATALOGUE[name].kind, ())
    assert "model-labelled" in corpus.about.credit


def test_a_download_is_cached_and_a_damaged_copy_fetched_again(published_cr):
    assert load_corpus("cr").label_counts() == {"1": 1, "0": 1}
    cached = cache_dir() / "datasets/sentence/custrev.all"
    cached.write_bytes(b"1 cut")
    assert len(load_corpus("cr").train) == 2
    published_cr.unlink()
    assert load_corpus("CR").about.label_names["1"] == "positive"


def test_wrong_bytes_are_refused_and_leave_nothing(published_cr):
    published_cr.write_bytes(b"<html>Sign in to the network</html>")
    with pytest.raises(DataError, match="checksum"):
        load_corpus("cr")
    assert not list((cache_dir() / "datasets/sentence").iterdir())


def test_the_data_folder_comes_first(published_cr, write, tmp_path, monkeypatch):
    write("own/sentence/custrev.all.gz", gzip.compress(LINES + b"1 pours well\n"))
    monkeypatch.setenv("WORTHIT_DATA_DIR", str(tmp_path / "own"))
    assert len(load_corpus("cr").train) == 3


def test_hub_mnli_gets_named_labels_and_dev_as_test(site):
    publish_parquet(
        site, "mnli", {"premise": ["a"] * 3, "hypothesis": ["b"] * 3, "label": [0, 1, 2], "idx": [0, 1, 2]}
    )
    corpus = load_corpus("mnli")
    assert [example.label for example in corpus.test] == ["entailment", "neutral", "contradiction"]
    assert (corpus.kind, len(corpus.dev), corpus.about.head, corpus.about.score) == (
        "pair",
        0,
        "bilstm",
        "mcc",
    )


@pytest.mark.parametrize("name", ["cola", "sst2", "mrpc", "qqp", "stsb", "qnli", "rte"])
def test_hub_glue_tasks(site, name):
    options = CATALOGUE[name].editions[-1].options
    texts = {column: ["one text", "another"] for column in (options.text, options.text_b) if column}
    publish_parquet(site, name, {**texts, "label": [0, 1], "idx": [0, 1]})
    corpus = load_corpus(name)
    assert (corpus.kind, corpus.regression) == (CATALOGUE[name].kind, name == "stsb")
    assert corpus.train[0].label == ("entailment" if name in ("qnli", "rte") else "0")


def test_hub_conll_gets_named_tags(site):
    columns = {
        "id": ["0"],
        "tokens": [["Ada", "Roa", "in", "Lima"]],
        "chunk_tags": [[11, 12, 13, 11]],
        "ner_tags": [[1, 2, 0, 5]],
    }
    publish_parquet(site, "conll2003", columns)
    assert load_corpus("conll2003").dev[0].tags == ("B-PER", "I-PER", "O", "B-LOC")


def test_a_missing_source_says_where_to_put_which_files(site):
    with pytest.raises(
        DataError, match=r"(?s)404.*WORTHIT_DATA_DIR.*sentence/TREC\.train\.all.*sentence/TREC\.test\.all"
    ):
        load_corpus("trec")


def test_a_silent_server_fails_soon_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "9999")
    monkeypatch.setattr("core.downloads.PATIENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        point_at(monkeypatch, silent.getsockname()[1])
        start = time.monotonic()
        with pytest.raises(DataError, match=r"(?s)in time.*glue/RTE/train\.parquet"):
            load_corpus("rte")
    assert time.monotonic() - start < 5


def test_a_path_wins_over_a_name_unless_it_is_a_folder_without_splits(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("sample/notes.txt", "nothing")
    assert load_corpus("sample").about.title == "Sample reviews"
    write("sample/train.txt", LINES)
    assert len(load_corpus("sample").train) == 2


def test_an_entry_takes_your_test_file_but_no_reading_options(published_cr, write):
    assert load_corpus("cr", test=write("mine.csv", "text,label\nHums,0\n")).test[0].text == "Hums"
    with pytest.raises(DataError, match="--label does not apply"):
        load_corpus("cr", options=ReadOptions(label="2"))
