"""Fine-tuning: training a pretrained body together with its output layer, on labels or on a teacher's answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from ...errors import WorthitError
from ...scoring import Array, Gold
from ...study import FULL, Contender, Recipe
from ...tasks.base import Task
from ..embeddings.features import Features
from ..nn.denormals import denormals_flushed
from ..nn.device import to_device
from ..nn.heads import Head
from ..nn.memory import InParts
from ..nn.spans import SpanHead
from .budget import Budget
from .inference import batches_of
from .solvers import DenseSolver

_OUTPUT_RATE, _TABLE_RATE, _HIGHEST_RATE = 7e-4, 6e-3, 5e-4
_BERT_WIDTH = 768
_WARM_UP = 0.1  # of the steps
_PROBE_ROWS = 2000
_MOST_ROUNDS = 3
# A round has not converged if its last pass's loss is over the first share of its first's, and fell by the second.
_HIGH_LOSS, _STEEP_FALL = 0.55, 0.1


@dataclass(frozen=True)
class Lessons:
    """The first `len(gold)` rows of the features, and what to learn of them."""

    task: Task
    features: Features
    gold: Gold
    targets: Array | None = None  # per item, where a teacher's probabilities stand in for the gold values


class Training(NamedTuple):
    steps: int
    still_improving: bool


@denormals_flushed()
def fine_tune(
    head: Head, lessons: Lessons, recipe: Recipe, rate: float, seed: int, advance: Callable[[float], None]
) -> Training:
    """Reads no other rows: whether to train on is judged by the training loss."""
    rows, rng = len(lessons.gold), np.random.default_rng(seed)
    passes, per_pass = Budget(recipe, rows, FULL).passes, math.ceil(rows / recipe.batch_size)
    if not isinstance(head, SpanHead):
        start_from_probe(head, lessons)
    for rounds in range(1, _MOST_ROUNDS + 1):
        steps, losses = Steps(head, lessons, rate / rounds, passes * per_pass), []
        for _ in range(passes):
            summed = torch.zeros((), device=steps.device)
            for batch in np.array_split(rng.permutation(rows), per_pass):
                summed += steps.take(batch)
                advance(steps.share_done if rounds == 1 else 1)
            losses.append(float(summed))  # the one wait for the device in a pass
            if not math.isfinite(losses[-1]):
                raise WorthitError(
                    "The loss was not a finite number. Check the labels for extreme values; finished runs are kept."
                )
        # A teacher's own doubt keeps a student's loss high.
        if lessons.targets is not None or not is_still_improving(losses):
            return Training(rounds * passes * per_pass, still_improving=False)
    return Training(_MOST_ROUNDS * passes * per_pass, still_improving=True)


def rates_for(recipe: Recipe, contender: Contender) -> list[float]:
    """A narrower encoder takes larger steps, and so does one with few layers left to turn."""
    if contender.depth == 0:
        return [_TABLE_RATE]
    scale = _BERT_WIDTH / contender.dimension * (3 if (contender.depth or 0) <= 2 else 1)
    return [float(f"{min(_HIGHEST_RATE, rate * scale):.2g}") for rate in recipe.rates]


def is_still_improving(losses: list[float]) -> bool:
    return len(losses) > 1 and _HIGH_LOSS * losses[0] < losses[-1] < (1 - _STEEP_FALL) * losses[-2]


def start_from_probe(head: Head, lessons: Lessons) -> None:
    """Fits the output layer first, so that its early gradients do not undo the pretraining (Kumar et al., 2022)."""
    task, device = lessons.task, head.output.weight.device
    rows = range(min(len(lessons.gold), _PROBE_ROWS))
    batches, in_parts = list(batches_of(lessons.features, rows)), InParts()

    def vectors(parts: list[Array]) -> Tensor:
        return torch.cat([head.eval().body(lessons.features.batch(part, device)) for part in parts])

    with torch.no_grad():
        table = torch.cat([in_parts(batch, vectors) for batch in batches]).cpu().numpy()
    values = lessons.gold.take(np.concatenate(batches)).values
    solver = DenseSolver(table, values, np.arange(len(values)), task, "cpu")
    weights = task.item_weights(values)[None, :: task.items_per_vector]
    solved = solver.solve(np.ascontiguousarray(weights), np.array([_probe_penalty(task, len(table))])).last
    head.set_output(torch.from_numpy(solved["matrix"].T), torch.from_numpy(solved["bias"]))


def _probe_penalty(task: Task, vectors: int) -> float:
    """Strong enough to leave the body something to learn. It weakens as each output has fewer vectors."""
    return 0.1 * task.outputs / vectors


class Steps:
    """One round of AdamW, with a rate that climbs and then falls to 0."""

    def __init__(self, head: Head, lessons: Lessons, rate: float, count: int) -> None:
        self._head, self._lessons, self._in_parts = head.train(), lessons, InParts()
        self.device, self._count, self._taken = head.output.weight.device, count, 0
        learning = {name: each for name, each in head.named_parameters() if each.requires_grad}
        groups = [
            {"params": [p for name, p in learning.items() if name.startswith("body.") == in_body], "lr": lr}
            for in_body, lr in ((True, rate), (False, _OUTPUT_RATE * math.sqrt(lessons.task.outputs)))
        ]
        self._parameters, self._optimiser = [*learning.values()], torch.optim.AdamW(groups, fused=True)
        warm = max(1, round(_WARM_UP * count))
        self._schedule = LambdaLR(
            self._optimiser, lambda at: min((at + 1) / warm, (count - at) / (count - warm + 1))
        )
        self._targets = lessons.gold.values if lessons.targets is None else lessons.targets
        if self._targets.dtype.kind == "f":
            self._targets = self._targets.astype(np.float32)
        # Rare classes get a head start once this is taken away again (Menon et al., 2021). A teacher's have it.
        handicap = lessons.task.handicap(lessons.gold.values) * (lessons.targets is None)
        self._handicap = to_device(handicap, self.device)

    @property
    def share_done(self) -> float:
        return self._taken / self._count

    def take(self, rows: Array) -> Tensor:
        """Returns the batch's loss, which is still on the device."""
        loss = self._in_parts(rows, self._gradient)
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._optimiser.step()
        self._schedule.step()
        self._taken += 1
        return loss

    def _gradient(self, parts: list[Array]) -> Tensor:
        """The parts' gradients add up to the whole batch's."""
        head, features, losses = self._head, self._lessons.features, []
        self._optimiser.zero_grad()
        for rows in (portion for part in parts for portion in features.portions(part)):
            batch = features.batch(rows, self.device)
            targets = to_device(self._targets[self._lessons.gold.items_of(rows)], self.device)
            loss = head.loss(head(batch) - self._handicap, batch, targets) * len(rows) / sum(map(len, parts))
            loss.backward()
            losses.append(loss.detach())
        return torch.stack(losses).sum()
