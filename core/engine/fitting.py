"""One run: a contender trained on one subset, with its answers on dev and test."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import pyarrow.compute as pc
import torch

from ..scoring import SCORES, Array
from ..store.layout import Predictions
from ..store.read import Study
from ..study import Run, Split
from .baselines import BASELINES, Lesson, texts_of
from .contenders import Loaded
from .inference import infer
from .sweep import sweep
from .trial import Problem


@dataclass(frozen=True)
class Fitted:
    run: Run
    on_dev: Predictions
    on_test: Predictions
    weights: dict[str, Array]


def fit(
    study: Study,
    loaded: Loaded,
    fraction: Fraction,
    seed: int,
    device: torch.device,
    advance: Callable[[float], None],
) -> Fitted:
    contender, features, n_train = loaded.contender, loaded.features, study.n_train(fraction)
    train, dev, started = study.gold("train"), study.gold("dev"), time.perf_counter()
    record = partial(Run, contender=contender.key, fraction=fraction, seed=seed, n_train=n_train)
    if features is None:
        advance(0)
        weights, penalty = BASELINES[contender.family].fit(study.task, _lesson(study, n_train))
        model = BASELINES[contender.family](study.task, weights)
        record = partial(record, penalty=penalty, device="cpu")

        def answers(split: Split) -> Predictions:
            return model(texts_of(study.texts(split)))
    else:
        recipe = study.manifest.recipe_for(contender)
        problem = Problem(
            study.task, recipe, features, train, n_train, fraction, dev, study.rows("dev"), seed, device
        )
        winner = sweep(problem, advance)
        weights = winner.weights
        where = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
        record = partial(record, rate=winner.rate, trials=winner.trials, flags=winner.flags, device=where)

        def answers(split: Split) -> Predictions:
            return infer(winner.head, features, study.rows(split), study.gold(split).offsets)[0]

    seconds, score = round(time.perf_counter() - started, 2), SCORES[study.dataset.score]
    on_dev, on_test = answers("dev"), answers("test")
    run = record(
        dev_score=score(dev, on_dev.values), score=score(study.gold("test"), on_test.values), seconds=seconds
    )
    return Fitted(run, on_dev, on_test, weights)


def _lesson(study: Study, n_train: int) -> Lesson:
    train = study.texts("train")
    characters = sum(pc.sum(pc.utf8_length(train[name])).as_py() or 0 for name in ("text", "text_b"))
    subset, labels = texts_of(train.slice(0, n_train)), study.gold("train").values[:n_train]
    return Lesson(subset, labels, texts_of(study.texts("dev")), study.gold("dev"), characters)
