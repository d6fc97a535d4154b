"""The operations behind the commands. Only those that train or run a model load torch."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from .analysis.browse import default_view
from .analysis.decision import Decision, Terms
from .analysis.export import examples_csv
from .analysis.labels_or_compute import Prices
from .analysis.report import Report, build_report, decision_of
from .analysis.verdict import DEFAULT_MARGIN
from .corpus import HeadName, ScoreName, TaskName, task_name
from .data.catalogue.entries import CATALOGUE
from .data.options import ReadOptions
from .data.unlabelled import as_example, read_inputs
from .embeddings import cache as feature_cache
from .errors import DataError, Option
from .paths import studies_dir
from .serving.files import AnsweredFile, answer_file
from .serving.live import Prediction, predict_all, usual_models
from .store import archive, parts
from .store.atomic import staged
from .store.library import StudyEntry, list_studies, open_study, safe_name
from .study import DEFAULT_FRACTIONS, Limits
from .training.attach import attach_text, text_is_at_hand
from .training.given import add_predictions
from .training.progress import Progress
from .training.request import Extension, RunArguments, Source, build_request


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
    data: str | Path,
    *,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    options: ReadOptions | None = None,
    config: str | None = None,
    splits: Mapping[str, str] | None = None,
) -> Check:
    """Reads a file, a folder of splits, a catalogue entry or a Hub dataset, and trains nothing."""
    corpus = Source(data, dev, test, options, config, splits).load()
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
    data: str | Path,
    out: str | Path | None = None,
    *,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    options: ReadOptions | None = None,
    config: str | None = None,
    splits: Mapping[str, str] | None = None,
    group_by: str | None = None,
    time_by: str | None = None,
    embeddings: Sequence[str] | None = None,
    encoder: str | None = None,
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
    on_progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Runs a study into `out`, or resumes or extends the one that is there. docs/cli.md explains the arguments."""
    arguments = RunArguments(
        data,
        dev,
        test,
        options,
        config,
        splits,
        embeddings=embeddings,
        encoder=encoder,
        preset=preset,
        fractions=fractions,
        seeds=seeds,
        seed=seed,
        max_train=max_train,
        score=score,
        head=head,
        group_by=group_by,
        time_by=time_by,
        max_ms=max_ms,
        max_mb=max_mb,
        device=device,
    )
    request = build_request(arguments)

    from .training.runner import run_study

    folder = Path(out).expanduser() if out else studies_dir() / safe_name(request.splits.dataset.name)
    run_study(request, folder, device, _recommending(folder, on_progress), ray)
    return report(folder)


def extend(
    study: str | Path,
    *,
    seeds: int | None = None,
    embeddings: Sequence[str] = (),
    encoder: str | None = None,
    fractions: Sequence[str | float | Fraction] = (),
    device: str = "auto",
    ray: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Finishes a stored study, with any additions, and redoes no run. `seeds` is the number in all."""
    opened, extension = open_study(study), Extension(seeds, embeddings, fractions, encoder).checked()

    from .training.runner import extend_study

    extend_study(opened, extension, device, _recommending(opened.path, on_progress), ray)
    return report(opened.path)


def report(
    study: str | Path,
    *,
    margin: float = DEFAULT_MARGIN,
    score: ScoreName | None = None,
    target_score: float | None = None,
    prices: Prices | None = None,
    max_ms: float | None = None,
    max_mb: float | None = None,
) -> Report:
    """The results so far of a study, given by folder or by name. `margin` is the gain that would justify BERT."""
    return build_report(
        open_study(study),
        Terms(margin, score, target_score, prices or Prices(), Limits.checked(max_ms, max_mb)),
    )


def export_report(result: Report, file: str | Path) -> None:
    """Writes one HTML page that opens offline, on the terms that `result` was made with."""
    from .display.document import report_html

    content = report_html(decision_of(result))
    with staged(Path(file).expanduser()) as scratch:
        scratch.write_text(content, encoding="utf-8")


def compare(
    study: str | Path,
    predictions: str | Path,
    *,
    name: str | None = None,
    options: ReadOptions | None = None,
    allow_missing: bool = False,
) -> Report:
    """Adds a file of another model's predictions as a contender. `Report.notes` says how its rows matched."""
    opened = open_study(study)
    add_predictions(opened, Path(predictions).expanduser(), name, options or ReadOptions(), allow_missing)
    return report(opened.path)


def measure(study: str | Path, *, device: str = "auto") -> Report:
    """Times each full-size model on this machine, from raw text, in place of any earlier costs."""
    opened = open_study(study)

    from .nn.device import pick_device
    from .serving.costs import measure_again

    measure_again(opened, str(pick_device(device)), logging.getLogger("worthit").info)
    return report(opened.path)


def predict(
    study: str | Path,
    texts: Sequence[str | Sequence[str]] | Path,
    *,
    embeddings: Sequence[str] | None = None,
    options: ReadOptions | None = None,
    device: str = "auto",
) -> list[Prediction]:
    """Labels texts, pairs or the rows of a file with the full-size models: by default, all but the lesser rungs."""
    opened = open_study(study)
    kind, keys = opened.dataset.kind, [embeddings] if isinstance(embeddings, str) else embeddings
    if isinstance(texts, Path):
        texts = read_inputs(texts.expanduser(), kind, options or ReadOptions())
    inputs = [texts] if isinstance(texts, str) else texts
    examples = [
        as_example(given, "pair" if kind == "pair" else "sentence", f"Input {number}")
        for number, given in enumerate(inputs, 1)
    ]

    from .nn.device import pick_device

    return predict_all(opened, examples, keys or usual_models(opened), str(pick_device(device)))


def predict_file(
    study: str | Path, file: Path, out: Path | None, keys: Sequence[str], options: ReadOptions, device: str
) -> AnsweredFile:
    """The command's fuller form of `predict`: it scores any labels, and writes a CSV to `out`."""
    opened, file, out = open_study(study), file.expanduser(), out and out.expanduser()
    if out and out.resolve() == file.resolve():
        raise DataError("is the file that is read.", "Give another name.", what=Option("out", str(out)))

    from .nn.device import pick_device

    answered = answer_file(opened, file, options, keys or usual_models(opened), str(pick_device(device)))
    if out:
        with staged(out) as scratch:
            scratch.write_bytes(answered.as_csv())
    return answered


def ship(
    study: str | Path,
    out: str | Path,
    *,
    model: str | None = None,
    margin: float = DEFAULT_MARGIN,
    max_ms: float | None = None,
    max_mb: float | None = None,
) -> str:
    """Writes a folder that predicts without torch or worthit, and says in a few sentences what it holds.

    `model` is a key of the ladder, or "middle-way". By default it is the one recommended on these terms.
    """
    decision = Decision(open_study(study), Terms(margin, budget=Limits.checked(max_ms, max_mb)))

    from .shipping import folder

    return folder.ship(decision, Path(out).expanduser().resolve(), model).summary


def export_examples(study: str | Path, file: str | Path) -> None:
    """Writes the test examples as CSV, with their metrics and each contender's answer at the largest fraction."""
    if text_is_at_hand(open_study(study)):
        attach(study)
    view = default_view(parts.main(open_study(study)))
    content = examples_csv(view, view.everything)
    with staged(Path(file).expanduser()) as scratch:
        scratch.write_bytes(content)


def diagnose(study: str | Path, data: str | Path = "diagnostic", *, device: str = "auto") -> Report:
    """Scores the GLUE diagnostic set with an MNLI study's saved models, and stores the result in the study."""
    opened = open_study(study)

    from .nn.device import pick_device
    from .serving.diagnose import run_diagnostic

    run_diagnostic(opened, data, pick_device(device))
    return report(opened.path)


def studies() -> list[StudyEntry]:
    """The bundled studies, then the user's own."""
    return list_studies()


def export_study(study: str | Path, file: str | Path, *, with_text: bool = True) -> None:
    """Writes a study as one zip file."""
    archive.export_study(open_study(study).path, Path(file).expanduser(), with_text)


def import_study(file: str | Path, *, name: str | None = None) -> Path:
    """Adds an exported study to the user's own, and returns its folder."""
    return archive.import_study(Path(file).expanduser(), name)


def attach(
    study: str | Path,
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
    return Cache(feature_cache.features_dir(), feature_cache.cache_size(), feature_cache.cache_cap())


def _recommending(study: Path, on_progress: Callable[[Progress], None] | None) -> Callable[[Progress], None]:
    """Training only says that there is news, and this adds what it is."""

    def tell(progress: Progress) -> None:
        if on_progress and progress.answered:
            progress = replace(progress, message=Decision(open_study(study), Terms()).recommendation.reason)
        if on_progress:
            on_progress(progress)

    return tell
