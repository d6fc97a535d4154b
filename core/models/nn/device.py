"""Choosing where to compute."""

from contextlib import AbstractContextManager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from ...errors import Option, WorthitError
from ...scoring import Array

_ANY_SHAPE = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def pick_device(requested: str = "auto") -> torch.device:
    available = [
        f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    ]
    available += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    name = {"auto": available[0], "cuda": "cuda:0"}.get(requested, requested)
    if name not in available:
        raise WorthitError(
            f"The device '{requested}' is not available here.",
            "Use ",
            Option("device"),
            f" with one of: auto, {', '.join(available)}.",
        )
    return torch.device(name)


def to_device(array: Array, device: torch.device) -> torch.Tensor:
    """On CUDA the host does not wait for the copy, so it can queue the next step meanwhile."""
    return torch.from_numpy(array).to(device, non_blocking=device.type == "cuda")


def attention_for_any_shape() -> AbstractContextManager[object]:
    """Leaves out cuDNN's kernel, which recent GPUs prefer. It is compiled for each shape, and few batches share one."""
    return sdpa_kernel(_ANY_SHAPE)


def room_for_features(device: torch.device) -> int:
    """Bytes of features that may stay on the device. The other half of its free memory is for training."""
    if device.type != "cuda":
        return 0
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0] // 2
