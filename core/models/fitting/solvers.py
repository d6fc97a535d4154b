"""Logistic or ridge regression on dense features."""

import numpy as np
import torch

from ...scoring import Array
from ...tasks.base import Task
from ..nn.denormals import denormals_flushed
from . import linear
from .folds import Solved, Solver


class DenseSolver(Solver):
    penalties = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)

    def __init__(self, features: Array, values: Array, basis: Array, task: Task, device: str) -> None:
        """`basis` are the items that any model may learn from. Only they set the features' mean and spread."""
        self._task, self._device = task, device
        values, basis = (
            values.reshape(len(features), -1),
            basis[:: task.items_per_vector] // task.items_per_vector,
        )
        self._axes = linear.Axes(torch.from_numpy(features).to(device), torch.from_numpy(basis).to(device))
        self._centre = task.centre(values[basis].ravel())
        self._values = (values - self._centre).astype(np.float32)
        self._last: torch.Tensor | None = None

    @denormals_flushed()
    def solve(self, weights: Array, penalties: Array, warm: bool = False) -> Solved:
        table, used = self._axes.table, np.flatnonzero(weights.any(0))
        rows, values, row_weights, strengths = (
            torch.from_numpy(array).to(self._device)
            for array in (used, self._values[used], weights[:, used], penalties.astype(np.float32))
        )
        outputs = self._task.outputs
        loss = linear.LOSSES[self._task.loss](values, outputs)
        if self._last is None or not warm:
            self._last = table.new_zeros(len(weights), outputs, table.shape[1])
        own = table if len(used) == len(table) else table[rows]
        self._last = linear.solve(own, loss, row_weights, strengths, self._last)
        matrix, bias = (each.cpu().numpy() for each in self._axes.plain(self._last[-1]))
        centre = np.float32(self._centre)
        return Solved(
            (self._last @ table.T).mT.cpu().numpy() + centre, {"matrix": matrix, "bias": bias + centre}
        )
