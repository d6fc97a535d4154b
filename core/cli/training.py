"""The commands that read a dataset or train on it."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from .. import api
from ..corpus import HeadName, PlainScore
from ..data.catalogue.entries import CATALOGUE
from ..models.embeddings.known import SHORT_NAMES
from . import terminal, terminal_report
from .flags import KNOWN_TO_A_MODEL, Json, StudyName, flag, flags_of

Data = Annotated[
    str, Argument(help=f"A file, a folder of splits, a Hub id, or one of: {', '.join(CATALOGUE)}.")
]


@flags_of(api.check)
def check(data: Data, json: Json = False, **flags: Any) -> None:
    """Show how a dataset is read. Trains nothing."""
    result = api.check(data, **flags)
    terminal.print_json(result) if json else terminal.print_check(result)


@flags_of(
    api.run,
    out=flag(Path, "The study's folder. By default, one that `app` lists."),
    group_by=flag(str, "Keep rows that share this column's value in one split."),
    time_by=flag(str, "Take dev and test from the latest rows by this column."),
    auto_split=flag(bool, "Hold rows out by a group or date column, where ignoring it flatters the score."),
    embeddings=flag(
        str,
        "Train only these, in place of the default models. Any of bert, finetuned, setfit, glove, glove-6b, "
        f"random, tfidf, majority, {', '.join(SHORT_NAMES)}; an encoder's Hub id or folder; "
        "finetuned:ENCODER, or cross-validated tuned:ENCODER and taught:ENCODER, with @4 for its first 4 layers; "
        "adapted:ENCODER or finetuned:adapted:ENCODER, which first continue its pretraining; "
        "elmo, or elmo:FOLDER; spacy-LANGUAGE, such as spacy-de; a word-vector file.",
    ),
    extra_train=flag(
        str, "Rows with weak labels, which are learned from and never tested on.", metavar="FILE"
    ),
    preset=flag(
        str,
        "look stops after the first look, and tune after the fine-tuned and taught models. "
        "quick (on a CPU), standard (on a GPU) and paper go on to the paper's study.",
    ),
    fractions=flag(str, "Shares of the training rows."),
    seeds=flag(int, "Repeats of each run. By default, the preset's."),
    seed=flag(int, "Draws the splits and subsets, and is the first training seed."),
    max_train=flag(int, "Use at most this many training rows."),
    score=flag(PlainScore, "The score to tune and report."),
    head=flag(HeadName, "The model on top of the embeddings."),
    out_of_scope=flag(str, "This label's rows are examples of what to refuse.", metavar="LABEL"),
)
def run(data: Data, **flags: Any) -> None:
    """Take a first look, fine-tune, then run the paper's study. The same command resumes it."""
    terminal_report.print_trained(lambda show: api.run(data, on_progress=show, **flags))


@flags_of(
    api.extend,
    seeds=flag(int, "Repeats of each run, in all."),
    embeddings=flag(str, "Contenders to add, named as in `run`.", show_default=False),
    fractions=flag(str, "Shares of the training rows to add.", show_default=False),
    preset=flag(str, "tune adds the fine-tuned and taught models alone."),
)
def extend(study: StudyName, **flags: Any) -> None:
    """Resume a study, add to it, or go on from its first look. It needs no data file, and redoes no run."""
    terminal_report.print_trained(lambda show: api.extend(study, on_progress=show, **flags))


@flags_of(
    api.compare,
    KNOWN_TO_A_MODEL,
    name=flag(str, "What the pages call this model. By default, Your model."),
    ms=flag(float, "Its milliseconds for one row. With this it can be recommended."),
    price=flag(float, "What it charges for 1,000 rows."),
    allow_missing=flag(
        bool, "Give test rows that it lacks the training rows' usual answer.", "--allow-missing"
    ),
)
def compare(
    study: StudyName,
    predictions: Annotated[Path, Argument(help="A file with a text and a prediction on each row.")],
    **flags: Any,
) -> None:
    """Put your own model on a study's ladder, by its predictions."""
    terminal_report.print_report(api.compare(study, predictions, **flags))
