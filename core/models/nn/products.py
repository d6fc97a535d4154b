"""Matrix products through oneDNN. On x86, torch's default is MKL, which leaves part of an AMD core idle."""

import os
import platform
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

_AVAILABLE = (
    platform.machine().lower() in ("x86_64", "amd64")
    and torch.backends.mkldnn.is_available()
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
BF16_SWITCH = "WORTHIT_BF16"
_USUAL_ROWS = 512
_ROW_STEP = 16  # oneDNN compiles a kernel for each shape, so rows are rounded up to keep the shapes few
_FROZEN_ROW_STEP = 32  # each kernel stays in memory, at about a megabyte
_FEWEST_WEIGHTS = 300 * 300  # below this, compiling outweighs the gain


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    suits = weight.is_cpu and weight.dtype == torch.float32 and weight.numel() >= _FEWEST_WEIGHTS
    if not (_AVAILABLE and suits) or torch.is_grad_enabled():
        return functional.linear(rows, weight, bias)
    product: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return product


def with_spare_rows(rows: Tensor, spare: int) -> Tensor:
    """Followed by at least `spare` rows of zeros, up to a count that suits `linear`."""
    return torch.cat([rows, rows.new_zeros(spare + -(len(rows) + spare) % _ROW_STEP, rows.shape[1])])


class _QuickLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        if torch.is_grad_enabled() or not rows.is_cpu or len(rows) >= _ROW_STEP:
            return linear(inputs, self.weight, self.bias)
        # A few rows would get another kernel, which rounds otherwise, and so depend on their batch.
        product = linear(with_spare_rows(rows, 0), self.weight, self.bias)
        return product[: len(rows)].view(*inputs.shape[:-1], -1)


def quicken_inference(model: nn.Module) -> None:
    """The weights, their names and training stay as they are."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = _QuickLinear


def cpu_has_bf16() -> bool:
    """In hardware: emulated, it is slower than fp32."""
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return _AVAILABLE and os.environ.get(BF16_SWITCH, "").strip() != "0" and bool(native())


def rough_linear(rows: Tensor, weight: Tensor) -> Tensor:
    """In bf16 where that is quicker. For a training step, whose dropout dwarfs the rounding."""
    if not (weight.is_cpu and weight.numel() >= _FEWEST_WEIGHTS and cpu_has_bf16()):
        return linear(rows, weight)
    product: Tensor = torch.ops.mkldnn._linear_pointwise(
        rows.bfloat16(), weight.bfloat16(), None, "none", [], ""
    )
    return product.float()


class _Bf16Linear(nn.Linear):
    packed: Tensor
    coarse_bias: Tensor | None
    with_gelu = False

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        coarse = rows.new_empty(
            len(rows) + -len(rows) % _FROZEN_ROW_STEP, rows.shape[1], dtype=torch.bfloat16
        )
        coarse[: len(rows)], coarse[len(rows) :] = rows, 0
        after: tuple[str, list[float], str] = ("gelu", [], "none") if self.with_gelu else ("none", [], "")
        product: Tensor = torch.ops.mkldnn._linear_pointwise(coarse, self.packed, self.coarse_bias, *after)
        product = product[: len(rows)].view(*inputs.shape[:-1], -1)
        return product if self.with_gelu else product.float()  # the next product would round it again


def multiply_in_bf16(model: nn.Module) -> None:
    """For a model that stays frozen. Only its large products are rounded; attention and norms keep fp32."""
    for module in model.modules():
        if type(module) is _QuickLinear and module.weight.numel() >= _FEWEST_WEIGHTS:
            layer = cast(_Bf16Linear, module)
            layer.packed = torch.ops.mkldnn._reorder_linear_weight(
                layer.weight.detach().bfloat16(), _USUAL_ROWS
            )
            layer.coarse_bias = None if layer.bias is None else layer.bias.detach().bfloat16()
            layer.__class__ = _Bf16Linear
    for module in model.modules():  # the widening layer of BERT and its kin
        dense, activation = getattr(module, "dense", None), getattr(module, "intermediate_act_fn", None)
        if isinstance(dense, _Bf16Linear) and getattr(activation, "act", None) is functional.gelu:
            dense.with_gelu, module.intermediate_act_fn = True, nn.Identity()
