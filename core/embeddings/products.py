"""fp32 matrix products through oneDNN. On x86, torch's default is MKL, which leaves part of an AMD core idle."""

import platform

import torch
from torch import Tensor, nn
from torch.nn import functional

_AVAILABLE = (
    platform.machine().lower() in ("x86_64", "amd64")
    and torch.backends.mkldnn.is_available()
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
_ROW_STEP = 16  # oneDNN compiles a kernel for each shape, so rows are rounded up to keep the shapes few
_FEWEST_WEIGHTS = 300 * 300  # below this, compiling outweighs the gain


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    suits = weight.is_cpu and weight.dtype == torch.float32 and weight.numel() >= _FEWEST_WEIGHTS
    if not (_AVAILABLE and suits) or torch.is_grad_enabled():
        return functional.linear(rows, weight, bias)
    product: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return product


def product_with_spare_rows(rows: Tensor, weight: Tensor, spare: int) -> Tensor:
    """rows @ weight.T, followed by at least `spare` rows of zeros."""
    return _linear(functional.pad(rows, (0, 0, 0, spare + -(len(rows) + spare) % _ROW_STEP)), weight, None)


class _QuickLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return _linear(inputs, self.weight, self.bias)


def quicken_inference(model: nn.Module) -> None:
    """The weights, their names and training stay as they are."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = _QuickLinear
