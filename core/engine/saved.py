"""Running a study's saved full-size models on new examples."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
import torch

from ..corpus import Example
from ..embeddings.parser import Parser
from ..errors import StudyError
from ..store.layout import Predictions
from ..store.read import Study
from ..study import FULL, Run
from .contenders import Inputs, Loader
from .heads import build_head
from .inference import infer, load_weights
from .memory import memory_explained
from .tables import text_table

log = logging.getLogger("worthit")


def predict_with_saved_models(
    study: Study, examples: Sequence[Example], device: torch.device
) -> dict[Run, Predictions]:
    task, manifest = study.task, study.manifest
    if not all(study.runs_at(contender.key, FULL) for contender in manifest.contenders):
        raise StudyError(
            f"{study.path} has no full-size model of every contender. Finish it, with 1 among its --fractions."
        )
    inputs = Inputs(text_table([(examples, False)], None if task.per_word else Parser()), task.per_word)
    offsets = np.cumsum([0, *(len(example.tokens) if task.per_word else 1 for example in examples)])
    rows, found = range(len(examples)), {}
    with ExitStack() as caches, memory_explained(device):
        loader = Loader(inputs, Inputs(study.all_texts, task.per_word), manifest.seed, device, caches)
        for contender in manifest.contenders:
            log.info("%s: labelling %s examples", contender.name, f"{len(examples):,}")
            features = loader.again(contender).features
            features.prepare(rows, lambda share: None)
            head = build_head(
                manifest.recipe.architecture, task, features.dimension, study.gold("train").values
            )
            for run in study.runs_at(contender.key, FULL):
                load_weights(head, study.weights(run))
                found[run], _ = infer(head.to(device), features, rows, offsets)
    return found
