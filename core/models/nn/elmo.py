"""ELMo (Peters et al., 2018), frozen: a CNN over each word's bytes, under LSTMs that read a text both ways."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...scoring import Array
from ...shipping.runtime.elmo_layout import FORGET_BIAS, ElmoShape, cell_name
from .products import linear

_WORDS_PER_PASS = 256  # through the CNN, whose widest filters give 50,000 numbers for a word


class Elmo:
    """`weights` are under the names of the authors' HDF5 file, and in its layout."""

    def __init__(self, shape: ElmoShape, weights: Mapping[str, Array], device: torch.device) -> None:
        self._shape, self._device = shape, device
        self._weights = {
            name: torch.tensor(array.T if "/W_" in name else array).contiguous().to(device)
            for name, array in weights.items()
        }

    @torch.inference_mode()
    def __call__(self, texts: Sequence[Array]) -> list[Tensor]:
        """From [words, characters] to [layers, words, dimension] for each text, the CNN's layer first."""
        sizes = [len(text) for text in texts]
        distinct, places = np.unique(np.concatenate(texts), axis=0, return_inverse=True)
        spellings = torch.from_numpy(distinct).long().to(self._device)
        table = torch.cat([self._words(part) for part in spellings.split(_WORDS_PER_PASS)])
        words = table[torch.from_numpy(places).to(self._device)].split(sizes)
        ahead = self._one_way(words, 0)
        back = [layers.flip(1) for layers in self._one_way([each.flip(0) for each in words], 1)]
        return [torch.cat(both, 2) for both in zip(ahead, back, strict=True)]

    def _words(self, spellings: Tensor) -> Tensor:
        weights, pooled = self._weights, []
        characters = weights["char_embed"][spellings].transpose(1, 2)
        for at in range(self._shape["filters"]):
            taps, bias = weights[f"CNN/W_cnn_{at}"][..., 0], weights[f"CNN/b_cnn_{at}"]
            pooled.append(functional.conv1d(characters, taps, bias).amax(2))
        words = (torch.tanh if self._shape["tanh"] else torch.relu)(torch.cat(pooled, 1))
        for at in range(self._shape["highways"]):
            gate, changed = (self._dense(words, f"CNN_high_{at}", part) for part in ("carry", "transform"))
            words = torch.lerp(words, changed.relu(), gate.sigmoid())
        return self._dense(words, "CNN_proj", "proj")

    def _dense(self, rows: Tensor, group: str, name: str) -> Tensor:
        return linear(rows, self._weights[f"{group}/W_{name}"], self._weights[f"{group}/b_{name}"])

    def _one_way(self, texts: Sequence[Tensor], direction: int) -> list[Tensor]:
        layers = [torch.nn.utils.rnn.pad_sequence(list(texts))]  # padding comes last, so no word sees it
        for depth in range(self._shape["layers"]):
            states = self._lstm(layers[-1], cell_name(direction, depth))
            layers.append(states + layers[-1] if depth and self._shape["skips"] else states)
        stacked = torch.stack(layers)
        return [stacked[:, : len(text), at] for at, text in enumerate(texts)]

    def _lstm(self, inputs: Tensor, name: str) -> Tensor:
        """torch's own has no clipping."""
        gates, bias, projection = (self._weights[f"{name}/{part}"] for part in ("W_0", "B", "W_P_0"))
        cell_clip, state_clip = self._shape["cell_clip"], self._shape["state_clip"]
        reading, recurrent = (half.contiguous() for half in gates.chunk(2, 1))
        state, cell = torch.zeros_like(inputs[0]), inputs.new_zeros(inputs.shape[1], projection.shape[1])
        states = []
        for read in linear(inputs, reading, bias):
            admit, new, keep, show = (read + linear(state, recurrent)).chunk(4, 1)
            cell = (keep + FORGET_BIAS).sigmoid() * cell + admit.sigmoid() * new.tanh()
            cell = cell.clamp(-cell_clip, cell_clip)
            state = linear(show.sigmoid() * cell.tanh(), projection).clamp(-state_clip, state_clip)
            states.append(state)
        return torch.stack(states)
