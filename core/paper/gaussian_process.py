"""The paper's Appendix B.3: Gaussian-process regression on words, under a pretrained and a random prior.

Each word's true value is drawn from N(0, K), where K is the pretrained vectors' cosines. An observation is every
word's value with independent noise.
"""

from dataclasses import dataclass

import numpy as np

from ..models.embeddings.circulant import CirculantRows
from ..scoring import Array

OBSERVATIONS = tuple(2**power for power in range(13))


@dataclass(frozen=True)
class Posterior:
    mean: Array
    deviation: Array


@dataclass(frozen=True)
class Expected:
    """Root mean squares per word, over all draws of the truth and the noise."""

    observations: int
    pretrained_error: float
    random_error: float
    apart: float  # between the two posterior means


def cosines(vectors: Array) -> Array:
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(unit @ unit.T, np.float64)


def _gain(prior: Array, variance: float) -> Array:
    """K (K + σ²/m I)⁻¹, which takes the observations' average to the posterior mean."""
    return np.asarray(np.linalg.solve(prior + variance * np.eye(len(prior)), prior))


class Experiment:
    def __init__(self, pretrained: Array, noise: float, draw: int) -> None:
        words, rng = len(pretrained), np.random.default_rng(draw)
        self.pretrained, self.noise = pretrained, noise
        self.random = cosines(CirculantRows(draw, np.arange(words), 1.0)[np.arange(words)])
        self.truth = rng.multivariate_normal(np.zeros(words), pretrained, method="cholesky")
        self._observed = self.truth + noise * rng.standard_normal((OBSERVATIONS[-1], words))

    def average(self, observations: int) -> Array:
        return np.asarray(self._observed[:observations].mean(0))

    def posterior(self, prior: Array, observations: int) -> Posterior:
        variance = self.noise**2 / observations
        gain = _gain(prior, variance)
        return Posterior(gain @ self.average(observations), np.sqrt(variance * np.diag(gain)))

    def expected(self, observations: int) -> Expected:
        variance, identity = self.noise**2 / observations, np.eye(len(self.pretrained))
        informed, blind = (_gain(prior, variance) for prior in (self.pretrained, self.random))

        def root_mean_square(of_truth: Array, of_noise: Array) -> float:
            total = np.trace(of_truth @ self.pretrained @ of_truth.T) + variance * np.sum(of_noise**2)
            return float(np.sqrt(total / len(identity)))

        return Expected(
            observations,
            root_mean_square(informed - identity, informed),
            root_mean_square(blind - identity, blind),
            root_mean_square(informed - blind, informed - blind),
        )
