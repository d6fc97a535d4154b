"""What the kinds with a trained network share: the rate sweep, and the model that it leaves."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...corpus import Example
from ...scoring import Predictions
from ...shipping.export.steps import Step
from ...store.models import SavedModel
from ...study import Contender
from ..fitting.work import Plan, Work, head_work
from .base import Advance, Assignment, Fit, Model, TrainedKind
from .embedding import EmbeddingKind, EmbeddingModel
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.features import Features
    from ..nn.heads import Head


class NetworkKind(EmbeddingKind, TrainedKind):
    @abstractmethod
    def embed(self, contender: Contender, workspace: Workspace) -> "Features": ...

    def model(self, saved: SavedModel, device: str) -> Model:
        return Network(self, saved, device)

    def prepare(self, features: "Features", rows: Sequence[int], advance: Advance) -> None:
        features.prepare(rows, advance)

    def fits_seeds_together(self, device_type: str) -> bool:
        return device_type == "cuda"

    def work(self, contender: Contender, plan: Plan, fraction: Fraction) -> Work:
        return head_work(contender, plan, fraction)

    def fit(self, job: Assignment, features: "Features", device: str, advance: Advance) -> Iterator[Fit]:
        import torch

        from ..embeddings.features import FrozenFeatures
        from ..fitting.resident import make_resident
        from ..fitting.sweep import sweep, sweep_together
        from ..fitting.trial import Problem
        from ..nn.device import room_for_features

        where, resident = torch.device(device), None
        if isinstance(features, FrozenFeatures) and (room := room_for_features(where)):
            resident = make_resident(
                features, np.concatenate([range(job.n_train), job.rows["dev"]]), where, room
            )
        subset = (job.gold["train"], job.n_train, job.fraction, job.gold["dev"], job.rows["dev"])
        problems = [
            Problem(job.task, job.recipe, resident or features, *subset, seed, where) for seed in job.seeds
        ]
        if resident:
            winners = sweep_together(problems, advance)
        else:
            winners = [sweep(each, part_of(advance, at, len(problems))) for at, each in enumerate(problems)]
        for winner in winners:
            yield tested(
                winner.head, job, features, rate=winner.rate, trials=winner.trials, flags=winner.flags
            )


def part_of(advance: Advance, done: int, parts: int) -> Advance:
    return lambda share: advance((done + share) / parts)


def tested(head: "Head", job: Assignment, features: "Features", **facts: object) -> Fit:
    """A trained head's answers, from its weights exactly as they are stored."""
    import torch

    from ..fitting.inference import infer, load_weights, set_thresholds, stored_weights

    load_weights(head, stored_weights(head))
    set_thresholds(head, job.task, features, job.rows["dev"], job.gold["dev"])
    on_dev = infer(head, features, job.rows["dev"], job.gold["dev"].offsets)[0] if job.rows["dev"] else None
    on_test = infer(head, features, job.rows["test"], job.gold["test"].offsets)[0]
    device = head.output.weight.device
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    return Fit(on_dev, on_test, stored_weights(head), {"device": name, **facts})


class Network(EmbeddingModel[NetworkKind]):
    _head: "Head | None" = None

    def predict(self, examples: Sequence[Example]) -> Predictions:
        import torch

        from ..fitting.heads import build_head
        from ..fitting.inference import infer, load_weights
        from ..nn.memory import memory_explained

        features = self.kind.embed(self.contender, self.workspace.over(self.inputs(examples)))
        rows, device = range(len(examples)), torch.device(self.workspace.device)
        with memory_explained(device):
            if self._head is None:
                # The weights bring what a head takes from its training labels.
                head = build_head(self.card.architecture, self.task, features, np.zeros(self.task.outputs))
                own = head.to(device).state_dict()
                load_weights(head, {name: each for name, each in self.weights.items() if name in own})
                self._head = head
            features.prepare(rows, lambda share: None)
            return infer(self._head, features, rows, self.task.offsets(examples))[0]

    def export_head(self, folder: Path) -> Step:
        from ...shipping.export import heads

        weights, texts = self.weights, self.kind.sequences(self.task)
        linear = {"row": heads.mean, "word": heads.each_word, "span": heads.passage}
        bodies: dict[str, heads.Body] = {
            "cnn": partial(heads.cnn, weights),
            "bilstm": partial(heads.pooled_bilstm, weights),
            "bilstm-crf": partial(heads.bilstm, weights),
            "span": partial(heads.attentive_spans, weights),
            "linear": linear[self.task.level],
        }
        spread, mean = weights.get("spread", 1), weights.get("mean", 0)  # a regressor's
        output = spread * weights["output.weight"], spread * weights["output.bias"] + mean
        return heads.export_head(folder, bodies[self.card.architecture.head], texts, *output)
