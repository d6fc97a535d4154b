"""Scoring the GLUE diagnostic set with an MNLI study's models."""

import logging
from pathlib import Path

import pyarrow as pa
import torch

from ...analysis.diagnostic import CATEGORIES, diagnosable, prediction_column
from ...corpus import NLI_LABELS
from ...data.load import load_corpus
from ...errors import DataError, StudyError
from ...store import layout, write
from ...store.read import Study
from ...study import FULL
from .saved import open_model, require_models

log = logging.getLogger("worthit")


def run_diagnostic(study: Study, data: str | Path, device: torch.device) -> None:
    if not (diagnosable(study) and study.manifest.trained):
        raise StudyError(
            f"{study.path} has none of the paper's heads on pairs labelled {', '.join(NLI_LABELS)}. "
            "Make one with `worthit run mnli --max-train 5000`."
        )
    examples = load_corpus(data).examples
    if not all(e.text_b and e.label in NLI_LABELS for e in examples) or not any(
        category in example.extra for example in examples for category in CATEGORIES
    ):
        raise DataError(
            f"{data} is not the GLUE diagnostic set. Give a table with the columns Premise, Hypothesis, Label "
            f"and {', '.join(CATEGORIES)}."
        )
    columns: dict[str, object] = {
        "text": [example.text for example in examples],
        "text_b": [example.text_b for example in examples],
        "gold": [NLI_LABELS.index(example.label) for example in examples],
        **{category: [example.extra.get(category, "") for example in examples] for category in CATEGORIES},
    }
    require_models(study)
    for contender in study.manifest.trained:
        log.info("%s: labelling %s examples", contender.name, f"{len(examples):,}")
        for run in study.runs_at(contender.key, FULL):
            answers = open_model(study, contender, str(device), run.seed).predict(examples)
            columns[prediction_column(contender, run.seed)] = answers.values
    with write.locked(study.path):
        write.save_table(study.path / layout.DIAGNOSTIC, pa.table(columns))
