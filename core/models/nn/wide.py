"""The heads' losses for many sets of weights at once. Every tensor's first axis is the members.

Shapes never depend on values, so nothing here waits for the device. Members share no sum, so one that diverges
leaves the others as they were.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from .cnn import WIDTHS
from .crf import TINY, Crf, Tagger
from .heads import Classifier, Head, Labeller, Regressor
from .lstm import BiLstm, PooledBiLstm

Weights = Mapping[str, Tensor]  # by the head's own parameter names


@dataclass(frozen=True)
class WideBatch:
    vectors: Tensor  # [members, sequences, longest, dimension], zeros past a sequence's end
    lengths: Tensor  # [members, sequences]
    targets: Tensor  # [members, examples], with a last axis where an example has several items
    mask: Callable[[int, int], Tensor]  # (rows, width) -> the next dropout mask, [members, rows, width]

    def within(self, size: int, overhang: int = 0) -> Tensor:
        """[members, sequences, size]: the positions up to `overhang` past each sequence's end."""
        return torch.arange(size, device=self.lengths.device) < self.lengths[..., None] + overhang

    def drop(self, values: Tensor) -> Tensor:
        """One mask for all of a sequence's positions."""
        mask = self.mask(values.shape[1], values.shape[-1])
        return values * (mask[:, :, None] if values.ndim == 4 else mask)


def losses(head: Head, weights: Weights, step: WideBatch) -> Tensor:
    """[members, examples]. `head` gives the architecture, and none of its own weights."""
    if isinstance(head, Tagger):
        states = _bilstm(head.lstm, _under("lstm.", weights), step)
        return _crf(head.crf, _under("crf.", weights), _linear(_under("output.", weights), states), step)
    assert isinstance(head, Classifier)
    body = _under("body.", weights)
    summary = _pooled(head.body, body, step) if isinstance(head.body, PooledBiLstm) else _cnn(body, step)
    outputs = _linear(_under("output.", weights), step.drop(summary.relu()))
    if isinstance(head, Regressor):
        return (outputs[..., 0] - (step.targets - head.mean) / head.spread).square()
    if isinstance(head, Labeller):
        return (functional.softplus(outputs) - outputs * step.targets).sum(2)
    return -_pick(outputs.log_softmax(2), step.targets)


def _under(prefix: str, weights: Weights) -> Weights:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


def _pick(values: Tensor, places: Tensor) -> Tensor:
    return values.gather(-1, places[..., None])[..., 0]


def _linear(weights: Weights, inputs: Tensor) -> Tensor:
    outputs = torch.baddbmm(weights["bias"][:, None], inputs.flatten(1, -2), weights["weight"].mT)
    return outputs.view(*inputs.shape[:-1], -1)


def _cnn(weights: Weights, step: WideBatch) -> Tensor:
    members, sequences = step.lengths.shape
    channels = step.vectors.permute(1, 0, 3, 2).flatten(1, 2)
    pooled = []
    for width, taps in zip(WIDTHS, weights["weight"].split(WIDTHS, dim=1), strict=True):
        kernels = taps.permute(0, 2, 3, 1).flatten(0, 1)
        windows = functional.conv1d(channels, kernels, padding=width - 1, groups=members)
        windows = windows.view(sequences, members, -1, windows.shape[2]).transpose(0, 1)
        touching = step.within(windows.shape[3], width - 1)[:, :, None]
        pooled.append(torch.where(touching, windows, -torch.inf).max(3).values)
    return torch.cat(pooled, dim=2) + weights["bias"][:, None]


def _pooled(body: PooledBiLstm, weights: Weights, step: WideBatch) -> Tensor:
    states = _bilstm(body.lstm, _under("lstm.", weights), step)
    pooled = torch.where(step.within(states.shape[2])[..., None], states, -torch.inf).max(2).values
    if body.pair:
        u, v = pooled[:, 0::2], pooled[:, 1::2]
        pooled = torch.cat([u, v, (u - v).abs(), u * v], dim=2)
    return _linear(_under("mlp.0.", weights), pooled)


def _bilstm(lstm: BiLstm, weights: Weights, step: WideBatch) -> Tensor:
    projection = _under("project.", weights)
    states = _linear(projection, step.vectors) if projection else step.vectors
    time = torch.arange(states.shape[2], device=states.device)
    mirror = torch.where(step.within(len(time)), step.lengths[..., None] - 1 - time, time)[..., None]

    def mirrored(values: Tensor) -> Tensor:
        return values.gather(2, mirror.expand_as(values))

    for layer in range(len(lstm.forwards)):
        states = step.drop(states)
        # The backward direction joins as further members.
        forwards, backwards = (_under(f"{side}.{layer}.", weights) for side in ("forwards", "backwards"))
        both = {name: torch.cat([forwards[name], backwards[name]]) for name in forwards}
        ahead, behind = _lstm(both, torch.cat([states, mirrored(states)])).chunk(2)
        states = torch.cat([ahead, mirrored(behind)], dim=3)
    return step.drop(states)


def _lstm(weights: Weights, inputs: Tensor) -> Tensor:
    reading = {"weight": weights["weight_ih_l0"], "bias": weights["bias_ih_l0"] + weights["bias_hh_l0"]}
    recurrent = weights["weight_hh_l0"].mT
    width = recurrent.shape[1]
    hidden = cell = inputs.new_zeros(*inputs.shape[:2], width)
    outputs = []
    for read in _linear(reading, inputs).unbind(2):
        gates = torch.baddbmm(read, hidden, recurrent)
        admit, keep, _, show = gates.sigmoid().chunk(4, dim=2)
        cell = torch.addcmul(keep * cell, admit, gates.narrow(2, 2 * width, width).tanh())
        hidden = show * cell.tanh()
        outputs.append(hidden)
    return torch.stack(outputs, dim=2)


def _crf(crf: Crf, weights: Weights, emissions: Tensor, step: WideBatch) -> Tensor:
    start, move, end = weights["start"] + crf.barred_start, weights["move"] + crf.barred_move, weights["end"]
    tags, real, last = step.targets, step.within(emissions.shape[2]), step.lengths - 1
    pairs = tags[..., :-1] * move.shape[1] + tags[..., 1:]
    moves = move.flatten(1).gather(1, pairs.flatten(1)).view_as(pairs)
    path = (_pick(emissions, tags) * real).sum(2) + (moves * real[..., 1:]).sum(2)
    path = path + start.gather(1, tags[..., 0]) + end.gather(1, _pick(tags, last))

    peak = emissions.detach().amax(3, keepdim=True)
    belief, odds, beliefs, scales = start.exp()[:, None], move.exp(), [], []
    for time, seen in enumerate(((emissions - peak).exp() + TINY).unbind(2)):
        belief = (belief @ odds if time else belief) * seen
        scales.append(belief.sum(2, keepdim=True))
        belief = belief / scales[-1]
        beliefs.append(belief)
    final = _pick(torch.stack(beliefs, dim=3), last[..., None].expand_as(belief))
    along = ((peak[..., 0] + torch.cat(scales, dim=2).log()) * real).sum(2)
    return along + (final * end.exp()[:, None]).sum(2).log() - path
