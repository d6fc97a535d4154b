"""Fine-tuning MiniLM on 1,000 rows against a plain transformers loop, and `--preset tune` against the first look."""

from collections.abc import Sequence
from statistics import geometric_mean, median

import numpy as np
import torch

from core.corpus import Example
from core.models.contenders.base import Choice
from core.models.contenders.encoders import encoder_facts
from core.models.contenders.finetuned import FineTuned
from core.models.embeddings.contextual import Encoder
from core.models.embeddings.features import PieceFeatures
from core.models.embeddings.known import SHORT_NAMES
from core.models.fitting.budget import Budget
from core.models.fitting.finetuning import Lessons, fine_tune, rates_for
from core.models.fitting.heads import build_head
from core.models.fitting.inference import infer
from core.models.fitting.presets import PRESETS
from core.models.fitting.work import product_speed
from core.scoring import Array
from core.study import FULL
from core.tasks.base import Task

from .draws import Draw, write_rows
from .plain_tuning import PlainTuner
from .timing import Bench, Result
from .watched import empty_home, worthit

DATASETS = ("banking77", "cr")
RECIPE = PRESETS["quick"].fine_tuning
PLAIN_PASSES = 5  # it starts from no probe


class OurTuner:
    """What a study does for one fold, on single texts."""

    def __init__(self, encoder: Encoder, task: Task, rows: Sequence[Example]) -> None:
        gold = task.gold(np.concatenate([*map(task.encode, rows)]), task.offsets(rows))
        self._encoder, self.lessons = encoder, Lessons(task, self._features(encoder, rows), gold)
        own = FineTuned().contender(Choice("tuned", "", ""), "", **encoder_facts(encoder, []))
        self.rate = rates_for(RECIPE, own)[-1]
        torch.manual_seed(0)
        self.head = build_head(RECIPE.architecture, task, self.lessons.features, gold.values).to(
            encoder.device
        )

    def fit(self) -> None:
        fine_tune(self.head, self.lessons, RECIPE, self.rate, 0, lambda share: None)

    def predict(self, rows: Sequence[Example]) -> Array:
        features = self._features(self._encoder, rows)
        return infer(self.head, features, range(len(rows)), np.arange(len(rows) + 1))[0].values

    @staticmethod
    def _features(encoder: Encoder, rows: Sequence[Example]) -> PieceFeatures:
        return PieceFeatures(encoder, encoder.split_texts([row.text for row in rows]))


def race(
    bench: Bench, encoder: Encoder, task: Task, rows: Sequence[Example]
) -> tuple[OurTuner, PlainTuner, Result]:
    """Loading is not timed."""
    ours, plain = OurTuner(encoder, task, rows), PlainTuner(str(encoder.folder), task, bench.device)
    contestants = {"ours": ours.fit, "plain": lambda: plain.fit(rows, ours.rate, PLAIN_PASSES, 32, False)}
    quick, slow = map(median, bench.alternate(contestants, 1).values())
    # The probe's pass, and three products for each of training's.
    products = (1 + 3 * Budget(RECIPE, len(rows), FULL).passes) * 24 * encoder.depth * encoder.dimension**2
    share = products * ours.lessons.features.lengths.sum() / quick / product_speed(str(bench.device))
    details = f"{quick:.1f} s against {slow:.1f}, at {share:.0%} of the machine's fp32 matrix rate"
    return ours, plain, Result(slow / quick, details)


def run(bench: Bench) -> Result:
    results, lines = [], []
    for draw in map(Draw, DATASETS):
        ours, plain, result = race(
            bench, Encoder(SHORT_NAMES["minilm"], bench.device), draw.task, draw.labelled
        )
        scores = (f"{draw.scored(each.predict(draw.fresh)).value:.1f}" for each in (ours, plain))
        results.append(result.ratio)
        lines.append(f"{draw.name}: {result.details}, scoring {' against '.join(scores)}")
    return Result(geometric_mean(results), "; ".join(lines))


def tune(bench: Bench) -> Result:
    """The ratio is the first look's share of the time, each from a cold feature cache."""
    rows, ran = Draw("trec").labelled, []
    for preset in ("look", "tune"):
        home = empty_home(preset)
        file = write_rows(home / "trec.jsonl", rows)
        ran.append(worthit(home, "run", file, "--preset", preset, "--device", bench.device))
    look, whole = ran
    details = f"{whole.seconds:.0f} s and {whole.peak_bytes / 1e9:.1f} GB, against {look.seconds:.0f} s for the look"
    return Result(look.seconds / whole.seconds, details)
