"""Starting, resuming or extending a study: whatever run is planned and not stored gets trained."""

import logging
import platform
import shlex
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Protocol

import torch

from ..contenders.loading import Loaded, Loader
from ..embeddings.inputs import Inputs
from ..embeddings.parser import Parser
from ..embeddings.texts import text_table
from ..errors import StudyError, WorthitError
from ..fitting.presets import preset_named
from ..nn.device import pick_device
from ..nn.products import cpu_has_bf16
from ..serving.costs import costs_are_due, measure_costs
from ..store import write
from ..store.library import is_study, require_own
from ..store.read import Study
from ..study import Manifest, Recipe, parse_fraction, parse_fractions
from ..tasks import task_of
from .progress import Progress, Tell
from .request import Extension, Request
from .schedule import ThisMachine
from .tables import example_table


class Workers(Protocol):
    """Who encodes and trains."""

    @property
    def device(self) -> torch.device: ...

    def fill(self, study: Study, loaded: Mapping[str, Loaded], tell: Tell) -> None: ...


_LIBRARIES = ("worthit", "torch", "transformers", "spacy", "scikit-learn", "numpy")
log = logging.getLogger("worthit")


def run_study(request: Request, out: Path, device: str, tell: Tell, ray: str | None = None) -> None:
    """Nothing is written to `out` until the data is read and every model is at hand."""
    with _workers(device, ray) as workers:
        _run(request, out, workers, tell)
    _finish(Study(out), workers.device, tell)


def extend_study(study: Study, extension: Extension, device: str, tell: Tell, ray: str | None = None) -> None:
    """Needs only the stored study."""
    require_own(study, "extend")
    with _workers(device, ray) as workers:
        _extend(study, extension.checked(), workers, tell)
    _finish(Study(study.path), workers.device, tell)


def _workers(device: str, ray: str | None) -> AbstractContextManager[Workers]:
    if ray is None:
        return nullcontext(ThisMachine(pick_device(device)))
    from .cluster import connect

    return connect(ray, device)


def _run(request: Request, out: Path, workers: Workers, tell: Tell) -> None:
    device = workers.device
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
        workers.fill(Study(out), {each.contender.key: each for each in loaded}, tell)


def _extend(study: Study, extension: Extension, workers: Workers, tell: Tell) -> None:
    stored = study.manifest
    with ExitStack() as open_resources:
        tell(Progress("Loading the embeddings"))
        inputs = Inputs(study.all_texts, study.task.per_word)
        loader = Loader(inputs, study.task, stored.seed, workers.device, open_resources)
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
        workers.fill(Study(study.path), {each.contender.key: each for each in loaded}, tell)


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


def _finish(study: Study, device: torch.device, tell: Tell) -> None:
    runs = len(study.planned)
    if device.type == "cuda" and not torch.cuda.is_available():  # it was a cluster's
        device = pick_device()
    if costs_are_due(study):
        try:
            measure_costs(study, str(device), lambda what: tell(Progress(what, runs, runs)))
        except WorthitError as error:
            log.warning("The study is finished, but its costs were not measured. %s", error)
    tell(Progress("Done", runs, runs, 0))


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for library in _LIBRARIES:
        # A clone runs without worthit being installed.
        for found in metadata.distributions(name=library):
            versions[library] = found.version
    return versions | {"threads": str(torch.get_num_threads()), "cpu_bf16": str(cpu_has_bf16()).lower()}
