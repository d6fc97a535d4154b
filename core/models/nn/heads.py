"""What the training loop needs of a head, and the outputs that classification and regression share."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...scoring import Array, Predictions
from ...tasks.base import Task
from .batch import Batch


class Head(nn.Module, ABC):
    body: nn.Module  # what lies under the output layer, where that is one module
    output: nn.Linear
    padded = False  # its cost follows a batch's longest sequence, and its gradients need clipping

    @abstractmethod
    def loss(self, outputs: Tensor, batch: Batch, targets: Tensor) -> Tensor:
        """The mean loss per example. `targets` has one entry per item."""

    @abstractmethod
    def decide(self, outputs: Tensor, batch: Batch, with_confidence: bool) -> Predictions: ...

    def set_output(self, weight: Tensor, bias: Tensor) -> None:
        """To a linear model of the task's own values."""
        self.output.load_state_dict({"weight": weight, "bias": bias})


class Classifier(Head):
    """Class logits from an example's summary vector."""

    def __init__(self, body: nn.Module, width: int, task: Task, padded: bool, train_values: Array) -> None:
        super().__init__()
        self.body, self.padded, self._task = body, padded, task
        self.output = nn.Linear(width, task.outputs)
        self._start_from(train_values)

    def _start_from(self, values: Array) -> None:
        return

    def forward(self, batch: Batch) -> Tensor:
        logits: Tensor = self.output(self.body(batch))
        return logits

    def loss(self, outputs: Tensor, batch: Batch, targets: Tensor) -> Tensor:
        return functional.cross_entropy(outputs, targets)

    def decide(self, outputs: Tensor, batch: Batch, with_confidence: bool) -> Predictions:
        return self._task.decide(outputs.cpu().numpy(), np.empty(0))


class Labeller(Classifier):
    """A logit for each label."""

    def _start_from(self, values: Array) -> None:
        """Most labels are rare, and a short run should not spend its steps on learning that."""
        self.output.bias.data = torch.from_numpy(self._task.prior(values))

    def loss(self, outputs: Tensor, batch: Batch, targets: Tensor) -> Tensor:
        summed = functional.binary_cross_entropy_with_logits(
            outputs.flatten(), targets.float(), reduction="sum"
        )
        return summed / len(outputs)


class Regressor(Classifier):
    """Learns standardised values, so that one rate grid suits labels of any scale."""

    mean: Tensor
    spread: Tensor

    def _start_from(self, values: Array) -> None:
        self.register_buffer("mean", torch.tensor(float(values.mean())))
        self.register_buffer("spread", torch.tensor(float(values.std()) or 1.0))

    def set_output(self, weight: Tensor, bias: Tensor) -> None:
        super().set_output(weight / float(self.spread), (bias - float(self.mean)) / float(self.spread))

    def loss(self, outputs: Tensor, batch: Batch, targets: Tensor) -> Tensor:
        return functional.mse_loss(outputs[:, 0], (targets - self.mean) / self.spread)

    def decide(self, outputs: Tensor, batch: Batch, with_confidence: bool) -> Predictions:
        return super().decide(outputs * self.spread + self.mean, batch, with_confidence)
