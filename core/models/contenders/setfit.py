"""SetFit (Tunstall et al., 2022), through its library: an encoder tuned on pairs of rows, under logistic regression.

What it leaves is the mean of an encoder's last layer under a linear one, so it is stored as a fine-tuned model is.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from fractions import Fraction
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import ModelError
from ...study import Contender
from ...tasks.base import Task
from ..fitting.work import Plan, Work, encoding_work
from .base import Advance, Assignment, Choice, Fit, Loaded, Weights
from .encoders import encoder_facts, encoder_named, pieces_of
from .finetuned import FineTuned
from .networks import tested
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.features import PieceFeatures

_PAIRS_PER_STEP, _MOST_STEPS = 16, 200
_RATE = 2e-5  # the library's default
_ABSENT = -1e4  # the logit of a class that training lacks


@dataclass(frozen=True)
class _Texts:
    pieces: "PieceFeatures"
    raw: list[str]


class SetFit(FineTuned):
    family = "setfit"
    reads_windows = False

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named("setfit:minilm" if name == "setfit" else name, bert, "setfit:")
        return found and Choice(
            "setfit" if found[0] == "minilm" else f"setfit-{found[0]}", self.family, found[1]
        )

    def applies(self, task: Task) -> bool:
        return task.one_class and task.dataset.kind == "sentence"

    def work(self, contender: Contender, plan: Plan, fraction: Fraction) -> Work:
        trained = 3 * 2 * _PAIRS_PER_STEP * _steps(plan.n_train(fraction))
        return encoding_work(
            contender, plan, trained + plan.n_train(fraction) + plan.rows["dev"] + plan.rows["test"]
        )

    def load(self, choice: Choice, workspace: Workspace, stored: Contender | None) -> Loaded:
        from ..embeddings.features import PieceFeatures

        if find_spec("setfit") is None:
            raise ModelError("SetFit needs its library. Install worthit with its extra: [setfit].")
        encoder = workspace.encoder(choice.source, stored)
        pieces = pieces_of(workspace.inputs, encoder, None)
        contender = self.contender(choice, f"SetFit on {encoder.name}", **encoder_facts(encoder, pieces))
        return Loaded(contender, _Texts(PieceFeatures(encoder, pieces), workspace.inputs.columns[0]))

    def prepare(self, features: Any, rows: object, advance: Advance) -> None:
        return

    def fit(self, job: Assignment, features: Any, device: str, advance: Advance) -> Iterator[Fit]:
        from ..fitting.heads import build_head
        from ..fitting.inference import load_weights

        for seed in job.seeds:
            head = build_head(job.recipe.architecture, job.task, features.pieces, job.gold["train"].values)
            learned = _trained(job, features, seed, device)
            head.requires_grad_()  # it trains the word table too, which must then be stored
            load_weights(head, {name: learned[name] for name in head.state_dict()})
            yield tested(head.to(device), job, features.pieces, rate=_RATE)


def _steps(rows: int) -> int:
    return min(_MOST_STEPS, max(1, rows * 20 // _PAIRS_PER_STEP))


def _trained(job: Assignment, texts: _Texts, seed: int, device: str) -> Weights:
    from datasets import Dataset
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from setfit import SetFitModel, Trainer, TrainingArguments
    from sklearn.linear_model import LogisticRegression

    encoder, labels = texts.pieces.encoder, job.gold["train"].values[: job.n_train]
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
            rows = Dataset.from_dict({"text": texts.raw[: job.n_train], "label": labels.tolist()})
            Trainer(SetFitModel(model_body=body, model_head=linear), settings, rows).train()
        halves = (
            np.array([[-0.5], [0.5]]) if len(present) == 2 else np.ones((1, 1))
        )  # two classes share one plane
        matrix[present], bias[present] = linear.coef_ * halves, linear.intercept_ * halves[:, 0]
    tuned = {
        f"body.model.{name}": each.cpu().numpy() for name, each in layers.auto_model.state_dict().items()
    }
    return tuned | {"output.weight": matrix, "output.bias": bias}
