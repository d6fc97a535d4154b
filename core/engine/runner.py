"""Starting, resuming or extending a study: whatever run is planned and not stored gets trained."""

import logging
import platform
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from fractions import Fraction
from importlib import metadata
from pathlib import Path

import torch

from ..analysis.linguistic import measure
from ..embeddings.parser import Parser
from ..errors import StudyError, WorthitError
from ..store import layout, write
from ..store.library import is_study, require_own
from ..store.read import Study
from ..study import FULL, Manifest, Recipe, Run, parse_fraction, parse_fractions
from ..tasks import task_of
from .contenders import Loaded, Loader
from .costs import costs_are_due, measure_costs
from .fitting import fit
from .inputs import Inputs
from .memory import memory_explained
from .pace import Pace
from .presets import preset_named
from .progress import Progress, Tell
from .request import Extension, Request
from .tables import example_table, text_table

_TellRun = Callable[[str, float, float | None], None]  # what is happening, share of the run, seconds left
_LIBRARIES = ("worthit", "torch", "transformers", "spacy", "scikit-learn", "numpy")
log = logging.getLogger("worthit")


def run_study(request: Request, out: Path, device: torch.device, tell: Tell) -> None:
    """Nothing is written to `out` until the data is read and every model is at hand."""
    _run(request, out, device, tell)
    _finish(Study(out), device, tell)


def extend_study(study: Study, extension: Extension, device: torch.device, tell: Tell) -> None:
    """Needs only the stored study."""
    require_own(study, "extend")
    _extend(study, extension.checked(), device, tell)
    _finish(Study(study.path), device, tell)


def _run(request: Request, out: Path, device: torch.device, tell: Tell) -> None:
    arguments, dataset, preset_name = request.arguments, request.splits.dataset, request.preset(device.type)
    preset = preset_named(preset_name)
    recipe = preset.recipes[request.head]
    earlier = _earlier_study(out, request, recipe)
    stored = earlier.manifest if earlier else None
    task = task_of(dataset)
    per_word = task.per_word
    with ExitStack() as open_resources:
        tell(Progress("Reading the words"))
        parser = None if earlier or per_word else Parser()
        parts = [(examples, split == "test") for split, examples in request.splits.examples.items()]
        texts = earlier.all_texts if earlier else text_table(parts, parser)
        tell(Progress("Loading the embeddings"))
        loader = Loader(Inputs(texts, per_word), task, arguments.seed, device, open_resources)
        loaded = loader.by_names(
            request.embeddings(device.type), arguments.encoder, stored.contenders if stored else ()
        )
        manifest = Manifest(
            dataset=dataset,
            preset=preset_name,
            recipe=recipe,
            fine_tuning=preset.fine_tuning,
            contenders=tuple(each.contender for each in loaded),
            fractions=parse_fractions(arguments.fractions),
            seed=arguments.seed,
            seeds=tuple(range(arguments.seed, arguments.seed + (arguments.seeds or preset.seeds))),
            parser=parser.name if parser else None,
            commands=(request.command(device.type),),
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            versions=_versions(),
        )
        open_resources.enter_context(_unchanged(out, stored))
        if stored is None:
            write.create_study(out, manifest, example_table(request.splits), texts)
        else:
            _grow(out, stored, manifest)
        _fill(Study(out), loaded, device, tell)


def _extend(study: Study, extension: Extension, device: torch.device, tell: Tell) -> None:
    stored = study.manifest
    with ExitStack() as open_resources:
        tell(Progress("Loading the embeddings"))
        inputs = Inputs(study.all_texts, study.task.per_word)
        loader = Loader(inputs, study.task, stored.seed, device, open_resources)
        loaded = loader.by_names(extension.embeddings, extension.encoder, stored.contenders)
        wanted = {
            "contenders": tuple(each.contender for each in loaded),
            "fine_tuning": preset_named(stored.preset).fine_tuning,
            "fractions": tuple(map(parse_fraction, extension.fractions)),
            "seeds": tuple(range(stored.seed, stored.seed + (extension.seeds or 0))),
            "commands": (extension.command(study.path),),
        }
        open_resources.enter_context(_unchanged(study.path, stored))
        _grow(study.path, stored, stored.model_copy(update=wanted))
        _fill(Study(study.path), loaded, device, tell)


@contextmanager
def _unchanged(study: Path, stored: Manifest | None) -> Iterator[None]:
    """Locks the study, which must still be as it was before the models were loaded."""
    with write.locked(study):
        if (Study(study).manifest if is_study(study) else None) != stored:
            raise StudyError(f"Another process has just changed the study {study}. Repeat the command.")
        yield


def _earlier_study(out: Path, request: Request, recipe: Recipe) -> Study | None:
    if not is_study(out):
        if write.holds_other_files(out):
            raise StudyError(f"{out} exists and is not a study. Give --out a new or empty folder.")
        return None
    study, dataset = Study(out), request.splits.dataset
    differences = {
        f"--seed {study.manifest.seed}": study.manifest.seed != request.arguments.seed,
        "other data, splits or --max-train": study.dataset.fingerprint != dataset.fingerprint,
        f"--score {study.dataset.score}": study.dataset.score != dataset.score,
        f"another recipe (preset {study.manifest.preset})": study.manifest.recipe != recipe,
    }
    for what, differs in differences.items():
        if differs:
            raise StudyError(
                f"{out} holds a study made with {what}. Give another --out, "
                f"or resume that one with: worthit extend {shlex.quote(str(out))}"
            )
    return study


def _grow(study: Path, stored: Manifest, wanted: Manifest) -> None:
    """A study only grows: asking for less than it has drops nothing."""
    grown = {
        "contenders": tuple(dict.fromkeys((*stored.contenders, *wanted.contenders))),
        "fractions": tuple(sorted({*stored.fractions, *wanted.fractions})),
        "seeds": max(stored.seeds, wanted.seeds, key=len),
    }
    if any(getattr(stored, field) != value for field, value in grown.items()):
        history = {
            "preset": wanted.preset,
            "fine_tuning": stored.fine_tuning or wanted.fine_tuning,
            "commands": (*stored.commands, *wanted.commands),
        }
        write.save_manifest(study, stored.model_copy(update=grown | history))


def _fill(study: Study, contenders: Sequence[Loaded], device: torch.device, tell: Tell) -> None:
    planned, loaded, pace = study.planned, {each.contender.key: each for each in contenders}, Pace(study)
    finished = {(run.fraction, run.contender, run.seed) for run in study.runs}

    def tell_run(what: str, share: float, seconds_left: float | None) -> None:
        tell(Progress(what, len(finished) + min(share, 0.99), len(planned), seconds_left))

    tell_run("Starting the runs", 0, None)
    with memory_explained(device):
        for fraction, key, seed in planned:
            if not layout.metrics_file(study.path, fraction).exists():
                write.save_metrics(study.path, fraction, measure(study, fraction))
            if (fraction, key, seed) not in finished:
                _prepare(study, loaded[key], fraction, pace, tell_run)
                pace.finish(_train(study, loaded[key], fraction, seed, device, pace, tell_run))
                finished.add((fraction, key, seed))
                tell_run(f"{loaded[key].contender.name}: run saved", 0, pace.while_training(key, fraction, 0))


def _finish(study: Study, device: torch.device, tell: Tell) -> None:
    runs = len(study.planned)
    if costs_are_due(study):
        try:
            measure_costs(study, str(device), lambda what: tell(Progress(what, runs, runs)))
        except WorthitError as error:
            log.warning("The study is finished, but its costs were not measured. %s", error)
    tell(Progress("Done", runs, runs, 0))


def _prepare(study: Study, loaded: Loaded, fraction: Fraction, pace: Pace, tell: _TellRun) -> None:
    key, rows_so_far = loaded.contender.key, 0
    if loaded.features is None:
        return

    def advance(share: float) -> None:
        what = f"{loaded.contender.name}: encoding new rows, {share:.0%}"
        tell(what, 0, pace.while_encoding(key, rows_so_far, share))

    for rows in (study.rows("dev"), study.rows("test"), range(study.n_train(fraction))):
        rows_so_far += len(rows)
        pace.start()
        loaded.features.prepare(rows, advance)
        pace.prepared(key, rows_so_far)


def _train(
    study: Study,
    loaded: Loaded,
    fraction: Fraction,
    seed: int,
    device: torch.device,
    pace: Pace,
    tell: _TellRun,
) -> Run:
    contender, n_train = loaded.contender, study.n_train(fraction)

    def advance(share: float) -> None:
        what = f"{contender.name}: training on {n_train:,} rows"
        tell(what, share, pace.while_training(contender.key, fraction, share))

    pace.start()
    try:
        fitted = fit(study, loaded, fraction, seed, device, advance)
    except WorthitError as error:
        raise type(error)(f"{contender.name} on {n_train:,} rows: {error}") from error
    weights = fitted.weights if fraction == FULL else None
    write.save_run(study.path, fitted.run, fitted.on_dev, fitted.on_test, weights)
    return fitted.run


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for library in _LIBRARIES:
        # A clone runs without worthit being installed.
        for found in metadata.distributions(name=library):
            versions[library] = found.version
    return versions | {"threads": str(torch.get_num_threads())}
