"""Starting, resuming or extending a study: whatever run is planned and not stored gets trained."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Protocol

import pyarrow as pa
import torch

from ..contenders import paper_names
from ..contenders.base import Loaded
from ..contenders.workspace import Workspace
from ..embeddings.inputs import Inputs
from ..embeddings.parser import Parser
from ..embeddings.texts import text_table
from ..errors import StudyError, WorthitError
from ..nn.device import pick_device
from ..serving.costs import costs_are_due, measure_costs
from ..serving.footprints import record_estimates, record_missing_footprints
from ..store import write
from ..store.library import is_study, require_own
from ..store.read import Study
from ..study import Contender, Limits, Manifest
from ..tasks import task_of
from .adapting import adapted
from .loading import choices_of, load_held_out, with_rungs
from .look import Climb
from .pace import Pace, expected, held_out_seconds, plan_of
from .planning import earlier_study, extended, grown, new_look, new_manifest
from .progress import Progress, Tell
from .request import Extension, Request
from .schedule import ThisMachine
from .source import keep_source
from .tables import add_arcs, example_table


class Workers(Protocol):
    """Who encodes and trains the held-out contenders."""

    @property
    def device(self) -> torch.device: ...

    def fill(self, study: Study, loaded: Mapping[str, Loaded], workspace: Workspace, pace: Pace) -> None: ...


log = logging.getLogger("worthit")


def run_study(request: Request, out: Path, device: str, tell: Tell, ray: str | None = None) -> None:
    """Nothing is written to `out` until the data is read and every model that was named is at hand."""
    with _workers(device, ray) as workers, ExitStack() as resources:
        earlier, task = earlier_study(out, request, workers.device.type), task_of(request.splits.dataset)
        tell(Progress("Reading the words"))
        parser = None if earlier or task.per_word else Parser(task.dataset.language)
        parts = [(examples, False) for examples in request.splits.examples.values()]
        texts = earlier.all_texts if earlier else text_table(parts, parser)
        request = request.in_language(earlier.dataset.language) if earlier else request
        wanted = new_manifest(request, workers.device.type, parser.name if parser else None)
        _fill(out, earlier, wanted, request.names, texts, request, workers, resources, tell)
    _finish(Study(out), workers.device, tell)


def extend_study(study: Study, extension: Extension, device: str, tell: Tell, ray: str | None = None) -> None:
    """Needs only the stored study."""
    require_own(study, "extend")
    extension = extension.checked()
    with _workers(device, ray) as workers, ExitStack() as resources:
        wanted = extended(study, extension, workers.device.type)
        _fill(
            study.path, study, wanted, extension.embeddings, study.all_texts, None, workers, resources, tell
        )
    _finish(Study(study.path), workers.device, tell)


def _workers(device: str, ray: str | None) -> AbstractContextManager[Workers]:
    if ray is None:
        return nullcontext(ThisMachine(pick_device(device)))
    from .cluster import connect

    return connect(ray, device)


def _fill(
    path: Path,
    earlier: Study | None,
    wanted: Manifest,
    names: Sequence[str],
    texts: pa.Table,
    request: Request | None,
    workers: Workers,
    resources: ExitStack,
    tell: Tell,
) -> None:
    """An extension has no `request`, as it reads no data."""
    tell(Progress("Loading the embeddings"))
    task, stored, here = (
        task_of(wanted.dataset),
        earlier.manifest if earlier else None,
        _local(workers.device),
    )
    workspace = Workspace(task, Inputs(texts, task.per_word), wanted.seed, str(workers.device), resources)
    has_folds = earlier is None or earlier.has_folds
    manifest = (
        grown(stored, wanted, has_folds)
        if stored
        else wanted.model_copy(update={"budget": Limits().updated(wanted.budget)})
    )
    if wanted.encoder:
        workspace.encoder(choices_of(["bert"], manifest)[0].source)
    manifest, loaded = _with_named(manifest, names, workspace, texts, has_folds)

    resources.enter_context(_unchanged(path, stored))
    if request and not stored:
        write.create_study(path, manifest, example_table(request.splits), texts)
    elif stored and manifest != stored:
        write.save_manifest(
            path, manifest.model_copy(update={"commands": (*stored.commands, *wanted.commands)})
        )
    if request:
        keep_source(path, request)

    pace = Pace(tell, here)
    pace.plan(Study(path))
    pace.say("Starting the runs")
    if manifest.look:
        Climb(path, here, pace).run()
    study = Study(path)
    if study.manifest.waiting:
        pace.say("Loading the embeddings of the paper's study", timed=True)
        manifest, loaded = _with_named(study.manifest, study.manifest.waiting, workspace, texts, has_folds)
        write.save_manifest(path, manifest.model_copy(update={"waiting": ()}))
    if loaded:
        study, loaded = adapted(add_arcs(Study(path), study.rows("test")), loaded, workspace, pace)
        pace.plan(study)
        workers.fill(study, loaded, workspace, pace)


def _with_named(
    manifest: Manifest, names: Sequence[str], workspace: Workspace, texts: pa.Table, has_folds: bool
) -> tuple[Manifest, dict[str, Loaded]]:
    choices, look = choices_of(names, manifest), manifest.look
    for choice in (each for each in choices if each.cross_validated):
        if not has_folds:
            raise StudyError(f"This study was made without folds, which {choice.key} needs. Run a new study.")
        look = look or new_look(manifest.dataset, manifest.fractions, plan_of(manifest, texts).items)
        look = look.model_copy(update={"rungs": with_rungs(look.rungs, choice, workspace)})
    loaded = load_held_out([each for each in choices if not each.cross_validated], manifest, workspace)
    contenders = tuple(dict.fromkeys((*manifest.contenders, *(each.contender for each in loaded.values()))))
    return manifest.model_copy(update={"contenders": contenders, "look": look}), loaded


@contextmanager
def _unchanged(study: Path, stored: Manifest | None) -> Iterator[None]:
    """Locks the study, which must still be as it was before the models were loaded."""
    with write.locked(study):
        if (Study(study).manifest if is_study(study) else None) != stored:
            raise StudyError(f"Another process has just changed the study {study}. Repeat the command.")
        yield


def _local(device: torch.device) -> str:
    """A cluster's GPU may not be here."""
    return str(pick_device() if device.type == "cuda" and not torch.cuda.is_available() else device)


def _finish(study: Study, device: torch.device, tell: Tell) -> None:
    pace, here, manifest = Pace(tell, _local(device)), _local(device), study.manifest
    pace.plan(study)

    def seconds_for(names: Sequence[str]) -> float | None:
        new: list[Contender] = expected(
            [n for n in names if all(n != c.key for c in manifest.trained)], manifest
        )
        return sum(held_out_seconds(new, manifest, plan_of(manifest, study.all_texts), here).values()) or None

    try:
        if manifest.look:
            record_missing_footprints(study)
            record_estimates(study, seconds_for(paper_names(study.task, "cpu")), seconds_for(["finetuned"]))
        if costs_are_due(study):
            measure_costs(study, here, pace.say, seconds_for(["finetuned"]))
    except WorthitError as error:
        log.warning("The study is finished, but its costs were not measured. %s", error)
    pace.say("Done", timed=True)
