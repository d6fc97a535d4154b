"""Timing contestants in turn, so that a drifting machine treats them alike."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import torch

from core.corpus import Corpus
from core.data.load import load_corpus
from core.models.embeddings.contextual import Encoder
from core.models.embeddings.known import BERT_UNCASED


@dataclass(frozen=True)
class Result:
    ratio: float  # the baseline's time over worthit's
    details: str


@dataclass(frozen=True)
class Bench:
    device: torch.device
    encoder_source: str = BERT_UNCASED
    data: str = "cr"

    @cached_property
    def cr(self) -> Corpus:
        return load_corpus(self.data)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.encoder_source, self.device)

    def seconds(self, work: Callable[[], object]) -> float:
        started = time.perf_counter()
        work()
        if self.device.type != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter() - started

    def alternate(
        self, contestants: Mapping[str, Callable[[], object]], rounds: int
    ) -> dict[str, list[float]]:
        """Each contestant's seconds in each round."""
        times: dict[str, list[float]] = {name: [] for name in contestants}
        for _ in range(rounds):
            for name, work in contestants.items():
                times[name].append(self.seconds(work))
        return times
