"""The operations behind the commands. Only those that train or run a model load torch."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from .analysis.browse import default_view
from .analysis.corrected import corrected_data
from .analysis.decision import Decision, Terms
from .analysis.diff import Diff, Versions
from .analysis.doubt import outlook
from .analysis.export import all_row_columns, as_csv, examples_csv
from .analysis.labels_or_compute import Prices
from .analysis.report import build_report, decision_of, sliced_view
from .analysis.slices import usual_units
from .corpus import HeadName, ScoreName, TaskName, task_name
from .data.catalogue.entries import CATALOGUE
from .data.frames import Data, Frame, as_file, as_files, shown_as
from .data.options import ReadOptions
from .data.unlabelled import as_example
from .errors import DataError
from .goal import Goal
from .models.embeddings import cache as feature_cache
from .paths import features_dir, studies_dir
from .reporting.notebook import Report
from .shipping.serving import gate
from .shipping.serving.files import AnsweredFile, answer_file
from .shipping.serving.gate import Evaluation
from .shipping.serving.live import Prediction, predict_all
from .shipping.serving.shipped import open_shipped
from .slices import saved
from .store import archive, parts
from .store.library import StudyEntry, list_studies, open_study, safe_name
from .store.outputs import checked_output, names_a_file
from .store.read import Study
from .store.sharing import reopen_withheld_runs
from .study import DEFAULT_FRACTIONS, Limits
from .training.attach import attach_text, text_is_at_hand
from .training.estimators import Estimator
from .training.given import add_predictions
from .training.progress import Progress
from .training.request import Extension, RunArguments, Source, build_request
from .training.resuming import with_stored_splits

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("worthit")
StudyRef = str | os.PathLike[str]  # its name, its folder, or its `Report`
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


@dataclass(frozen=True)
class Cache:
    """Where encoder features are kept. Sizes are in bytes."""

    path: Path
    size: int
    cap: int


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
    unlabelled: str | Path | None = None,
    extra_train: str | Path | None = None,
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
    name, in_memory = (
        safe_name(Path(out).name) if out else _IN_MEMORY,
        not isinstance(data, str | os.PathLike),
    )
    arguments = RunArguments(
        shown_as(data, name),
        None if dev is None else shown_as(dev, "dev"),
        None if test is None else shown_as(test, "test"),
        options,
        config,
        splits,
        embeddings=embeddings,
        encoder=encoder,
        unlabelled=None if unlabelled is None else str(unlabelled),
        extra_train=None if extra_train is None else str(extra_train),
        minutes=minutes,
        preset=preset,
        fractions=fractions,
        seeds=seeds,
        seed=seed,
        max_train=max_train,
        score=score,
        head=head,
        group_by=group_by,
        time_by=time_by,
        auto_split=auto_split,
        max_ms=max_ms,
        max_mb=max_mb,
        positive=positive,
        min_precision=min_precision,
        min_recall=min_recall,
        out_of_scope=out_of_scope,
        device=device,
    )
    with as_files(name, data, dev, test) as files:
        request = build_request(replace(arguments, data=files[0], dev=files[1], test=files[2]))
    request, dataset = replace(request, arguments=arguments.checked()), request.splits.dataset

    from .training.runner import run_study

    # Each version of a DataFrame gets a study of its own, as it has no name to tell them apart.
    default = f"{name}-{dataset.fingerprint[:6]}" if in_memory else safe_name(dataset.name)
    folder = Path(out).expanduser() if out else studies_dir() / default
    run_study(
        with_stored_splits(request, folder), folder, device, _recommending(folder, on_progress), outlook, ray
    )
    return report(folder)


def extend(
    study: StudyRef,
    *,
    seeds: int | None = None,
    embeddings: Sequence[str] = (),
    encoder: str | None = None,
    unlabelled: str | Path | None = None,
    fractions: Sequence[str | float | Fraction] = (),
    preset: str | None = None,
    minutes: float | None = None,
    device: str = "auto",
    ray: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Finishes a stored study, with any additions, and redoes no run. `seeds` is the number in all."""
    opened, more = open_study(study), None if unlabelled is None else str(unlabelled)
    extension = Extension(
        seeds, embeddings, fractions, encoder, unlabelled=more, preset=preset, minutes=minutes
    ).checked()

    from .training.runner import extend_study

    extend_study(
        reopen_withheld_runs(opened), extension, device, _recommending(opened.path, on_progress), outlook, ray
    )
    return report(opened.path)


def report(
    study: StudyRef,
    *,
    margin: float | None = None,
    score: ScoreName | None = None,
    target_score: float | None = None,
    prices: Prices | None = None,
    max_ms: float | None = None,
    max_mb: float | None = None,
    positive: str | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
) -> Report:
    """The results so far of a study, given by folder or by name. `margin` is the gain that would justify BERT."""
    goal = Goal(positive=positive, min_precision=min_precision, min_recall=min_recall)
    terms = Terms(margin, score, target_score, prices or Prices(), Limits.checked(max_ms, max_mb), goal)
    return Report(**vars(build_report(open_study(study), terms)))


def export_report(result: Report, file: str | Path, *, with_text: bool = True) -> None:
    """Writes one HTML page that opens offline, on the terms that `result` was made with."""
    from .reporting.document import report_html

    checked_output(file, "report").write(report_html(decision_of(result), with_text).encode())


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


def measure(study: StudyRef) -> Report:
    """Times each model's shipped form on this machine, in place of any earlier costs."""
    opened = open_study(study)

    from .shipping.serving.footprints import measure_again

    measure_again(opened)
    return report(opened.path)


def predict(
    study: StudyRef,
    texts: Sequence[str | Sequence[str]] | Path | Frame,
    *,
    embeddings: Sequence[str] | None = None,
    options: ReadOptions | None = None,
    device: str = "auto",
) -> list[Prediction]:
    """Labels texts, pairs, or the rows of a file or a table, by default with all models but the lesser rungs."""
    opened = open_study(study)
    kind, keys = opened.dataset.kind, [embeddings] if isinstance(embeddings, str) else embeddings
    if isinstance(texts, str) and not names_a_file(texts):
        texts = [texts]
    if isinstance(texts, str | Path | Frame | Mapping):
        with as_file(texts, "texts") as file:
            return predict_file(
                study, Path(file), None, keys or (), options or ReadOptions(), device
            ).predictions
    texts = list(texts)
    for name in [each for each in texts if isinstance(each, str) and names_a_file(each)][:1]:
        log.warning("%r is labelled as a text. To label that file's rows, give it alone.", name)
    examples = [as_example(given, kind, f"Input {number}") for number, given in enumerate(texts, 1)]

    from .shipping.delivery.final import final_models

    return predict_all(opened, examples, final_models(opened, keys or ()), device)


def predict_file(
    study: StudyRef, file: Path, out: Path | None, keys: Sequence[str], options: ReadOptions, device: str
) -> AnsweredFile:
    """The command's fuller form of `predict`: it scores any labels, and writes a CSV to `out`."""
    opened, file = open_study(study), file.expanduser()
    output = checked_output(out, "answers", file) if out else None

    from .shipping.delivery.final import final_models

    answered = answer_file(opened, file, options, final_models(opened, keys), device)
    if output:
        output.write(answered.as_csv())
    return answered


def label_next(
    study: StudyRef,
    texts: str | Path | Frame,
    *,
    rows: int = 100,
    options: ReadOptions | None = None,
    device: str = "auto",
) -> "pd.DataFrame":
    """The rows of a file or a table that are most worth labelling, with `suggested_label` and `doubt`."""
    opened = open_study(study)

    import pandas as pd

    from .shipping.serving.worth_labelling import worth_labelling

    with as_file(texts, "texts") as file:
        reading = options or ReadOptions()
        return pd.DataFrame(worth_labelling(opened, Path(file).expanduser(), reading, rows, device))


def diff(before: StudyRef, after: StudyRef, *, rows: str | Path | None = None) -> Diff:
    """Two versions of a dataset, and each model on the rows that they share. `rows` is a CSV for the changed ones."""
    versions = Versions(open_study(before), open_study(after))
    if rows:
        checked_output(rows, "changes").write(as_csv(versions.changed_rows()))
    return versions.diff()


def save_slice(study: StudyRef, name: str, where: Sequence[str] | None) -> Report:
    """Names the rows that meet every condition, such as `text ~ refunds?` or `stars <= 2`. None forgets the slice."""
    view = sliced_view(Decision(_with_text(study), Terms()))
    if where is None:
        saved.forget_slice(view, name)
    else:
        saved.save_slice(view, usual_units(view), name, [where] if isinstance(where, str) else where)
    return report(view.path)


def ship(
    study: StudyRef,
    out: str | Path,
    *,
    model: str | None = None,
    margin: float | None = None,
    max_ms: float | None = None,
    max_mb: float | None = None,
    positive: str | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
) -> str:
    """Writes a folder that predicts without torch or worthit, and says in a few sentences what it holds.

    `model` is a key of the ladder, such as "cascade". By default it is the one recommended on these terms.
    """
    goal = Goal(positive=positive, min_precision=min_precision, min_recall=min_recall)
    decision = Decision(open_study(study), Terms(margin, budget=Limits.checked(max_ms, max_mb), goal=goal))

    from .shipping.delivery import folder

    return folder.ship(decision, Path(out).expanduser().resolve(), model).summary


def evaluate(
    model: str | Path,
    data: str | Path | Frame,
    *,
    against: str | Path | None = None,
    min_score: float | None = None,
    score: ScoreName | None = None,
    options: ReadOptions | None = None,
) -> Evaluation:
    """Scores a shipped folder on labelled rows. It fails under `min_score`, or if shown worse than `against`."""
    shipped = open_shipped(Path(model).expanduser())
    other = None if against is None else open_shipped(Path(against).expanduser())
    with as_file(data, "data") as file:
        return gate.evaluate(
            shipped, Path(file).expanduser(), options or ReadOptions(), other, min_score, score
        )


def export_examples(study: StudyRef, file: str | Path, *, all_rows: bool = False) -> None:
    """Writes the tested examples as CSV with each contender's answer, or every row with the doubt about its label."""
    output, opened = checked_output(file, "examples"), _with_text(study)
    if all_rows:
        output.write(as_csv(all_row_columns(opened)))
    else:
        view = default_view(parts.main(opened))
        output.write(examples_csv(view, view.everything))


def export_corrected(study: StudyRef, file: str | Path) -> None:
    """Writes the study's data with the Review page's decisions applied, in the format that the file's ending says."""
    checked_output(file, "corrected").write(corrected_data(_with_text(study), str(file)))


def diagnose(study: StudyRef, data: str | Path = "diagnostic", *, device: str = "auto") -> Report:
    """Scores the GLUE diagnostic set with an MNLI study's saved models, and stores the result in the study."""
    opened = open_study(study)

    from .models.nn.device import pick_device
    from .shipping.serving.diagnose import run_diagnostic

    run_diagnostic(opened, data, pick_device(device))
    return report(opened.path)


def studies() -> list[StudyEntry]:
    """The bundled studies, then the user's own."""
    return list_studies()


def export_study(study: StudyRef, file: str | Path, *, with_text: bool = True) -> None:
    """Writes a study as one zip file."""
    archive.export_study(open_study(study).path, Path(file).expanduser(), with_text)


def import_study(file: str | Path, *, name: str | None = None) -> Path:
    """Adds an exported study to the user's own, and returns its folder."""
    return archive.import_study(Path(file).expanduser(), name)


def attach(
    study: StudyRef,
    data: str | Path | None = None,
    *,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    options: ReadOptions | None = None,
    config: str | None = None,
    splits: Mapping[str, str] | None = None,
) -> Path:
    """Puts the text back into a study that lacks it, and returns its folder. A catalogue dataset needs no `data`."""
    opened = open_study(study)
    if data is None and opened.dataset.name not in CATALOGUE:
        raise DataError(
            f"{opened.dataset.name} is not in the catalogue. Give its file after the study's name."
        )
    source = Source(opened.dataset.name if data is None else data, dev, test, options, config, splits)
    return attach_text(opened, source)


def cache(*, cap: int | None = None, clear: bool = False) -> Cache:
    """The feature cache, after setting its cap in bytes or clearing it."""
    if cap is not None:
        feature_cache.set_cache_cap(cap)
    if clear:
        feature_cache.clear_cache()
    return Cache(features_dir(), feature_cache.cache_size(), feature_cache.cache_cap())


def _with_text(study: StudyRef) -> Study:
    if text_is_at_hand(open_study(study)):
        attach(study)
    return open_study(study)


def _recommending(study: Path, on_progress: Callable[[Progress], None] | None) -> Callable[[Progress], None]:
    """Training only says that there is news, and this adds what it is."""

    def tell(progress: Progress) -> None:
        if on_progress and progress.answered:
            progress = replace(progress, message=Decision(open_study(study), Terms()).recommendation.reason)
        if on_progress:
            on_progress(progress)

    return tell
