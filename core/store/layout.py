"""The file names and table columns of a stored study."""

import hashlib
from fractions import Fraction
from pathlib import Path

import pyarrow as pa

MANIFEST = "study.json"
LOCK = ".lock"
EXAMPLES = "examples.parquet"
TEXTS = "texts.parquet"
SOURCE = "source.parquet"
ORIGINALS = "originals"
EXTRA = "extra.parquet"
UNLABELLED = "unlabelled.parquet"
SLICES = "slices.json"
REVIEW = "review"  # a folder, so that a decision does not count as a change of the study
DECISIONS = f"{REVIEW}/decisions.json"
TERMS = f"{REVIEW}/terms.json"
RUN = "run.json"
PREDICTIONS = "predictions.parquet"
MODEL = "model.safetensors"
DIAGNOSTIC = "diagnostic.parquet"
COSTS = "costs.json"
LOOK = "look"  # a folder with `runs` and `metrics` of its own
QUOTING = (TEXTS, SOURCE, EXTRA, UNLABELLED, SLICES, DIAGNOSTIC)  # what an export without text leaves out
# All that stands beside the manifest.
PARTS = (*QUOTING, EXAMPLES, ORIGINALS, REVIEW, COSTS, LOOK, "metrics", "runs", "given", "adapted")

EXAMPLE_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "split": pa.string(),
        "gold": pa.list_(pa.float64()),
        "fold": pa.int8(),
        "group": pa.int32(),
        "copy": pa.int32(),
    }
)
TEXT_SCHEMA = pa.schema(
    {
        "text": pa.string(),
        "text_b": pa.string(),
        "extra": pa.map_(pa.string(), pa.string()),
        "words": pa.list_(pa.string()),
        "space_after": pa.list_(pa.bool_()),
        "content": pa.list_(pa.bool_()),
        "heads": pa.list_(pa.int32()),
        "first_text_words": pa.int32(),
    }
)
# Of rows that are never tested on. `fold` is the one that holds a near copy, or -1.
ADDED_SCHEMA = pa.schema([*TEXT_SCHEMA, *map(EXAMPLE_SCHEMA.field, ("gold", "fold"))])


def run_name(fraction: Fraction, seed: int, fold: int | None) -> str:
    return f"{_slug(fraction)}-seed{seed}" + ("" if fold is None else f"-fold{fold}")


def given_file(study: Path, contender: str) -> Path:
    return study / "given" / f"{contender}.parquet"


def adapted_file(study: Path, revision: str) -> Path:
    """An encoder's weights after continued pretraining, by the revision that it began from."""
    return study / "adapted" / f"{hashlib.sha256(revision.encode()).hexdigest()[:16]}.safetensors"


def metrics_file(study: Path, fraction: Fraction) -> Path:
    return study / "metrics" / f"{_slug(fraction)}.parquet"


def _slug(fraction: Fraction) -> str:
    return f"{fraction.numerator}of{fraction.denominator}"
