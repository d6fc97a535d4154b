"""Many L2-penalised linear models on one table of features, solved side by side.

Folds and penalties differ only in their row weights, so each step of them all is two matrix products. The table
is first turned to its principal axes. That leaves the solutions as they are, and makes the Hessian nearly
diagonal, so that L-BFGS needs about 20 steps where it would need hundreds.
"""

from collections.abc import Callable

import torch
from torch import Tensor

_INTERCEPT = 10.0  # the constant column; the larger it is, the less the intercept is penalised
_MOST_STEPS = 80
_HISTORY = 5
_TOLERANCE = 1e-4  # the expected fall of the objective, as a share of it
_REFRESH_AT = (0, 2, 5, 10, 20, 40)  # steps at which the Hessian's diagonal is taken again
_CHUNK_ROWS = 4096

# Each is made from values [rows, items of a row]. From outputs [models, outputs, rows], it gives each row's loss
# with its first and second derivatives.
Loss = Callable[[Tensor], tuple[Tensor, Tensor, Tensor]]


def log_loss(classes: Tensor, outputs: int) -> Loss:
    wanted = classes.T.eq(torch.arange(outputs, device=classes.device)[:, None]).float()

    def loss(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logs = logits.log_softmax(1).clamp_(min=-60)  # past this, exp gives denormals, which are slow
        shares = logs.exp()
        return -(logs * wanted).sum(1), shares - wanted, shares * (1 - shares)

    return loss


def label_loss(wanted: Tensor, outputs: int) -> Loss:
    wanted = wanted.T.float().contiguous()

    def loss(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shares = logits.clamp(-60, 60).sigmoid()
        losses = torch.nn.functional.softplus(logits) - wanted * logits
        return losses.sum(1), shares - wanted, shares * (1 - shares)

    return loss


def squared_loss(values: Tensor, outputs: int) -> Loss:
    def loss(answers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        miss = answers - values.T
        return miss[:, 0].square() / 2, miss, torch.ones_like(miss)

    return loss


LOSSES = {"softmax": log_loss, "sigmoid": label_loss, "squared": squared_loss}


class Axes:
    """Features standardised over the `basis` rows, and turned to those rows' principal axes."""

    def __init__(self, features: Tensor, basis: Tensor) -> None:
        table = features[basis].float()
        self._mean, spread = table.mean(0), table.std(0)
        self._scale = torch.where(spread > 1e-6, 1 / spread, 0)
        table.sub_(self._mean).mul_(self._scale)
        wide = len(table) < table.shape[1]
        # On the CPU, as not every GPU backend has it.
        spectrum = torch.linalg.eigh((table @ table.T if wide else table.T @ table).cpu())
        values, vectors = (part.to(table.device) for part in spectrum)
        real = values > 1e-6 * values[-1]
        self._turn = table.T @ (vectors[:, real] / values[real].sqrt()) if wide else vectors[:, real]
        del table
        self.table = torch.full((len(features), self._turn.shape[1] + 1), _INTERCEPT, device=features.device)
        for rows, turned in zip(features.split(_CHUNK_ROWS), self.table.split(_CHUNK_ROWS), strict=True):
            turned[:, :-1] = ((rows.float() - self._mean) * self._scale) @ self._turn

    def plain(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """From weights [outputs, axes]: the matrix and the bias that give the same on the features as they came."""
        matrix = (self._turn @ weights[:, :-1].T) * self._scale[:, None]
        return matrix, _INTERCEPT * weights[:, -1] - self._mean @ matrix


def solve(table: Tensor, loss: Loss, row_weights: Tensor, penalties: Tensor, start: Tensor) -> Tensor:
    """Minimises Σ weight × loss + ‖w‖² / 2C for each model. `start` and the result are [models, outputs, axes]."""
    strength, row_weights, squares = 1 / penalties[:, None, None], row_weights[:, None], table.square()

    def objective(weights: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        losses, slopes, curvatures = loss(outputs)
        return _dot(losses[:, None], row_weights) + strength * _dot(weights, weights) / 2, slopes, curvatures

    weights, outputs = start, start @ table.T
    value, slopes, curvatures = objective(weights, outputs)
    gradient = (slopes * row_weights) @ table + strength * weights
    history: list[tuple[Tensor, Tensor, Tensor]] = []
    going = torch.ones_like(value, dtype=torch.bool)
    for number in range(_MOST_STEPS):
        if number in _REFRESH_AT:
            diagonal = (curvatures * row_weights) @ squares + strength
        direction = -_newton_step(gradient, diagonal, history)
        fall = -_dot(gradient, direction)
        going &= fall > _TOLERANCE * value  # a model that has stopped stays put, whatever the others do
        if not going.any():
            break
        moved, length = direction @ table.T, going.float()
        for _ in range(12):
            tried = weights + length * direction, outputs + length * moved
            new_value, slopes, curvatures = objective(*tried)
            too_far = new_value > value - 1e-4 * length * fall
            if not too_far.any():
                break
            length = torch.where(too_far, length * 0.4, length)
        (weights, outputs), value, earlier = tried, new_value, gradient
        gradient = (slopes * row_weights) @ table + strength * weights
        step, change = length * direction, gradient - earlier
        bend = _dot(step, change)
        history = [*history[1 - _HISTORY :], (step, change, torch.where(bend > 0, 1 / bend, 0))]
    return weights


def _newton_step(gradient: Tensor, diagonal: Tensor, history: list[tuple[Tensor, Tensor, Tensor]]) -> Tensor:
    """L-BFGS's two loops."""
    result, shares = gradient.clone(), []
    for step, change, scale in reversed(history):
        shares.append(scale * _dot(step, result))
        result.addcmul_(change, shares[-1], value=-1)
    result /= diagonal
    if history:
        _, change, scale = history[-1]
        result *= torch.where(scale > 0, 1 / (scale * _dot(change, change / diagonal)), 1)
    for (step, change, scale), share in zip(history, reversed(shares), strict=True):
        result.addcmul_(step, share - scale * _dot(change, result))
    return result


def _dot(one: Tensor, other: Tensor) -> Tensor:
    return (one * other).sum((1, 2), keepdim=True)
