"""Reading a dataset, and training on it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from ..analysis.decision import Decision, Terms
from ..analysis.doubt import outlook
from ..corpus import HeadName, ScoreName, TaskName, task_name
from ..data.frames import Data, Frame, as_file, as_files, shown_as
from ..data.options import ReadOptions
from ..paths import studies_dir
from ..reporting.notebook import Report
from ..store.library import StudyRef, open_study, safe_name
from ..store.sharing import reopen_withheld_runs
from ..store.uploads import keep_upload
from ..study import DEFAULT_FRACTIONS
from ..training.estimators import Estimator
from ..training.given import add_predictions
from ..training.progress import Progress
from ..training.request import Extension, RunArguments, Source, build_request
from .results import report

_IN_MEMORY = "dataframe"  # what a dataset without a file is called


@dataclass(frozen=True)
class Check:
    """How a dataset is read."""

    name: str
    task: TaskName
    rows: int
    splits: dict[str, int]  # rows of the splits that were given
    labels: dict[str, int]  # rows per label, entities per type, or tokens per tag
    label_names: dict[str, str]
    reading: str
    credit: str
    licence: str
    note: str
    warnings: list[str]
    language: str | None = None  # ISO 639-1, or "mul" for a mixture


def check(
    data: Data,
    *,
    dev: Data | None = None,
    test: Data | None = None,
    options: ReadOptions | None = None,
    config: str | None = None,
    splits: Mapping[str, str] | None = None,
) -> Check:
    """Reads a file, a folder of splits, a catalogue entry, a Hub dataset or a DataFrame, and trains nothing."""
    with as_files(_IN_MEMORY, data, dev, test) as files:
        corpus = Source(*files, options, config, splits).load()
    given = {"train": corpus.train, "dev": corpus.dev, "test": corpus.test}
    return Check(
        name=corpus.name,
        task=task_name(corpus.kind, corpus.target),
        rows=sum(map(len, given.values())),
        splits={split: len(rows) for split, rows in given.items() if rows},
        labels=corpus.label_counts(),
        label_names=dict(corpus.about.label_names),
        reading=corpus.reading,
        credit=corpus.about.credit,
        licence=corpus.about.licence,
        note=corpus.about.note,
        warnings=list(corpus.warnings),
        language=corpus.language,
    )


def run(
    data: Data,
    out: str | Path | None = None,
    *,
    dev: Data | None = None,
    test: Data | None = None,
    options: ReadOptions | None = None,
    config: str | None = None,
    splits: Mapping[str, str] | None = None,
    group_by: str | None = None,
    time_by: str | None = None,
    auto_split: bool = True,
    embeddings: Sequence[str] | None = None,
    encoder: str | None = None,
    unlabelled: str | Path | Frame | None = None,
    extra_train: str | Path | Frame | None = None,
    minutes: float | None = None,
    preset: str | None = None,
    fractions: Sequence[str | float | Fraction] = DEFAULT_FRACTIONS,
    seeds: int | None = None,
    seed: int = 0,
    max_train: int | None = None,
    score: ScoreName | None = None,
    head: HeadName | None = None,
    device: str = "auto",
    ray: str | None = None,
    max_ms: float | None = None,
    max_mb: float | None = None,
    positive: str | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    out_of_scope: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Runs a study into `out`, or resumes or extends the one that is there. docs/cli.md explains the arguments."""
    unlabelled, extra_train = _kept(unlabelled, "unlabelled"), _kept(extra_train, "extra")
    asked, name = RunArguments.among(locals()), safe_name(Path(out).name) if out else _IN_MEMORY
    with as_files(name, data, dev, test) as files:
        request = build_request(replace(asked, data=files[0], dev=files[1], test=files[2]))
    shown = replace(
        request.arguments,
        data=shown_as(data, name),
        dev=None if dev is None else shown_as(dev, "dev"),
        test=None if test is None else shown_as(test, "test"),
    )

    from ..training.runner import run_study

    dataset, is_file = request.splits.dataset, isinstance(data, str | os.PathLike)
    # Each version of a DataFrame gets a study of its own, as it has no name to tell them apart.
    default = safe_name(dataset.name) if is_file else f"{name}-{dataset.fingerprint[:6]}"
    folder = Path(out).expanduser() if out else studies_dir() / default
    tell = _recommending(folder, on_progress)
    run_study(replace(request, arguments=shown), folder, device, tell, outlook, ray)
    return report(folder)


def extend(
    study: StudyRef,
    *,
    seeds: int | None = None,
    embeddings: Sequence[str] = (),
    encoder: str | None = None,
    unlabelled: str | Path | Frame | None = None,
    fractions: Sequence[str | float | Fraction] = (),
    preset: str | None = None,
    minutes: float | None = None,
    device: str = "auto",
    ray: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Finishes a stored study, with any additions, and redoes no run. `seeds` is the number in all."""
    unlabelled = _kept(unlabelled, "unlabelled")
    extension, opened = Extension.among(locals()).checked(), open_study(study)

    from ..training.runner import extend_study

    tell = _recommending(opened.path, on_progress)
    extend_study(reopen_withheld_runs(opened), extension, device, tell, outlook, ray)
    return report(opened.path)


def compare(
    study: StudyRef,
    predictions: str | Path | Frame | Estimator,
    *,
    name: str | None = None,
    ms: float | None = None,
    price: float | None = None,
    options: ReadOptions | None = None,
    allow_missing: bool = False,
) -> Report:
    """Puts your own model on the ladder: its predictions, or a scikit-learn estimator to fit on the study's folds.

    `ms` is its time for one row, and `price` that of 1,000 rows. `Report.notes` says how its rows matched.
    """
    opened, reading = open_study(study), options or ReadOptions()
    if isinstance(predictions, Estimator) and not isinstance(predictions, Frame):
        add_predictions(opened, predictions, name, reading, allow_missing, ms, price)
    else:
        with as_file(predictions, "predictions") as file:
            add_predictions(opened, Path(file).expanduser(), name, reading, allow_missing, ms, price)
    return report(opened.path)


def _kept(rows: str | Path | Frame | None, name: str) -> str | Path | None:
    """A study may read these rows again when it is extended, so a table is kept as an upload is."""
    if rows is None or isinstance(rows, str | os.PathLike):
        return rows
    with as_file(rows, name) as file:
        return keep_upload(Path(file).name, Path(file).read_bytes())


def _recommending(study: Path, on_progress: Callable[[Progress], None] | None) -> Callable[[Progress], None]:
    """Training only says that there is news, and this adds what it is."""

    def tell(progress: Progress) -> None:
        if on_progress and progress.answered:
            progress = replace(progress, message=Decision(open_study(study), Terms()).recommendation.reason)
        if on_progress:
            on_progress(progress)

    return tell
