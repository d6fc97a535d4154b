"""The commands that read a dataset or train on it."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .. import api
from ..corpus import HeadName, PlainScore
from ..data.options import ReadOptions
from ..models.embeddings.known import SHORT_NAMES
from ..study import DEFAULT_FRACTIONS
from . import terminal, terminal_report
from .budget import MaxMb, MaxMs, MinPrecision, MinRecall, Positive
from .flags import (
    Config,
    Data,
    Dev,
    Device,
    Encoder,
    Json,
    Minutes,
    Ray,
    Splits,
    StudyName,
    Test,
    Unlabelled,
    reading_flags,
    split_names,
)


@reading_flags()
def check(
    options: ReadOptions,
    data: Data,
    dev: Dev = None,
    test: Test = None,
    config: Config = None,
    splits: Splits = None,
    json: Json = False,
) -> None:
    """Show how a dataset is read. Trains nothing."""
    result = api.check(data, dev=dev, test=test, options=options, config=config, splits=split_names(splits))
    terminal.print_json(result) if json else terminal.print_check(result)


@reading_flags()
def run(
    options: ReadOptions,
    data: Data,
    out: Annotated[Path | None, Option(help="The study's folder. By default, one that `app` lists.")] = None,
    dev: Dev = None,
    test: Test = None,
    config: Config = None,
    splits: Splits = None,
    group_by: Annotated[
        str | None, Option(help="Keep rows that share this column's value in one split.")
    ] = None,
    time_by: Annotated[
        str | None, Option(help="Take dev and test from the latest rows by this column.")
    ] = None,
    auto_split: Annotated[
        bool, Option(help="Hold rows out by a group or date column, where ignoring it flatters the score.")
    ] = True,
    embeddings: Annotated[
        str | None,
        Option(
            help="Train only these, in place of the default models. Any of bert, finetuned, setfit, glove, glove-6b, "
            f"random, tfidf, majority, {', '.join(SHORT_NAMES)}; an encoder's Hub id or folder; "
            "finetuned:ENCODER, or cross-validated tuned:ENCODER and taught:ENCODER, with @4 for its first 4 layers; "
            "adapted:ENCODER or finetuned:adapted:ENCODER, which first continue its pretraining; "
            "elmo, or elmo:FOLDER; spacy-LANGUAGE, such as spacy-de; a word-vector file."
        ),
    ] = None,
    max_ms: MaxMs = None,
    max_mb: MaxMb = None,
    positive: Positive = None,
    min_precision: MinPrecision = None,
    min_recall: MinRecall = None,
    out_of_scope: Annotated[
        str | None, Option(metavar="LABEL", help="This label's rows are examples of what to refuse.")
    ] = None,
    encoder: Encoder = None,
    unlabelled: Unlabelled = None,
    extra_train: Annotated[
        str | None,
        Option(metavar="FILE", help="Rows with weak labels, which are learned from and never tested on."),
    ] = None,
    minutes: Minutes = None,
    preset: Annotated[
        str | None,
        Option(
            help="look stops after the first look, and tune after the fine-tuned and taught models. "
            "quick (on a CPU), standard (on a GPU) and paper go on to the paper's study."
        ),
    ] = None,
    fractions: Annotated[str, Option(help="Shares of the training rows.")] = ",".join(DEFAULT_FRACTIONS),
    seeds: Annotated[int | None, Option(help="Repeats of each run. By default, the preset's.")] = None,
    seed: Annotated[int, Option(help="Draws the splits and subsets, and is the first training seed.")] = 0,
    max_train: Annotated[int | None, Option(help="Use at most this many training rows.")] = None,
    score: Annotated[PlainScore | None, Option(help="The score to tune and report.")] = None,
    head: Annotated[HeadName | None, Option(help="The model on top of the embeddings.")] = None,
    device: Device = "auto",
    ray: Ray = None,
) -> None:
    """Take a first look, fine-tune, then run the paper's study. The same command resumes it."""
    with terminal_report.progress() as show:
        result = api.run(
            data,
            out,
            dev=dev,
            test=test,
            options=options,
            config=config,
            splits=split_names(splits),
            group_by=group_by,
            time_by=time_by,
            auto_split=auto_split,
            embeddings=embeddings,
            encoder=encoder,
            unlabelled=unlabelled,
            extra_train=extra_train,
            minutes=minutes,
            preset=preset,
            fractions=fractions,
            seeds=seeds,
            seed=seed,
            max_train=max_train,
            score=score,
            head=head,
            max_ms=max_ms,
            max_mb=max_mb,
            positive=positive,
            min_precision=min_precision,
            min_recall=min_recall,
            out_of_scope=out_of_scope,
            device=device,
            ray=ray,
            on_progress=show,
        )
    terminal_report.print_report(result)
    terminal.print_next_step(result.path)


def extend(
    study: StudyName,
    seeds: Annotated[int | None, Option(help="Repeats of each run, in all.")] = None,
    embeddings: Annotated[str, Option(help="Contenders to add, named as in `run`.", show_default=False)] = "",
    encoder: Encoder = None,
    unlabelled: Unlabelled = None,
    fractions: Annotated[str, Option(help="Shares of the training rows to add.", show_default=False)] = "",
    preset: Annotated[str | None, Option(help="tune adds the fine-tuned and taught models alone.")] = None,
    minutes: Minutes = None,
    device: Device = "auto",
    ray: Ray = None,
) -> None:
    """Resume a study, add to it, or go on from its first look. It needs no data file, and redoes no run."""
    with terminal_report.progress() as show:
        result = api.extend(
            study,
            seeds=seeds,
            embeddings=embeddings,
            encoder=encoder,
            unlabelled=unlabelled,
            fractions=fractions,
            preset=preset,
            minutes=minutes,
            device=device,
            ray=ray,
            on_progress=show,
        )
    terminal_report.print_report(result)
    terminal.print_next_step(result.path)
