"""Choosing where to compute."""

import torch

from ..errors import WorthitError


def pick_device(requested: str = "auto") -> torch.device:
    available = [
        f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    ]
    available += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    name = {"auto": available[0], "cuda": "cuda:0"}.get(requested, requested)
    if name not in available:
        raise WorthitError(
            f"The device '{requested}' is not available here. "
            f"Use --device with one of: auto, {', '.join(available)}."
        )
    return torch.device(name)
