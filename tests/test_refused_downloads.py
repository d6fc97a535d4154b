"""The real Hub and conda clients against a server on loopback that refuses, limits and mirrors."""

import hashlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from core import downloads
from core.data.catalogue import fetch
from core.data.load import load_corpus
from core.errors import DataError, ModelError
from core.models.embeddings import sources

COMMIT = "a" * 40
NAME = "en_core_web_sm"
BUSY = (429, b"", {"Retry-After": "0"})


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        path = self.path.partition("?")[0]
        self.server.asked.append(path)
        replies = next(
            (own for end, own in self.server.replies.items() if path.endswith(end)), [(404, b"", {})]
        )
        status, body, headers = replies.pop(0) if replies[1:] else replies[0]
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = answer

    def log_message(self, *_):
        pass


def as_json(value):
    return 200, json.dumps(value).encode(), {}


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        server.replies = {
            "/owner/model/revision/main": [as_json({"id": "owner/model", "sha": COMMIT})],
            f"/tree/{COMMIT}": [as_json([{"type": "file", "path": "w.bin", "size": 2, "oid": COMMIT}])],
            "/w.bin": [(200, b"ok", {"X-Repo-Commit": COMMIT, "ETag": COMMIT})],
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("HF_HUB", "CONDA", "MAMBA"):
            monkeypatch.delenv(f"{name}_OFFLINE", raising=False)
            monkeypatch.delenv(f"{name}_CHANNEL_ALIAS", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("WORTHIT_HOME", str(tmp_path / "home"))
        monkeypatch.setattr("huggingface_hub.get_token", lambda: None)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(fetch, "GITHUB", server.url)
        monkeypatch.setattr(downloads, "_CONDA_SETTINGS", [str(tmp_path / "condarc")])
        monkeypatch.setattr(sources, "_installed", lambda name: None)
        yield server
        server.shutdown()


def snapshot():
    return sources.hub_snapshot("owner/model", None, [], ["*.bin"])


def test_a_model_is_asked_for_again_after_a_429(server):
    server.replies["/owner/model/revision/main"][:0] = [BUSY, BUSY]
    assert (snapshot() / "w.bin").read_bytes() == b"ok"


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        ("/owner/model/revision/main", BUSY, r"too many requests \(HTTP 429\)"),
        ("/w.bin", (401, b"", {"X-Error-Code": "GatedRepo"}), "gated.*accept the terms.*HF_TOKEN"),
        ("/owner/model/revision/main", (401, b"", {"X-Error-Code": "RepoNotFound"}), "no such repository"),
    ],
)
def test_a_refused_model_keeps_its_cause(server, path, reply, cause):
    server.replies[path] = [reply]
    with pytest.raises(ModelError, match=cause):
        snapshot()


def test_a_dataset_is_asked_for_again_and_a_lasting_429_is_no_missing_file(server):
    server.replies["/datasets/owner/rows"] = [BUSY]
    with pytest.raises(DataError, match=r"^owner/rows: The Hub still refuses too many requests"):
        load_corpus("owner/rows")
    assert len(server.asked) == 4


@pytest.fixture
def mirror(server, monkeypatch):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
        archive.addfile(tarfile.TarInfo(f"site-packages/{NAME}/{NAME}-3.8.0/meta.json"))
    checksum, file = hashlib.sha256(packed.getvalue()).hexdigest(), f"spacy-model-{NAME}-3.8.0-0.tar.bz2"
    record = {"name": f"spacy-model-{NAME}", "version": "3.8.0", "build": "0", "build_number": 0}
    index = {"packages": {file: record | {"sha256": checksum, "subdir": "noarch"}}}
    server.replies["/m/conda-forge/noarch/repodata.json"] = [as_json(index)]
    server.replies[f"/m/conda-forge/noarch/{file}"] = [(200, packed.getvalue(), {})]
    monkeypatch.setitem(sources.SPACY_PACKAGES, NAME, (checksum, 1))
    return f"{server.url}/m"


def pipeline():
    return sources.spacy_model(NAME, lambda folder: None, "do without")


@pytest.mark.parametrize(
    "setting",
    ["", "channel_alias: {}", "custom_channels:\n  conda-forge: {}/", "channels: ['{}/conda-forge']"],
)
def test_conda_forge_is_reached_through_its_mirror(mirror, monkeypatch, tmp_path, setting):
    (tmp_path / "condarc").write_text(setting.format(mirror))
    if not setting:
        monkeypatch.setenv("CONDA_CHANNEL_ALIAS", mirror)
    assert downloads.conda_forge_channel() == f"{mirror}/conda-forge"
    assert (pipeline() / "meta.json").is_file()


@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", "CONDA_OFFLINE", None])
def test_offline_asks_conda_forge_nothing(server, mirror, monkeypatch, tmp_path, variable):
    (tmp_path / "condarc").write_text(f"channel_alias: {mirror}\noffline: {not variable}")
    if variable:
        monkeypatch.setenv(variable, "1")
    with pytest.raises(ModelError, match=f"was not asked, as {variable or 'conda'}"):
        pipeline()
    assert not server.asked
