"""An encoder, whole or cut to its first layers, that is fine-tuned on the labels or taught by a better model."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ...scoring import SCORES
from ...study import Contender, Flag, Manifest, Method, RateTrial, Recipe
from ...tasks.base import Task
from ..fitting.presets import preset_named
from ..fitting.work import Plan, Work, fine_tuning_work
from .base import LINEAR_LEVELS, Advance, Assignment, Choice, Fit
from .encoders import EncoderKind, encoder_named
from .networks import NetworkKind, part_of, tested
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.features import Features

FINE_TUNED, TUNED, TAUGHT = "finetuned:", "tuned:", "taught:"
_GENTLER = 3  # times lower is the second recipe's rate


def cut_encoder_named(name: str, bert: str, prefix: str) -> tuple[str, str, int | None] | None:
    """Its key, its source, and the layers after an @."""
    whole, _, layers = name.rpartition("@")
    if whole and layers.isdecimal() and (found := encoder_named(whole, bert, prefix)):
        return f"{found[0]}-{int(layers)}", found[1], int(layers)
    found = encoder_named(name, bert, prefix)
    return found and (*found, None)


class FineTuning(NetworkKind):
    """The kinds whose pretrained body learns too."""

    def recipe(self, manifest: Manifest) -> Recipe:
        return preset_named(manifest.preset).fine_tuning

    def needs_dev(self, task: Task) -> bool:
        return task.has_thresholds

    def fits_seeds_together(self, device_type: str) -> bool:
        return False

    def work(self, contender: Contender, plan: Plan, fraction: Fraction) -> Work:
        return fine_tuning_work(contender, plan, fraction)

    def fit(self, job: Assignment, features: "Features", device: str, advance: Advance) -> Iterator[Fit]:
        """Only dev rows can choose among several rates. Without them it takes the highest."""
        import torch

        from ..fitting.finetuning import Lessons, fine_tune, rates_for
        from ..fitting.heads import build_head

        task, gold = job.task, job.gold["train"].take(np.arange(job.n_train))
        rates = rates_for(job.recipe, job.contender)[0 if job.rows["dev"] else -1 :]
        lessons = Lessons(task, features, gold, job.targets)

        def at_rate(rate: float, seed: int, tell: Advance) -> tuple[Fit, RateTrial]:
            torch.manual_seed(seed)
            head = build_head(job.recipe.architecture, task, features, gold.values).to(device)
            steps, still_improving = fine_tune(head, lessons, job.recipe, rate, seed, tell)
            flags: dict[Flag, bool] = {
                "missing_classes": task.lacks_classes(job.gold["train"], job.n_train),
                "still_improving": still_improving,
                "second_recipe": job.gentle,
            }
            fit = tested(
                head, job, features, rate=rate, flags=tuple(flag for flag, on in flags.items() if on)
            )
            on_dev = fit.on_dev and SCORES[task.dataset.score](job.gold["dev"], fit.on_dev.values)
            return fit, RateTrial(rate=rate, steps=steps, best_step=steps, dev_score=on_dev)

        for seed in job.seeds:
            tried = [
                at_rate(rate / _GENTLER if job.gentle else rate, seed, part_of(advance, at, len(rates)))
                for at, rate in enumerate(rates)
            ]
            best = max(tried, key=lambda each: each[1].dev_score or 0)[0]
            yield replace(best, facts={**best.facts, "trials": tuple(trial for _, trial in tried)})


class FineTuned(FineTuning, EncoderKind):
    """`finetuned:` is trained on the paper's split at every fraction, and `tuned:` is cross-validated."""

    family = "finetuned"
    role = "fine_tuned"
    method: ClassVar[Method] = "finetuned"
    title = "Fine-tuned {}"
    joins_pairs = True
    prefixes: ClassVar[tuple[str, ...]] = (FINE_TUNED, TUNED)

    def parse(self, name: str, bert: str) -> Choice | None:
        how, _, encoder = name.partition(":")
        if (prefix := f"{how}:") not in self.prefixes:
            return None
        if (found := cut_encoder_named(prefix + (encoder or "bert"), bert, prefix)) is None:
            return None
        key = f"{how}-{found[0]}"
        return Choice(
            how if key == "finetuned-bert" else key, self.family, found[1], prefix != FINE_TUNED, found[2]
        )

    def embed(self, contender: Contender, workspace: Workspace) -> "Features":
        from ..embeddings.features import PieceFeatures

        encoder = self.encoder(contender, workspace)
        return PieceFeatures(encoder, workspace.pieces(encoder, contender.most_pieces))


class Taught(FineTuned):
    family = "taught"
    method = "taught"
    title = "Taught {}"
    prefixes = (TAUGHT,)
    levels = LINEAR_LEVELS
