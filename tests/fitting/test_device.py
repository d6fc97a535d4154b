import pytest
import torch

from core.errors import WorthitError
from core.models.nn.device import pick_device


@pytest.fixture
def machine(monkeypatch):
    def with_devices(gpus, mps):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)

    return with_devices


@pytest.mark.parametrize(
    ("gpus", "mps", "requested", "expected"),
    [
        (2, True, "auto", "cuda:0"),
        (0, True, "auto", "mps"),
        (0, False, "auto", "cpu"),
        (2, True, "cpu", "cpu"),
        (2, True, "mps", "mps"),
        (2, False, "cuda", "cuda:0"),
        (2, False, "cuda:1", "cuda:1"),
    ],
)
def test_cuda_then_mps_then_cpu_unless_the_user_chooses(machine, gpus, mps, requested, expected):
    machine(gpus, mps)
    assert pick_device(requested) == torch.device(expected)


@pytest.mark.parametrize(
    ("gpus", "requested", "offered"),
    [(0, "cuda", "cpu"), (0, "mps", "cpu"), (0, "gpu", "cpu"), (1, "cuda:1", "cuda:0, cpu")],
)
def test_a_missing_device_is_refused_with_those_that_exist(machine, gpus, requested, offered):
    machine(gpus, mps=False)
    with pytest.raises(WorthitError, match=f"'{requested}' is not available.* one of: auto, {offered}"):
        pick_device(requested)
