"""Checks every path that runs on a GPU against the CPU or a plainer form, and then times them.

It needs neither spaCy nor, with --offline, a download. Where a check fails it says which, and exits with 1.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import torch

from core.models.embeddings.contextual import Encoder
from core.models.fitting.finetuning import Steps
from core.models.fitting.solvers import DenseSolver
from core.models.nn.replay import Replay
from core.scoring import Array

from . import encoder, finetune, wide
from .finetune import OurTuner
from .problems import Rows, noise
from .timing import Bench, Result

_CPU = torch.device("cpu")
_LEAST_COSINE = 0.99  # bf16 keeps three digits
_BATCH = np.arange(32)


def _cosine(one: Array, other: Array) -> float:
    one, other = (each.astype(np.float64).ravel() for each in (one, other))
    return float(one @ other / np.linalg.norm(one) / np.linalg.norm(other))


def encoding(bench: Bench, rows: Rows) -> float:
    pieces = bench.encoder.split_texts([row.text for row in rows.train[:32]])
    both = (bench.encoder, Encoder(bench.encoder_source, _CPU))
    return _cosine(*(np.concatenate(each.encode(pieces)) for each in both))


def linear_models(bench: Bench, rows: Rows) -> float:
    labels = np.concatenate([*map(rows.task.encode, rows.train)])
    table, everyone = noise(len(labels), 64) + labels[:, None] / 10, np.arange(len(labels))
    solvers = (DenseSolver(table, labels, everyone, rows.task, str(each)) for each in (bench.device, _CPU))
    weights = np.ones((1, len(labels)), np.float32)
    return _cosine(*(each.solve(weights, np.array([0.01])).outputs for each in solvers))


def _gradient(of: Encoder, rows: Rows, watching: Callable[[], None] = lambda: None) -> Array:
    """Of the second step, which replays what the first captured. At a rate of 0 the encoder stays as it is."""
    tuner = OurTuner(of, rows.task, rows.train)
    tuner.head.body.dropout = torch.nn.Identity()
    steps = Steps(tuner.head, tuner.lessons, 0, 10)
    steps.take(_BATCH)
    watching()
    steps.take(len(_BATCH) + _BATCH)
    _wait_allowed(of.device, True)
    found = (each.grad for each in tuner.head.body.parameters())
    return torch.cat([each.flatten() for each in found if each is not None]).cpu().numpy()


def _wait_allowed(device: torch.device, allowed: bool) -> None:
    if device.type == "cuda":
        torch.cuda.set_sync_debug_mode("default" if allowed else "error")


def captured_step_without_a_wait(bench: Bench, rows: Rows) -> float:
    found = _gradient(bench.encoder, rows, lambda: _wait_allowed(bench.device, False))
    return _cosine(found, _gradient(Encoder(bench.encoder_source, _CPU), rows))


def uncaptured_step(bench: Bench, rows: Rows) -> float:
    with patch.object(Replay, "packing", lambda *given: None):
        return _cosine(_gradient(bench.encoder, rows), _gradient(Encoder(bench.encoder_source, _CPU), rows))


@contextmanager
def _memory_for(texts: int) -> Iterator[None]:
    states = Encoder.states

    def limited(own: Encoder, model: object, inputs: list, *more: Replay) -> object:  # type: ignore[type-arg]
        if len(inputs) > texts:
            raise torch.OutOfMemoryError
        return states(own, model, inputs, *more)

    with patch.object(Encoder, "states", limited):
        yield


def step_in_parts(bench: Bench, rows: Rows) -> float:
    with _memory_for(8):
        in_parts = _gradient(bench.encoder, rows)
    return _cosine(in_parts, _gradient(bench.encoder, rows))


CHECKS = (encoding, linear_models, captured_step_without_a_wait, uncaptured_step, step_in_parts)


def run(bench: Bench) -> Result:
    """The ratio is fine-tuning's, against the plain loop."""
    bench = replace(bench, data="sample")
    rows, lines = Rows(bench.cr), [""]
    for check in CHECKS:
        if not (cosine := check(bench, rows)) >= _LEAST_COSINE:
            sys.exit(
                f"{check.__name__} is wrong on {bench.device}: its cosine with the reference is {cosine:.4f}"
            )
        lines.append(f"{check.__name__}: agrees, with a cosine of {cosine:.4f}")
    _, _, tuning = finetune.race(bench, bench.encoder, rows.task, rows.train)
    timed = {"finetune": tuning, "encoder": encoder.run(bench), "wide": wide.run(bench)}
    lines += [f"{name}: {each.ratio:.2f}×, {each.details}" for name, each in timed.items()]
    return Result(tuning.ratio, "\n".join(lines))
