"""`--ray` on a real two-node cluster on loopback."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from huggingface_hub import constants

import core
from core.store.read import Study

ROOT = Path(__file__).parents[1]
START_TWO_NODES = """
import signal
from ray.cluster_utils import Cluster
cluster, node = Cluster(), {"node_ip_address": "127.0.0.1", "num_cpus": 1}
cluster.add_node(include_dashboard=False, num_gpus=1, **node)
other = cluster.add_node(**node)
print("ready", cluster.address, other.all_processes["raylet"][0].process.pid, flush=True)
signal.pause()
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def family(node):
    return [node, *node.children(recursive=True)]


def kill(node):
    with suppress(psutil.NoSuchProcess):
        for process in family(node):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)


def stalling_on(raylet, begun):
    """Training that never ends on that node, and waits for it on the other, so a run is sure to be lost."""

    def train(*arguments):
        from core.training.cluster import _train

        if raylet in (process.pid for process in psutil.Process().parents()):
            begun.touch()
            time.sleep(600)
        deadline = time.monotonic() + 120
        while not begun.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        return _train(*arguments)

    return train


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """The head's address, the process above both nodes, and the second node's."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on Linux too, this keeps Ray on loopback
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))  # of this cluster alone
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # With statistics off, Ray would still report that they are off, and ask which cloud it runs in.
    monkeypatch.setenv("RAY_USAGE_STATS_REPORT_URL", "none")
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    alone = {"HOME": str(tmp_path), "HF_HUB_CACHE": constants.HF_HUB_CACHE, "HF_HUB_OFFLINE": "1"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:  # a socket's path has a limit
        environment = {**os.environ, "PYTHONPATH": str(ROOT), "RAY_TMPDIR": short, **alone}
        command = [sys.executable, "-c", START_TWO_NODES]
        owner = psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        try:
            _, address, raylet = next(line for line in owner.stdout if line.startswith("ready ")).split()
            yield address, owner, psutil.Process(int(raylet))
        finally:
            kill(owner)
            owner.stdout.close()
            owner.wait()


def stored(study):
    runs = [run.model_copy(update={"seconds": 0}) for run in Study(study).runs]
    files = [*study.rglob("*.parquet"), *study.rglob("*.safetensors")]
    return runs, {file.relative_to(study): file.read_bytes() for file in files}


def test_a_cluster_that_loses_a_node_stores_what_one_machine_does(
    cluster, reviews_file, tiny_bert, brief_training, new_home, tmp_path
):
    import ray
    import torch

    from core.training.cluster import connect

    address, both, other = cluster
    settings = {
        "embeddings": ["bert", "random", "tfidf", "finetuned"],
        "encoder": tiny_bert,
        "fractions": ["1/4", 1],
        "seeds": 2,
        "device": "cpu",
    }
    begun, ended, listening = tmp_path / "begun", threading.Event(), set()

    def lose_the_node_while_it_works():
        while not begun.exists():
            if ended.wait(0.05):
                return
        for process in family(both):
            with suppress(psutil.NoSuchProcess):
                listening.update(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")
        kill(other)

    threading.Thread(target=lose_the_node_while_it_works).start()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as many as a node has
    try:
        with brief_training(steps=12, checks=2) as patch:
            core.run(reviews_file, tmp_path / "local", **settings)
            patch.setenv("WORTHIT_HOME", str(new_home()))  # so that the cluster has to encode
            patch.setattr(
                "core.models.embeddings.contextual.Encoder.fresh_model", None
            )  # and this process cannot
            patch.setattr("core.training.cluster._train", stalling_on(other.pid, begun))
            core.run(reviews_file, tmp_path / "spread", **settings, ray=address)
    finally:
        ended.set()
        torch.set_num_threads(threads)
    assert begun.exists() and listening
    assert {ip.removeprefix("::ffff:") for ip in listening} <= {"127.0.0.1", "::1"}
    assert len(Study(tmp_path / "spread").runs) == 16
    assert stored(tmp_path / "spread") == stored(tmp_path / "local")

    with pytest.raises(core.WorthitError, match="cluster has no 'mps'"):
        core.extend(tmp_path / "spread", seeds=3, device="mps", ray=address)

    # The head only claims to have a GPU, which is enough for Ray to treat its tasks as a GPU's.
    with connect(address, "cuda") as gpus:
        workers = {ray.get(gpus._submit(lambda device: os.getpid())) for _ in range(3)}
    assert len(workers) == 1, "a GPU's worker must outlive a task, to keep its encoder"


@pytest.mark.parametrize(
    ("address", "message"), [("127.0.0.1:{}", "Cannot join"), ("head", "not an address")]
)
def test_a_wrong_address_fails_at_once_and_writes_nothing(reviews_file, tmp_path, address, message):
    with pytest.raises(core.WorthitError, match=message):
        core.run(reviews_file, tmp_path / "study", ray=address.format(free_port()))
    assert not (tmp_path / "study").exists()


def test_without_ray_the_message_names_the_extra(reviews_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "core.training.cluster", raising=False)
    with pytest.raises(core.WorthitError, match=r"extra: \[ray\]"):
        core.run(reviews_file, ray="auto")
