"""Starting, resuming or extending a study: whatever run is planned and not stored gets trained."""

import platform
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from importlib import metadata
from pathlib import Path

import torch

from ..analysis.linguistic import measure
from ..corpus import HeadName
from ..data.splits import Splits
from ..embeddings.parser import Parser
from ..errors import StudyError
from ..scoring import SCORES
from ..store import layout, write
from ..store.library import is_study
from ..store.read import Study
from ..study import FULL, Manifest, Recipe, Run
from ..tasks import task_of
from .contenders import Inputs, Loaded, Loader
from .inference import infer
from .presets import preset_named
from .sweep import sweep
from .tables import example_table, text_table
from .trial import Problem

Tell = Callable[[str, float, int], None]  # what is happening, runs done so far, runs in all
_LIBRARIES = ("worthit", "torch", "transformers", "spacy", "numpy")


@dataclass(frozen=True)
class Request:
    splits: Splits
    head: HeadName
    preset: str
    embeddings: Sequence[str]
    encoder: str | None
    fractions: tuple[Fraction, ...]
    seed: int
    seeds: int | None
    device: torch.device
    command: str


def run_study(request: Request, out: Path, report: Tell) -> None:
    """Nothing is written to `out` until the data is read and every model is at hand."""
    preset = preset_named(request.preset)
    recipe, dataset = preset.recipes[request.head], request.splits.dataset
    earlier = _earlier_study(out, request, recipe)
    stored = earlier.manifest if earlier else None
    per_word = task_of(dataset).per_word
    with ExitStack() as open_resources:
        report("Reading the words", 0, 0)
        parser = None if earlier or per_word else Parser()
        parts = [(examples, split == "test") for split, examples in request.splits.examples.items()]
        texts = earlier.all_texts if earlier else text_table(parts, parser)
        report("Loading the embeddings", 0, 0)
        inputs = Inputs(texts, per_word)
        loader = Loader(inputs, inputs, request.seed, request.device, open_resources)
        loaded = loader.by_names(request.embeddings, request.encoder, stored.contenders if stored else ())

        seeds = tuple(range(request.seed, request.seed + (request.seeds or preset.seeds)))
        manifest = Manifest(
            dataset=dataset,
            preset=request.preset,
            recipe=recipe,
            contenders=tuple(each.contender for each in loaded),
            fractions=request.fractions,
            seed=request.seed,
            seeds=seeds,
            parser=parser.name if parser else None,
            commands=(request.command,),
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            versions=_versions(),
        )
        open_resources.enter_context(write.locked(out))
        if (Study(out).manifest if is_study(out) else None) != stored:
            raise StudyError(f"Another process has just changed the study {out}. Repeat the command.")
        if stored is None:
            write.create_study(out, manifest, example_table(request.splits), texts)
        elif (extended := _extended(stored, manifest)) != stored:
            write.save_manifest(out, extended)
        _fill(Study(out), {each.contender.key: each for each in loaded}, request.device, report)


def _earlier_study(out: Path, request: Request, recipe: Recipe) -> Study | None:
    if not is_study(out):
        if write.holds_other_files(out):
            raise StudyError(f"{out} exists and is not a study. Give --out a new or empty folder.")
        return None
    study, dataset = Study(out), request.splits.dataset
    differences = {
        f"--seed {study.manifest.seed}": study.manifest.seed != request.seed,
        "other data, splits or --max-train": study.dataset.fingerprint != dataset.fingerprint,
        f"--score {study.dataset.score}": study.dataset.score != dataset.score,
        f"another recipe (preset {study.manifest.preset})": study.manifest.recipe != recipe,
    }
    for what, differs in differences.items():
        if differs:
            raise StudyError(
                f"{out} holds a study made with {what}. Give another --out, "
                f"or resume that one with: {study.manifest.commands[-1]}"
            )
    return study


def _extended(stored: Manifest, wanted: Manifest) -> Manifest:
    """A study only grows: asking for less than it has drops nothing."""
    grown = {
        "contenders": wanted.contenders,
        "fractions": tuple(sorted({*stored.fractions, *wanted.fractions})),
        "seeds": max(stored.seeds, wanted.seeds, key=len),
    }
    if all(getattr(stored, field) == value for field, value in grown.items()):
        return stored
    commands = (*stored.commands, *wanted.commands)
    return stored.model_copy(update={**grown, "preset": wanted.preset, "commands": commands})


def _fill(study: Study, loaded: dict[str, Loaded], device: torch.device, report: Tell) -> None:
    planned = study.planned
    finished = {(run.fraction, run.contender, run.seed) for run in study.runs}

    def report_run(what: str, share: float) -> None:
        report(what, len(finished) + share, len(planned))

    for fraction, key, seed in planned:
        if not layout.metrics_file(study.path, fraction).exists():
            write.save_metrics(study.path, fraction, measure(study, fraction))
        if (fraction, key, seed) not in finished:
            _train(study, loaded[key], fraction, seed, device, report_run)
            finished.add((fraction, key, seed))
    report("Done", len(planned), len(planned))


def _train(
    study: Study,
    loaded: Loaded,
    fraction: Fraction,
    seed: int,
    device: torch.device,
    report: Callable[[str, float], None],
) -> None:
    features, name, n_train = loaded.features, loaded.contender.name, study.n_train(fraction)
    dev, test = study.gold("dev"), study.gold("test")
    for rows in (study.rows("dev"), study.rows("test"), range(n_train)):
        features.prepare(rows, lambda share: report(f"{name}: encoding new rows, {share:.0%}", 0))

    started = time.perf_counter()
    recipe, train = study.manifest.recipe, study.gold("train")
    problem = Problem(
        study.task, recipe, features, train, n_train, fraction, dev, study.rows("dev"), seed, device
    )
    winner = sweep(problem, lambda share: report(f"{name}: training on {n_train:,} rows", share))
    seconds = time.perf_counter() - started

    on_dev, _ = infer(winner.head, features, study.rows("dev"), dev.offsets)
    on_test, _ = infer(winner.head, features, study.rows("test"), test.offsets)
    score = SCORES[study.dataset.score]
    run = Run(
        contender=loaded.contender.key,
        fraction=fraction,
        seed=seed,
        n_train=n_train,
        rate=winner.rate,
        dev_score=score(dev, on_dev.values),
        score=score(test, on_test.values),
        trials=winner.trials,
        flags=winner.flags,
        seconds=round(seconds, 2),
        device=torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
    )
    write.save_run(study.path, run, on_dev, on_test, winner.weights if fraction == FULL else None)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for library in _LIBRARIES:
        # A clone runs without worthit being installed.
        for found in metadata.distributions(name=library):
            versions[library] = found.version
    return versions | {"threads": str(torch.get_num_threads())}
