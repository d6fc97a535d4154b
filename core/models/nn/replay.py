"""A training step's pass through an encoder as two CUDA graphs, since launching a small model's kernels takes longer
than running them."""

import gc
import logging
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ...scoring import Array
from .device import attention_for_any_shape
from .packing import LEAST_WIDTH, Packing

log = logging.getLogger("worthit")
_SPARE = 1.3  # times the first batch's pieces, so that nearly every later one fits
_MOST_PIECES = 4096  # in a batch; a larger one is bound by arithmetic


class LastLayer(nn.Module):
    """A transformers model that takes its inputs in order."""

    def __init__(self, model: Any, names: tuple[str, ...]) -> None:
        super().__init__()
        self.model, self._names = model, names

    def forward(self, *inputs: Tensor) -> Tensor:
        with attention_for_any_shape():
            states: Tensor = self.model(**dict(zip(self._names, inputs, strict=False))).last_hidden_state
        return states


class Replay:
    """A graph has one shape, which the first batch sets. A batch that does not fit it is run as usual."""

    def __init__(self, model: Any) -> None:
        gc.collect()  # torch leaves a graph in a reference cycle, so each earlier run would keep its GPU memory
        self._model, self._shape = model, (0, 0)
        self._graphed: Callable[..., Tensor] | None = None

    def packing(self, lengths: Array) -> Packing | None:
        # The graph's gradients lie in its own buffers, so a second replay in one step would overwrite them.
        if lengths.sum() > _MOST_PIECES or any(each.grad is not None for each in self._model.parameters()):
            return None
        if self._shape == (0, 0):
            width = LEAST_WIDTH * math.ceil(2 * lengths.max() / LEAST_WIDTH)
            self._shape = math.ceil(_SPARE * lengths.sum() / width), width
        return Packing.within(lengths, self._shape)

    def __call__(self, feed: dict[str, Tensor]) -> Tensor:
        if self._graphed is None:
            self._graphed = plain = LastLayer(self._model, tuple(feed))
            # The capture leaves the weights' gradients on its own stream. torch orders the two, and would warn users.
            torch.autograd.graph.set_warn_on_accumulate_grad_stream_mismatch(False)
            try:
                self._graphed = torch.cuda.make_graphed_callables(  # type: ignore[assignment]
                    plain, tuple(feed.values()), allow_unused_input=True
                )
            except RuntimeError as error:  # an architecture that waits for the device in its pass
                log.debug("The training step cannot be captured: %s", error)
        assert self._graphed is not None
        return self._graphed(*feed.values())
