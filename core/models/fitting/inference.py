"""Running a head over many examples, and turning its weights into stored arrays and back."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch

from ...scoring import Array, Gold, Predictions, items_of
from ...tasks.base import Task
from ..embeddings.features import Features
from ..nn.batch import by_token_budget
from ..nn.heads import Head
from ..nn.memory import InParts

_TOKENS_PER_BATCH = 3072


def targets_of(gold: Gold, examples: Array, device: torch.device) -> torch.Tensor:
    values = gold.values[items_of(gold.offsets, examples)]
    return torch.from_numpy(values.astype(np.float32) if values.dtype.kind == "f" else values).to(device)


def batches_of(features: Features, rows: range) -> Iterator[Array]:
    """Positions within `rows`."""
    return by_token_budget(features.lengths[rows.start : rows.stop].sum(1).clip(min=1), _TOKENS_PER_BATCH)


def infer(
    head: Head, features: Features, rows: range, offsets: Array, loss_against: Gold | None = None
) -> tuple[Predictions, float]:
    """Predictions for `rows` in order. With `loss_against`, also the mean loss, but no confidence."""
    device = next(head.parameters()).device
    head.eval()
    parts, places, loss, in_parts = [], [], 0.0, InParts()

    def answer(examples: Array) -> tuple[Predictions, float]:
        batch = features.batch(rows.start + examples, device)
        outputs, summed_loss = head(batch), 0.0
        if loss_against is not None:
            targets = targets_of(loss_against, examples, device)
            summed_loss = len(examples) * float(head.loss(outputs, batch, targets))
        return head.decide(outputs, batch, with_confidence=loss_against is None), summed_loss

    with torch.no_grad():
        for examples in batches_of(features, rows):
            for part, part_loss in in_parts(examples, lambda pieces: list(map(answer, pieces))):
                parts.append(part)
                loss += part_loss
            places.append(items_of(offsets, examples))
    fields = zip(*((part.values, part.confidence, part.probabilities) for part in parts), strict=True)
    values, *others = (None if arrays[0] is None else np.concatenate(arrays) for arrays in fields)
    return Predictions(np.asarray(values), *others).take(np.argsort(np.concatenate(places))), loss / len(rows)


def set_thresholds(head: Head, task: Task, features: Features, rows: range, gold: Gold) -> None:
    """Chooses them on these rows, and takes them from the output's bias as that is stored."""
    thresholds = task.network_thresholds(lambda: infer(head, features, rows, gold.offsets)[0], gold)
    if thresholds is None:
        return
    weights = stored_weights(head)
    load_weights(head, weights | {"output.bias": (weights["output.bias"] - thresholds).astype(np.float16)})


def stored_weights(head: Head) -> dict[str, Array]:
    """Parameters as fp16, which halves a study's size, and without the frozen ones. Buffers keep their precision."""
    parameters = dict(head.named_parameters())
    return {
        name: (tensor.half() if name in parameters else tensor).cpu().numpy().copy()
        for name, tensor in head.state_dict().items()
        if name not in parameters or parameters[name].requires_grad
    }


def load_weights(head: Head, weights: Mapping[str, Array]) -> None:
    """Frozen parameters that `weights` lack stay as they were pretrained."""
    frozen = {name: each for name, each in head.named_parameters() if not each.requires_grad}
    head.load_state_dict(frozen | {name: torch.tensor(array) for name, array in weights.items()})
