"""Scoring the GLUE diagnostic set with an MNLI study's models."""

from pathlib import Path

import pyarrow as pa
import torch

from ..analysis.diagnostic import CATEGORIES, NLI_LABELS, diagnosable, prediction_column
from ..data.load import load_corpus
from ..errors import DataError, StudyError
from ..store import layout, write
from ..store.read import Study
from .saved import predict_with_saved_models


def run_diagnostic(study: Study, data: str | Path, device: torch.device) -> None:
    if not diagnosable(study):
        raise StudyError(
            f"{study.path} is not a study of pairs labelled {', '.join(NLI_LABELS)}. "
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
    for run, predictions in predict_with_saved_models(study, examples, str(device)).items():
        columns[prediction_column(run.contender, run.seed)] = predictions.values
    with write.locked(study.path):
        write.save_table(study.path / layout.DIAGNOSTIC, pa.table(columns))
