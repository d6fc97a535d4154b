"""Running a study's saved full-size models on raw text. A baseline's model loads no torch."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from ..contenders.baselines import BASELINES
from ..corpus import Example
from ..errors import StudyError
from ..scoring import Predictions
from ..store import layout
from ..store.read import Study
from ..study import FULL, Contender, Run

log = logging.getLogger("worthit")


@dataclass(frozen=True)
class SavedModel:
    """One contender, loaded once. It answers with any of its full-size runs."""

    predict: Callable[[Sequence[Example], Run], Predictions]
    disk_bytes: int  # of the pretrained files that it needs beside a run's own weights


def model_bytes(study: Study, run: Run) -> int:
    file = layout.run_folder(study.path, run.contender, run.fraction, run.seed) / layout.MODEL
    return file.stat().st_size if file.exists() else 0


def has_models(study: Study) -> bool:
    runs = [study.runs_at(contender.key, FULL) for contender in study.manifest.trained]
    return all(seeds and all(model_bytes(study, run) for run in seeds) for seeds in runs)


def require_models(study: Study) -> None:
    if not has_models(study):
        raise StudyError(
            f"{study.path} has no full-size model of every contender. Finish it, with 1 among its --fractions."
        )


def load_saved(
    study: Study, contender: Contender, device: str, caches: ExitStack | None = None
) -> SavedModel:
    """With `caches`, an encoder's features go through the disk cache."""
    if contender.family not in BASELINES:
        return _network(study, contender, device, caches)
    runs = study.runs_at(contender.key, FULL)
    models = {run: BASELINES[contender.family](study.task, study.weights(run)) for run in runs}
    return SavedModel(
        lambda examples, run: models[run](list(zip(*(e.texts for e in examples), strict=True))), 0
    )


def predict_with_saved_models(
    study: Study, examples: Sequence[Example], device: str
) -> dict[Run, Predictions]:
    require_models(study)
    found: dict[Run, Predictions] = {}
    for contender in study.manifest.trained:
        log.info("%s: labelling %s examples", contender.name, f"{len(examples):,}")
        with ExitStack() as caches:
            model = load_saved(study, contender, device, caches)
            found |= {run: model.predict(examples, run) for run in study.runs_at(contender.key, FULL)}
    return found


def _network(study: Study, contender: Contender, device_name: str, caches: ExitStack | None) -> SavedModel:
    import torch

    from ..contenders.loading import Loader
    from ..embeddings.inputs import Inputs
    from ..embeddings.parser import Parser
    from ..embeddings.texts import text_table
    from ..fitting.heads import build_head
    from ..fitting.inference import infer, load_weights
    from ..nn.memory import memory_explained

    task, device = study.task, torch.device(device_name)
    parser = None if task.per_word or contender.is_contextual else Parser()
    own = Inputs(study.all_texts, task.per_word)
    loader = Loader(own, task, study.manifest.seed, device, caches)
    first = loader.again(contender, Inputs(study.all_texts.slice(0, 1), task.per_word))
    assert first.features is not None
    architecture = study.manifest.recipe_for(contender).architecture
    head = build_head(architecture, task, first.features, study.gold("train").values).to(device)
    holding = None

    def predict(examples: Sequence[Example], run: Run) -> Predictions:
        nonlocal holding
        if holding != run:
            load_weights(head, study.weights(run))
            holding = run
        features = loader.again(
            contender, Inputs(text_table([(examples, False)], parser), task.per_word)
        ).features
        assert features is not None
        offsets = np.cumsum([0, *(len(example.tokens) if task.per_word else 1 for example in examples)])
        with memory_explained(device):
            features.prepare(range(len(examples)), lambda share: None)
            return infer(head, features, range(len(examples)), offsets)[0]

    return SavedModel(predict, first.disk_bytes)
