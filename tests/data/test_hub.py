"""The real `datasets` library against a small Hub on loopback."""

import hashlib
import io
import json
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.data import limits
from core.data.catalogue.hub import ConfigError, HubOptions, hub_copy, hub_id
from core.data.load import load_corpus, training_file
from core.errors import DataError

CARD = """---
configs:
- config_name: mood
  data_files:
  - {split: train, path: mood/train.parquet}
  - {split: validation, path: mood/validation.parquet}
  - {split: test, path: mood/test.parquet}
- config_name: names
  data_files:
  - {split: train, path: names/train.parquet}
dataset_info:
- config_name: mood
  features:
  - {name: sentence, dtype: string}
  - {name: label, dtype: {class_label: {names: [negative, positive]}}}
- config_name: names
  features:
  - {name: tokens, list: string}
  - {name: ner_tags, list: {class_label: {names: [O, B-PER, I-PER]}}}
---
"""


def parquet(**columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue()


def moods(*labels, word):
    return parquet(sentence=[f"this is {word} number {n}" for n in range(len(labels))], label=labels)


def repositories():
    return {
        "acme/bench": {
            "README.md": CARD.encode(),
            "mood/train.parquet": moods(0, 1, 1, -1, word="train"),
            "mood/validation.parquet": moods(1, 0, word="validation"),
            "mood/test.parquet": moods(-1, -1, -1, word="test"),
            "names/train.parquet": parquet(tokens=[["Ada", "King", "ran"]], ner_tags=[[1, 2, 0]]),
        },
        "acme/plain": {
            "README.md": b"Reviews",
            "data.csv": b"text,label\nit boils fast,1\nit leaks a lot,-1\n",
        },
        "acme/scripted": {"README.md": b"Old", "scripted.py": b"raise SystemExit('ran')"},
    }


class Hub(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        parts = unquote(url.path).removeprefix("/api").split("/")[2:]
        name, (action, _, *path) = "/".join(parts[:2]), [*parts[2:], "", ""]
        path = "/".join(filter(None, path))
        self.server.asked.append((self.command, action, path))
        files = self.server.repositories.get(name)
        if files is None:
            return self.send(401, b"{}", {"X-Error-Code": "RepoNotFound"})
        commit = hashlib.sha1(b"".join(files.values())).hexdigest()
        entries = {
            file: {"type": "file", "path": file, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for file, data in files.items()
        }
        folders = {file.split("/")[0] for file in files if "/" in file}
        entries |= {folder: {"type": "directory", "path": folder, "oid": commit} for folder in folders}
        if action == "resolve" and path in files:
            return self.send(200, files[path], {"X-Repo-Commit": commit, "ETag": entries[path]["oid"]})
        if action in ("", "revision"):
            found = {"id": name, "sha": commit, "tags": ["license:cc-by-4.0"]}
        elif action == "tree" and (not path or path in folders):
            deep = "recursive=true" in url.query.lower()
            found = [e for at, e in entries.items() if at.rpartition("/")[0] == path or (deep and not path)]
        elif action == "paths-info":
            asked = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["paths"]
            found = [entries[at] for at in asked if at in entries]
        else:
            return self.send(404, b"{}", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        return self.send(200, json.dumps(found).encode(), {})

    do_GET = do_HEAD = do_POST = answer

    def send(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.repositories, server.asked = repositories(), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setattr("huggingface_hub.get_token", lambda: None)
        yield server
        server.shutdown()


def test_class_names_are_kept_and_validation_stands_in_for_a_withheld_test(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", None)  # so that importing it in this process fails
    corpus = load_corpus("acme/bench", hub=HubOptions("mood"))
    assert [row.label for row in corpus.train] == ["negative", "positive", "positive"]
    assert [(row.text, row.label) for row in corpus.test] == [
        ("this is validation number 0", "positive"),
        ("this is validation number 1", "negative"),
    ]
    assert (corpus.name, corpus.dev, corpus.about.licence) == ("bench-mood", (), "cc-by-4.0")
    assert corpus.warnings == ("train.parquet: Left out 1 row without a label (row 4).",)
    assert hub_copy("acme/bench", "mood").usual_splits() == {
        "train": "train",
        "dev": "",
        "test": "validation",
    }

    hub.asked.clear()
    chosen = load_corpus("acme/bench", hub=HubOptions("mood", {"train": "validation", "test": "train"}))
    assert (len(chosen.train), len(chosen.test)) == (2, 3)
    assert hub.asked == [("GET", "", "")]
    with pytest.raises(DataError, match=r"^acme/bench, test\.parquet: No row has a label"):
        load_corpus("acme/bench", hub=HubOptions("mood", {"test": "test"}))
    with pytest.raises(DataError, match=r"no such split\. It has train, validation, test"):
        load_corpus("acme/bench", hub=HubOptions("mood", {"test": "final"}))

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert load_corpus("acme/bench", hub=HubOptions("mood")) == corpus


def test_tag_names_are_kept(hub):
    (row,) = load_corpus("acme/bench", hub=HubOptions("names")).train
    assert (row.tokens, row.tags) == (("Ada", "King", "ran"), ("B-PER", "I-PER", "O"))


@pytest.mark.parametrize(("config", "cause"), [(None, "has several configs"), ("mod", "has no config 'mod'")])
def test_the_configs_are_offered(hub, config, cause):
    with pytest.raises(ConfigError, match=f"{cause}. Pass --config with one of: mood, names") as raised:
        load_corpus("acme/bench", hub=HubOptions(config))
    assert raised.value.configs == ("mood", "names")


def test_a_new_revision_or_a_damaged_copy_is_fetched_again(hub):
    assert load_corpus("acme/plain").label_counts() == {"1": 1, "-1": 1}
    hub.repositories["acme/plain"]["data.csv"] += b"it is very loud,-1\n"
    training_file("acme/plain").write_bytes(b"PAR1 cut short")
    assert load_corpus("acme/plain").label_counts() == {"1": 1, "-1": 2}


def test_a_loading_script_is_not_run(hub):
    with pytest.raises(DataError, match="scripts are no longer supported"):
        load_corpus("acme/scripted")


def test_a_large_dataset_is_refused_before_it_is_downloaded(hub, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    hub.repositories["acme/plain"]["data.csv"] += b"it is very loud,-1\n" * 200
    with pytest.raises(DataError, match="more than the limit of 3,000 bytes"):
        load_corpus("acme/plain")
    assert ("GET", "resolve", "data.csv") not in hub.asked


def test_a_mistyped_name_or_path_gives_one_message(hub, tmp_path, monkeypatch):
    with pytest.raises(DataError, match="acme/bnech: No such file, folder or Hub dataset"):
        load_corpus("acme/bnech")
    hub.asked.clear()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "exports").mkdir()
    for path in ("exprots/reviews.csv", "exports/reviews", "a/b/c", "./reviews"):
        with pytest.raises(DataError, match="No such file, folder or catalogue name"):
            load_corpus(path)
    assert hub.asked == []
    assert hub_id("https://huggingface.co/datasets/exports/reviews.csv/") == "exports/reviews.csv"


def test_a_silent_hub_is_given_up_on(monkeypatch):
    monkeypatch.setattr("core.downloads.PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr("huggingface_hub.get_token", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        start = time.monotonic()
        with pytest.raises(DataError, match="No such file or folder, and the Hub did not answer in time"):
            load_corpus("acme/bench")
    assert time.monotonic() - start < 5


def test_hub_options_are_checked():
    with pytest.raises(DataError, match="--config applies to Hub datasets only"):
        load_corpus("sample", hub=HubOptions("mood"))
    with pytest.raises(DataError, match="only train, dev and test"):
        HubOptions(splits={"validation": "dev"})
    with pytest.raises(DataError, match="one split twice"):
        HubOptions(splits={"dev": "validation", "test": "validation"})
