"""One training step on CR, against padded nn.Conv1d with Adam. The ratio is the worst of the three embeddings."""

from functools import partial
from statistics import median

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from core.models.fitting.presets import PRESETS
from core.models.fitting.trial import Problem, Trial

from .problems import Rows
from .timing import Bench, Result

_STEPS, _ROUNDS = 16, 25


class PlainCnn(nn.Module):
    """Its vectors are ready in memory, and a batch is padded to its own longest row."""

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        features, self._device, self._rng = problem.features, problem.device, np.random.default_rng(0)
        batches = (features.batch(np.array([row]), problem.device) for row in range(problem.n_train))
        self._rows = [batch.vectors[batch.tokens] for batch in batches]
        self._labels = torch.tensor(problem.train.values, device=problem.device)
        self.convolutions = nn.ModuleList(nn.Conv1d(features.dimension, 100, width) for width in (3, 4, 5))
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(300, problem.task.outputs))
        self._optimiser = torch.optim.Adam(self.to(problem.device).parameters(), 1e-3)

    def forward(self, padded: Tensor) -> Tensor:
        pooled = [convolution(padded.mT).relu().amax(2) for convolution in self.convolutions]
        logits: Tensor = self.output(torch.cat(pooled, dim=1))
        return logits

    def take_steps(self, steps: int) -> None:
        for _ in range(steps):
            rows = self._rng.choice(len(self._rows), 32, replace=False)
            padded = nn.utils.rnn.pad_sequence([self._rows[row] for row in rows], batch_first=True)
            self._optimiser.zero_grad()
            functional.cross_entropy(self(padded), self._labels[rows]).backward()
            self._optimiser.step()


def problems(bench: Bench) -> dict[str, Problem]:
    rows, recipe = Rows(bench.cr), PRESETS["quick"].recipes["cnn"]
    return {name: rows.problem(each, recipe, bench) for name, each in rows.three_embeddings(bench).items()}


def step_seconds(bench: Bench) -> dict[str, tuple[float, float]]:
    """Per embedding, the plain step and worthit's."""
    seconds = {}
    for name, problem in problems(bench).items():
        steps = {"plain": PlainCnn(problem).take_steps, "ours": Trial(problem, 1e-3).train}
        times = bench.alternate({who: partial(take, _STEPS) for who, take in steps.items()}, 1 + _ROUNDS)
        seconds[name] = (
            median(times["plain"][1:]) / _STEPS,
            median(times["ours"][1:]) / _STEPS,
        )  # the first warms up
    return seconds


def run(bench: Bench) -> Result:
    seconds = step_seconds(bench)
    return Result(
        min(plain / ours for plain, ours in seconds.values()),
        "; ".join(
            f"{name} {1000 * ours:.1f} ms against {1000 * plain:.1f}"
            for name, (plain, ours) in seconds.items()
        ),
    )
