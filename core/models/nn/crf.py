"""A linear-chain CRF, and the BiLSTM-CRF tagger."""

import numpy as np
import torch
from torch import Tensor, nn

from ...scoring import Array, Predictions, tag_types
from ...study import Architecture
from ...tasks.tagging import best_paths
from .batch import Batch
from .device import to_device
from .heads import Head
from .lstm import BiLstm

_FORBIDDEN = -1e4
TINY = 1e-30


class Crf(nn.Module):
    """Emissions are [tokens, tags], sequences end to end. In IOB2, an I- tag only continues its own type."""

    barred_start: Tensor
    barred_move: Tensor

    def __init__(self, tags: int, iob2: bool = True) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.zeros(tags))
        self.move = nn.Parameter(torch.zeros(tags, tags))  # [from, to]
        self.end = nn.Parameter(torch.zeros(tags))
        ids = np.arange(tags)
        inside, types = (ids > 0) & (ids % 2 == 0) & iob2, tag_types(ids)
        for name, barred in (("barred_start", inside), ("barred_move", inside & (types[:, None] != types))):
            self.register_buffer(name, _FORBIDDEN * torch.from_numpy(barred).float(), persistent=False)

    def potentials(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.start + self.barred_start, self.move + self.barred_move, self.end

    def negative_log_likelihood(self, emissions: Tensor, tags: Tensor, lengths: Array) -> Tensor:
        """Summed over the sequences."""
        start, move, end = self.potentials()
        last = np.cumsum(lengths) - 1
        first, last, inner = (
            to_device(positions, tags.device)
            for positions in (last - lengths + 1, last, np.delete(np.arange(len(tags)), last))
        )
        # gather, since the gradient of plain indexing adds up in no fixed order on several threads
        moves = move.flatten().gather(0, tags[inner] * len(move) + tags[inner + 1])
        ends = start.gather(0, tags[first]).sum() + end.gather(0, tags[last]).sum()
        path = emissions.gather(1, tags[:, None]).sum() + moves.sum() + ends
        return self.log_partition(emissions, lengths) - path

    def log_partition(self, emissions: Tensor, lengths: Array) -> Tensor:
        """Summed over the sequences. Rescaled probabilities make each step one matrix product."""
        start, move, end = self.potentials()
        order, active = _by_time(lengths)
        peak = emissions.detach().amax(1, keepdim=True)
        steps = (emissions - peak).exp().index_select(0, to_device(order, peak.device)).split(active)
        move, belief = move.exp(), start.exp()[None]
        scales, finished = [], []
        for time, (step, going_on) in enumerate(zip(steps, [*active[1:], 0], strict=True)):
            belief = (belief @ move if time else belief) * (step + TINY)
            scales.append(belief.sum(1, keepdim=True))
            belief = belief / scales[-1]
            if going_on < len(belief):
                belief, ended = belief.split([going_on, len(belief) - going_on])
                finished.append(ended)
        return peak.sum() + torch.cat(scales).log().sum() + (torch.cat(finished) @ end.exp()).log().sum()

    def viterbi(self, emissions: Tensor, lengths: Array) -> Array:
        """The best tag of every token."""
        start, move, end = (potential.detach().cpu().numpy() for potential in self.potentials())
        return best_paths(emissions.detach().cpu().numpy(), lengths, start, move, end)

    def marginals(self, emissions: Tensor, lengths: Array) -> Tensor:
        """Each token's tag probabilities, which are the gradient of the log partition."""
        with torch.enable_grad():
            leaf = emissions.detach().requires_grad_()
            return torch.autograd.grad(self.log_partition(leaf, lengths), leaf)[0]


def _by_time(lengths: Array) -> tuple[Array, list[int]]:
    """Token positions by time step, longest sequence first, and how many sequences each step has."""
    longest_first = np.argsort(-lengths, kind="stable")
    time = np.arange(lengths.max())[:, None]
    real = time < lengths[longest_first]
    return ((np.cumsum(lengths) - lengths)[longest_first] + time)[real], real.sum(1).tolist()


class CrfHead(Head):
    """Tags from a vector per token."""

    padded = True

    def __init__(self, width: int, tags: int, iob2: bool) -> None:
        super().__init__()
        self.output = nn.Linear(width, tags)
        self.crf = Crf(tags, iob2)

    def loss(self, outputs: Tensor, batch: Batch, targets: Tensor) -> Tensor:
        return self.crf.negative_log_likelihood(outputs, targets, batch.lengths) / len(batch.lengths)

    def decide(self, outputs: Tensor, batch: Batch, with_confidence: bool) -> Predictions:
        tags = self.crf.viterbi(outputs, batch.lengths)
        if not with_confidence:
            return Predictions(tags)
        return Predictions(
            tags, self.crf.marginals(outputs, batch.lengths).cpu().numpy()[np.arange(len(tags)), tags]
        )


class Tagger(CrfHead):
    def __init__(self, dimension: int, architecture: Architecture, tags: int, iob2: bool = True) -> None:
        lstm = BiLstm(dimension, architecture)
        super().__init__(lstm.width, tags, iob2)
        self.lstm = lstm

    def forward(self, batch: Batch) -> Tensor:
        emissions: Tensor = self.output(self.lstm(batch))
        return emissions
