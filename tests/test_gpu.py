"""Every head and contender on a simulated MPS and CUDA device. Real kernels, speed and memory are not tested."""

import csv

import pytest
import torch

import core
from core import paths
from core.models.nn.memory import is_out_of_memory
from tests.simulated_gpu import simulated_gpu

NETWORKS = ["bert", "random"]
# The data, the contenders, and what to label afterwards. Between them, they have every head and output.
STUDIES = {
    "cnn": ("sentences", [*NETWORKS, "glove", "tfidf", "majority"], "Not bad at all."),
    "bilstm": ("pairs", NETWORKS, ("A fine lamp.", "It is huge.")),
    "bilstm-crf": ("tagging", NETWORKS, "Anna Berg lives in Dublin ."),
}


@pytest.fixture
def data(tmp_path):
    """Few and short rows, since each operator is a Python call here."""

    def write(kind):
        if kind == "tagging":
            sentences = (paths.BUNDLED / "data" / "entities.conll").read_text(encoding="utf-8").split("\n\n")
            (tmp_path / "data.conll").write_text("\n\n".join(sorted(sentences, key=len)[20:70]), "utf-8")
            return tmp_path / "data.conll"
        moods = [(f"a {['bad', 'fine'][n % 2]} lamp {n}", n % 2) for n in range(50)]
        rows = [("text", "label"), *moods]
        if kind == "pairs":
            rows = [
                ("sentence1", "sentence2", "score"),
                *((t, "it is", n / 7) for n, (t, _) in enumerate(moods)),
            ]
        with (tmp_path / "data.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / "data.csv"

    return write


@pytest.fixture
def train(data, tiny_bert, brief_training):
    def on(device, head, embeddings, seeds=1):
        """Gives the operators that ran on the device, once its answers are found equal to the CPU's."""
        kind, _, text = STUDIES[head]
        settings = {"encoder": tiny_bert, "head": head, "preset": "quick", "fractions": [1], "seeds": seeds}
        with brief_training(steps=2, checks=1), simulated_gpu(device) as calls:
            report = core.run(data(kind), embeddings=embeddings, device=device, **settings)
            trained = calls.copy()
            (found,) = core.predict(report.path, [text], device=device)
            assert calls.total() > trained.total()
        (expected,) = core.predict(report.path, [text], device="cpu")
        assert list(found.answers) == list(report.contenders) and len(found.answers) >= len(embeddings)
        for key, answer in found.answers.items():
            on_cpu = expected.answers[key]
            assert (answer.label, answer.entities) == (on_cpu.label, on_cpu.entities)
            assert (answer.value, answer.confidence) == pytest.approx(
                (on_cpu.value, on_cpu.confidence), abs=2e-3
            )
        return trained

    return on


@pytest.mark.parametrize("head", STUDIES)
def test_heads_train_on_mps(train, head):
    assert train("mps", head, STUDIES[head][1])["_fused_adam_"]


@pytest.mark.parametrize("head", STUDIES)
def test_the_seeds_of_a_head_train_on_cuda_as_one_wide_model(train, head):
    calls = train("cuda", head, STUDIES[head][1], seeds=3)
    assert calls["baddbmm"] and not calls["_fused_adam_"]


@pytest.mark.parametrize(("device", "head"), [*(("mps", head) for head in STUDIES), ("cuda", "cnn")])
def test_an_encoder_is_fine_tuned(train, device, head):
    assert train(device, head, ["finetuned"])["_fused_adamw_"]


def test_folds_are_tuned_and_taught_on_cuda_with_one_capture_each(
    data, brief_training, monkeypatch, tmp_path
):
    shapes = []

    def capture(model, inputs, **_):
        shapes.append([each.shape for each in inputs])

        def replay(*given, own=shapes[-1]):
            assert [each.shape for each in given] == own
            return model(*given)

        return replay

    monkeypatch.setattr(torch.cuda, "make_graphed_callables", capture)
    monkeypatch.setattr("core.training.folds.FoldRules.further_run", lambda planner: None)
    (tmp_path / "more.txt").write_text("text\nthe desk is fine\nwhat a bad chair\nno good at all\n")
    models = {"embeddings": "tuned:bert-tiny@1,taught:bert-tiny@1,taught:bert-tiny@0", "preset": "tune"}
    with brief_training(steps=2, checks=1), simulated_gpu("cuda"):
        report = core.run(data("sentences"), unlabelled=tmp_path / "more.txt", device="cuda", **models)
    assert {each.method for each in report.ladder} >= {"finetuned", "taught"} and len(shapes) >= 2


def test_mps_is_told_to_drop_the_graphs_of_earlier_batches(train, monkeypatch):
    monkeypatch.setattr("core.models.nn.memory._BATCHES_PER_CLEARING", 2)
    assert train("mps", "cnn", ["bert"])["empty_cache"] >= 2


def test_the_heap_is_trimmed_for_an_encoder_and_not_for_a_head(data, tiny_bert, brief_training, monkeypatch):
    trimmed = []
    monkeypatch.setattr("core.models.nn.memory._BATCHES_PER_CLEARING", 1)
    monkeypatch.setattr("core.models.nn.memory.return_freed_memory", lambda: trimmed.append(True))
    settings = {"preset": "quick", "fractions": [1], "device": "cpu"}
    with brief_training(steps=2, checks=1):
        core.run(data("sentences"), embeddings=["random"], **settings)
        assert not trimmed
        core.run(data("sentences"), embeddings=["bert"], encoder=tiny_bert, **settings)
    assert trimmed


@pytest.mark.parametrize(
    ("work", "error", "message"),
    [
        (lambda ones: ones + torch.ones(2), RuntimeError, "same device"),
        (lambda ones: ones.double(), TypeError, "float64"),
        (lambda ones: torch.linalg.eigvals(ones.diag()), NotImplementedError, "not implemented for MPS"),
        (lambda ones: ones.numpy(), (RuntimeError, TypeError), "numpy"),
    ],
)
def test_the_simulation_refuses_what_mps_does(work, error, message):
    with simulated_gpu("mps"), pytest.raises(error, match=message):
        work(torch.ones(2, device="mps"))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("MPS backend out of memory (MPS allocated: 9 GB)", True),
        ("Invalid buffer size: 14.00 GiB", True),
        ("shapes cannot be multiplied", False),
    ],
)
def test_both_ways_in_which_mps_runs_out_of_memory_are_known(message, expected):
    assert is_out_of_memory(RuntimeError(message)) is expected
