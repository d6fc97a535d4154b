"""Taking many trials' steps at once. Between checks their weights are the rows of one matrix."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from ...scoring import Array
from ..nn.crf import Tagger
from ..nn.heads import Classifier, Head
from ..nn.memory import is_out_of_memory
from ..nn.wide import WideBatch, losses
from .resident import ResidentFeatures
from .trial import Trial, share_in_average

_FEWEST_LSTMS = 3  # cuDNN's own LSTM needs fewer launches than this many members would share
_MOMENTS = ("exp_avg", "exp_avg_sq")


def advance_together(trials: Sequence[Trial]) -> None:
    """As `Trial.advance` on each. They differ only in rate, seed and how far along they are."""
    has_wide_form = isinstance(trials[0].head, Tagger | Classifier)
    pays = len(trials) >= _FEWEST_LSTMS or not trials[0].head.padded
    together = has_wide_form and pays and _trained_together(trials)
    for trial in trials:
        trial.check() if together else trial.advance()


def _trained_together(trials: Sequence[Trial]) -> bool:
    """False, with the trials as they were, where memory runs out."""
    try:
        train_together(trials)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        return False
    return True


def train_together(trials: Sequence[Trial]) -> None:
    """Trains up to the next check. The trials change only once every step is taken."""
    head, recipe, stack = trials[0].head, trials[0].problem.recipe, _Stack(trials)
    for number, (step, shares) in enumerate(_steps(trials)):
        weights = stack.weights.detach().requires_grad_()
        loss = (losses(head, _named(head, weights), step) * shares).sum()
        gradient = torch.autograd.grad(loss, weights)[0]
        if head.padded:
            gradient *= (recipe.clip_norm / (gradient.norm(dim=1, keepdim=True) + 1e-6)).clamp(max=1)
        stack.update(gradient, number)
    stack.hand_back()


def _named(head: Head, flat: Tensor) -> dict[str, Tensor]:
    shapes = {name: parameter.shape for name, parameter in head.named_parameters()}
    parts = flat.split([shape.numel() for shape in shapes.values()], dim=-1)
    return {
        name: part.unflatten(-1, shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)
    }


def _steps(trials: Sequence[Trial]) -> Iterator[tuple[WideBatch, Tensor]]:
    """Each step, and each example's share of its member's loss. The device gets all their rows at the start."""
    problem = trials[0].problem
    features, gold = problem.features, problem.train
    assert isinstance(features, ResidentFeatures)
    upload = partial(torch.tensor, device=problem.device)
    batches = list(zip(*(trial.coming_batches() for trial in trials), strict=True))
    sizes = np.array([[len(batch) for batch in step] for step in batches])[..., None]
    # A batch that is a row short repeats one, with no share.
    rows = np.array([[np.resize(batch, sizes.max()) for batch in step] for step in batches])
    shares = upload((np.arange(sizes.max()) < sizes) / sizes, dtype=torch.float32)
    values = upload(gold.values, dtype=torch.float32 if gold.values.dtype.kind == "f" else torch.int64)
    all_rows, first_items, dropout = upload(rows), upload(gold.offsets[rows]), _Dropout(trials)
    for number, longest in enumerate(features.lengths[rows].max((1, 2, 3)).clip(1).tolist()):
        items = first_items[number]
        for size in problem.task.item_axes(longest):
            items = (items[..., None] + torch.arange(size, device=problem.device)).clamp(max=len(values) - 1)
        mask = partial(dropout.mask, sizes[number, :, 0], rows.shape[2])
        yield WideBatch(*features.dense(all_rows[number], longest), values[items], mask), shares[number]


class _Dropout:
    """Draws the masks that each trial would draw alone. Rates of one seed and age share theirs."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        problem, seeds = trials[0].problem, [trial.dropout_seed for trial in trials]
        distinct = list(dict.fromkeys(seeds))
        self._keep = 1 - problem.recipe.architecture.dropout
        self._sources = [
            (seeds.index(seed), torch.Generator(problem.device).manual_seed(seed)) for seed in distinct
        ]
        self._source_of = torch.tensor([distinct.index(seed) for seed in seeds], device=problem.device)

    def mask(self, sizes: Array, largest: int, rows: int, width: int) -> Tensor:
        masks = torch.zeros(len(self._sources), rows, width, device=self._source_of.device)
        for mask, (member, generator) in zip(masks, self._sources, strict=True):
            mask[: int(sizes[member]) * rows // largest].bernoulli_(self._keep, generator=generator)
        return masks[self._source_of] / self._keep


class _Stack:
    """The trials' weights, averages and optimiser states. torch's optimisers have no rate per row."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._trials, problem, settings = trials, trials[0].problem, trials[0].optimiser.defaults
        self.weights = _stacked(trial.head.parameters() for trial in trials)
        averages = [trial.average.parameters() for trial in trials if trial.average is not None]
        self._average = _stacked(averages) if averages else None
        taken = np.arange(problem.steps_per_check)[:, None] + [trial.steps for trial in trials]
        rates = np.broadcast_to([trial.optimiser.param_groups[0]["lr"] for trial in trials], taken.shape)
        self._moments: list[Tensor] = []
        self._betas, self._epsilon = settings.get("betas", (0, 0)), settings.get("eps", 0)
        if problem.recipe.optimiser == "adam":
            self._moments = [_stacked(_moment(trial, name) for trial in trials) for name in _MOMENTS]
        first, second = (1 - beta ** (taken + 1) for beta in self._betas)
        in_average = np.vectorize(share_in_average, otypes=[float])(taken)
        self._averaging = in_average.any(1)
        per_step = np.stack([rates / first, second**-0.5, in_average], axis=1)[..., None]
        self._per_step = torch.tensor(per_step, dtype=torch.float32, device=problem.device)

    def update(self, gradient: Tensor, step: int) -> None:
        rate, correction, in_average = self._per_step[step]
        if self._moments:
            (mean, square), (first, second) = self._moments, self._betas
            mean.lerp_(gradient, 1 - first)
            square.mul_(second).addcmul_(gradient, gradient, value=1 - second)
            gradient = mean / square.sqrt().mul_(correction).add_(self._epsilon)
        self.weights.addcmul_(gradient, rate, value=-1)
        if self._average is not None and self._averaging[step]:
            self._average.lerp_(self.weights, in_average)

    def hand_back(self) -> None:
        for member, trial in enumerate(self._trials):
            trial.skip(len(self._per_step))
            _scatter(self.weights[member], trial.head.parameters())
            if trial.average is not None and self._average is not None:
                _scatter(self._average[member], trial.average.parameters())
            for name, moment in zip(_MOMENTS, self._moments, strict=False):
                _scatter(moment[member], _moment(trial, name))
            for state in trial.optimiser.state.values():
                state["step"].fill_(trial.steps)


def _moment(trial: Trial, name: str) -> list[Tensor]:
    """Adam makes its state at its first step, so a new trial gets the same zeros here."""
    for parameter in trial.head.parameters():
        if parameter not in trial.optimiser.state:
            zeros = {each: torch.zeros_like(parameter) for each in _MOMENTS}
            trial.optimiser.state[parameter] = {"step": parameter.new_zeros(()), **zeros}
    return [trial.optimiser.state[parameter][name] for parameter in trial.head.parameters()]


@torch.no_grad()
def _stacked(members: Iterable[Iterable[Tensor]]) -> Tensor:
    return torch.stack([parameters_to_vector(tensors) for tensors in members])


@torch.no_grad()
def _scatter(flat: Tensor, into: Iterable[Tensor]) -> None:
    tensors = list(into)
    for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(part.view_as(tensor))
