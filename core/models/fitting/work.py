"""The one estimate of time: what a step of a study must compute, over what this machine computes in a second.

It is right to within about a factor of two. While a study runs, `training.pace` corrects it by the finished steps.
"""

import time
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from ...study import FULL, Contender, Recipe, Split, subset_size
from .budget import Budget

_PIECES_PER_WORD, _SPECIAL_PIECES = 1.15, 2
_CNN_TAPS = 12
_TRAINING_PASSES = 3  # a row's forward and backward pass through an encoder, in forward passes
_OPTIMISER_ROWS = 8  # an AdamW step over an encoder, in forward passes of a short row
# Shares of a large product's speed.
_ENCODER_SHARE, _CNN_SHARE, _LSTM_SHARE = 0.7, 0.9, 0.3
_STEP_SECONDS = {"cpu": 0.006, "mps": 0.01, "cuda": 0.003}  # the small operations of a head's step
_PROBE_PRODUCTS = 500  # passes over a probe's features for each output: its folds, penalties and steps
DEAR_FLOPS = 2.5e13  # about three minutes of two CPU cores
PRETRAINING_BATCH = 32  # passages
HEAD_SHARE = 1 / 3  # of the steps of pretraining: those that a fresh masked-word head gets first
_PRETRAINING_PASSES, _FEWEST_PRETRAINING_STEPS, _MOST_PRETRAINING_STEPS = 3, 100, 10_000
_TIMED_SIZE = {"cpu": 1024, "mps": 2048, "cuda": 4096}


@dataclass(frozen=True)
class Work:
    flops: float = 0  # at the speed of a large product
    steps: float = 0
    plain_seconds: float = 0  # on one core, whatever the device

    def seconds(self, device: str) -> float:
        per_step = _STEP_SECONDS.get(device.partition(":")[0], 0)
        return (
            (self.flops and self.flops / product_speed(device)) + self.steps * per_step + self.plain_seconds
        )


@dataclass(frozen=True)
class Plan:
    """What the work depends on."""

    rows: dict[Split, int]
    words: float  # in a row
    items: float  # in a row
    outputs: int
    recipe: Recipe
    fine_tuning: Recipe
    unlabelled: int = 0  # texts, which are taken to be as long as the rows

    @property
    def pieces(self) -> float:
        return _PIECES_PER_WORD * self.words + _SPECIAL_PIECES

    def n_train(self, fraction: Fraction) -> int:
        return subset_size(self.rows["train"], fraction)


@cache
def product_speed(device: str) -> float:
    """Operations a second, at best."""
    import torch

    size, times = _TIMED_SIZE.get(device.partition(":")[0], 256), []
    square = torch.ones(size, size, device=device)
    for _ in range(4):
        started = time.perf_counter()
        float((square @ square)[0, 0])
        times.append(time.perf_counter() - started)
    return 2 * size**3 / min(times)


def encoding_work(contender: Contender, plan: Plan, rows: float) -> Work:
    per_piece = 24 * contender.layers * contender.dimension**2
    pieces = min(plan.pieces, contender.most_pieces or 512)
    overlap = max(0, pieces - 512) / 3  # of a long text's windows
    return Work(rows * (pieces + overlap) * per_piece / _ENCODER_SHARE)


def fine_tuning_work(contender: Contender, plan: Plan, fraction: Fraction) -> Work:
    rows = plan.n_train(fraction) + plan.unlabelled * (contender.method == "taught")
    passes = Budget(plan.fine_tuning, rows, FULL).passes * len(plan.fine_tuning.rates)
    steps = passes * rows / plan.fine_tuning.batch_size
    read = (
        _TRAINING_PASSES * passes * rows
        + _OPTIMISER_ROWS * steps
        + rows
        + plan.rows["dev"]
        + plan.rows["test"]
    )
    return Work(encoding_work(contender, plan, read).flops, steps)


def pretraining_steps(passages: int) -> int:
    steps = _PRETRAINING_PASSES * -(-passages // PRETRAINING_BATCH)
    return min(max(steps, _FEWEST_PRETRAINING_STEPS), _MOST_PRETRAINING_STEPS)


def pretraining_work(contender: Contender, plan: Plan) -> Work:
    """A step costs three passes forward, and with the vocabulary's layer and the optimiser about five."""
    texts = plan.rows["train"] + plan.unlabelled
    return encoding_work(contender, plan, 5 * pretraining_steps(texts) * min(texts, PRETRAINING_BATCH))


def elmo_work(contender: Contender, plan: Plan, rows: float) -> Work:
    """As in the released models, whose cells are four times as wide as their vectors."""
    return Work(rows * (plan.words + 2) * 144 * contender.dimension**2 / _LSTM_SHARE)


def head_work(contender: Contender, plan: Plan, fraction: Fraction) -> Work:
    budget, shape = Budget(plan.recipe, plan.n_train(fraction), fraction), plan.recipe.architecture
    if shape.head == "cnn":
        per_word = 2 * _CNN_TAPS * shape.width * contender.dimension / _CNN_SHARE
    else:
        inputs = (shape.projection or contender.dimension) + 2 * shape.width * (shape.layers - 1)
        weights = contender.dimension * (shape.projection or 0) + 8 * shape.width * (
            inputs + shape.width * shape.layers
        )
        per_word = 6 * weights / _LSTM_SHARE
    rows = budget.expected_steps * plan.recipe.batch_size + budget.expected_checks * plan.rows["dev"]
    return Work(rows * plan.words * per_word, budget.expected_steps)


def probe_work(contender: Contender, plan: Plan, fraction: Fraction) -> Work:
    items, width = plan.n_train(fraction) * plan.items, 3 * contender.dimension
    turning = 4 * items * width**2 + 10 * min(items, width) ** 3 if fraction == 1 else 0
    return Work(
        turning + 4 * _PROBE_PRODUCTS * items * min(items, width) * max(plan.outputs, 8), plain_seconds=0.1
    )
