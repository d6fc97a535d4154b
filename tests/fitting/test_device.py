from importlib.machinery import ModuleSpec

import pytest
import torch

from core.errors import WorthitError
from core.machine import seems_to_have_cuda
from core.nn.device import pick_device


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


@pytest.mark.parametrize(
    ("driver", "built_for", "expected"), [(True, "13.0", True), (True, None, False), (False, "13.0", False)]
)
def test_the_dashboard_expects_cuda_only_with_a_driver_and_a_torch_built_for_it(
    tmp_path, monkeypatch, driver, built_for, expected
):
    (tmp_path / "version.py").write_text(f"cuda = {built_for!r}")
    (tmp_path / "nvidia-smi").touch(mode=0o755 if driver else 0o644)
    monkeypatch.setenv("PATH", str(tmp_path))
    installed = ModuleSpec("torch", None, origin=str(tmp_path / "__init__.py"))
    monkeypatch.setattr("core.machine.find_spec", lambda name: installed)
    assert seems_to_have_cuda() is expected


def test_the_installed_torch_says_what_it_was_built_for_without_being_imported(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda program: program)
    assert seems_to_have_cuda() is (torch.version.cuda is not None)
