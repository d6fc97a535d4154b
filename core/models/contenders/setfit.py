"""SetFit (Tunstall et al., 2022), through its library: an encoder tuned on pairs of rows, under logistic regression.

What it leaves is the mean of an encoder's last layer under a linear one, so it is stored as a fine-tuned model is.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from fractions import Fraction
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import ModelError
from ...store.models import SavedModel
from ...study import Contender
from ..fitting.work import Plan, Work, encoding_work
from .base import Advance, Assignment, Choice, Fit, Model, Weights
from .encoders import encoder_named
from .finetuned import FineTuned
from .networks import tested
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.contextual import Encoder

_PAIRS_PER_STEP, _MOST_STEPS = 16, 200
_RATE = 2e-5  # the library's default
_ABSENT = -1e4  # the logit of a class that training lacks


class SetFit(FineTuned):
    family = "setfit"
    reads_windows = False
    title = "SetFit on {}"
    losses, reads = ("softmax",), ("sentence",)

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named("setfit:minilm" if name == "setfit" else name, bert, "setfit:")
        return found and Choice(
            "setfit" if found[0] == "minilm" else f"setfit-{found[0]}", self.family, found[1]
        )

    def work(self, contender: Contender, plan: Plan, fraction: Fraction) -> Work:
        trained = 3 * 2 * _PAIRS_PER_STEP * _steps(plan.n_train(fraction))
        return encoding_work(
            contender, plan, trained + plan.n_train(fraction) + plan.rows["dev"] + plan.rows["test"]
        )

    def load(self, source: str, stored: Contender | None, workspace: Workspace) -> "Encoder":
        if find_spec("setfit") is None:
            raise ModelError("SetFit needs its library. Install worthit with its extra: [setfit].")
        return super().load(source, stored, workspace)

    def embed(self, contender: Contender, workspace: Workspace) -> Any:
        return super().embed(contender, workspace), workspace.inputs.columns[0]

    def model(self, saved: SavedModel, device: str) -> Model:
        return FineTuned().model(saved, device)

    def prepare(self, features: Any, rows: object, advance: Advance) -> None:
        return

    def fit(self, job: Assignment, features: Any, device: str, advance: Advance) -> Iterator[Fit]:
        from ..fitting.heads import build_head
        from ..fitting.inference import load_weights

        pieces, texts = features
        for seed in job.seeds:
            head = build_head(job.recipe.architecture, job.task, pieces, job.gold["train"].values)
            learned = _trained(job, pieces.encoder, texts, seed, device)
            head.requires_grad_()  # it trains the word table too, which must then be stored
            load_weights(head, {name: learned[name] for name in head.state_dict()})
            yield tested(head.to(device), job, pieces, rate=_RATE)


def _steps(rows: int) -> int:
    return min(_MOST_STEPS, max(1, rows * 20 // _PAIRS_PER_STEP))


def _trained(job: Assignment, encoder: "Encoder", texts: list[str], seed: int, device: str) -> Weights:
    from datasets import Dataset
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from setfit import SetFitModel, Trainer, TrainingArguments
    from sklearn.linear_model import LogisticRegression

    labels = job.gold["train"].values[: job.n_train]
    layers = Transformer(
        str(encoder.folder), max_seq_length=encoder.limit, model_kwargs={"use_kernels": False}
    )
    body = SentenceTransformer(modules=[layers, Pooling(encoder.dimension, "mean")], device=device)
    present, linear = np.unique(labels), LogisticRegression(max_iter=1000)
    matrix, bias = np.zeros((job.task.outputs, encoder.dimension)), np.full(job.task.outputs, _ABSENT)
    bias[present] = 0
    if len(present) > 1:
        # The library prints as it goes, and standard output is for results.
        with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
            settings = TrainingArguments(
                output_dir=scratch,
                batch_size=_PAIRS_PER_STEP,
                max_steps=_steps(job.n_train),
                num_iterations=20,
                body_learning_rate=_RATE,
                seed=seed,
                save_strategy="no",
                logging_strategy="no",
                report_to="none",
                show_progress_bar=False,
            )
            rows = Dataset.from_dict({"text": texts[: job.n_train], "label": labels.tolist()})
            Trainer(SetFitModel(model_body=body, model_head=linear), settings, rows).train()
        # Two classes share one plane.
        halves = np.array([[-0.5], [0.5]]) if len(present) == 2 else np.ones((1, 1))
        matrix[present], bias[present] = linear.coef_ * halves, linear.intercept_ * halves[:, 0]
    tuned = {
        f"body.model.{name}": each.cpu().numpy() for name, each in layers.auto_model.state_dict().items()
    }
    return tuned | {"output.weight": matrix, "output.bias": bias}
