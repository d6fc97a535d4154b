"""Starting, resuming or extending a study: whatever run is planned and not stored gets trained."""

import logging
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import torch

from ..errors import StudyError, WorthitError
from ..goal import Goal
from ..models.contenders import kind_of
from ..models.contenders.workspace import Workspace
from ..models.embeddings.inputs import inputs_for
from ..models.embeddings.parser import parser_for
from ..models.embeddings.texts import text_table
from ..models.nn.device import pick_device
from ..shipping.serving.footprints import costs_are_wanted, record_estimates, record_missing_footprints
from ..store import layout, write
from ..store.library import is_study, require_own
from ..store.notes import inherit, keep_terms, kept_terms
from ..store.parts import finished_fractions, rungs
from ..store.read import Study
from ..study import Limits, Manifest, Tuning
from ..tasks import task_of
from ..tasks.goals import settled_goal
from .added import keep_added_rows, require_teachable
from .estimate import offer_seconds
from .folds import NextRun
from .loading import choices_of, with_held_out, with_rungs
from .look import FirstLook
from .manifests import at_asked_sizes, extended, grown, new_look, new_manifest
from .pace import Pace, plan_of
from .planner import Planner
from .progress import Judge, Progress, Tell
from .request import Extension, Request
from .resuming import resumed
from .source import keep_source
from .tables import example_table
from .trainer import Trainer

if TYPE_CHECKING:
    from .cluster import Cluster

log = logging.getLogger("worthit")


class _OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class ThisMachine:
    device: torch.device

    def do(self, runs: Iterable[NextRun], trainer: Trainer, pace: Pace) -> None:
        for wanted in runs:
            trainer.run(wanted)


def run_study(
    request: Request, out: Path, device: str, tell: Tell, judge: Judge, ray: str | None = None
) -> None:
    """Nothing is written to `out` until the data is read and every model that was named is at hand."""
    timed = _for_at_most(request.arguments.minutes, out, tell)
    with _workers(device, ray) as workers, suppress(_OutOfTimeError), ExitStack() as resources:
        earlier, request = resumed(out, request, workers.device.type)
        tell(Progress("Reading the words"))
        parser = None if earlier else parser_for(task_of(request.splits.dataset))
        texts = (
            earlier.all_texts if earlier else text_table([*chain(*request.splits.examples.values())], parser)
        )
        wanted = new_manifest(request, workers.device.type, parser.name if parser else None)
        _fill(out, earlier, wanted, request.names, texts, request, workers, resources, timed, judge)
    _finish(Study(out), workers.device, tell)


def extend_study(
    study: Study, extension: Extension, device: str, tell: Tell, judge: Judge, ray: str | None = None
) -> None:
    """Needs only the stored study."""
    require_own(study, "extend")
    extension = extension.checked()
    timed, names = _for_at_most(extension.minutes, study.path, tell), extension.embeddings
    with _workers(device, ray) as workers, suppress(_OutOfTimeError), ExitStack() as resources:
        wanted = extended(study, extension, workers.device.type)
        _fill(study.path, study, wanted, names, study.all_texts, None, workers, resources, timed, judge)
    _finish(Study(study.path), workers.device, tell)


def _for_at_most(minutes: float | None, path: Path, tell: Tell) -> Tell:
    """Training tells of its progress every few seconds, so it is stopped there, once a model has a score."""
    deadline = time.monotonic() + 60 * (minutes or math.inf)

    def tell_or_stop(progress: Progress) -> None:
        tell(progress)
        if time.monotonic() > deadline and progress.done >= 1:
            study = Study(path)
            if any(each.role != "floor" for each in rungs(study)) or finished_fractions(study):
                raise _OutOfTimeError

    return tell_or_stop


def _workers(device: str, ray: str | None) -> AbstractContextManager["ThisMachine | Cluster"]:
    """Who does the runs."""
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
    workers: "ThisMachine | Cluster",
    resources: ExitStack,
    tell: Tell,
    judge: Judge,
) -> None:
    """An extension has no `request`, as it reads no data."""
    tell(Progress("Loading the embeddings"))
    task, stored = task_of(wanted.dataset), earlier.manifest if earlier else None
    workspace = Workspace(task, inputs_for(task, texts), wanted.seed, str(workers.device), resources)
    manifest = grown(earlier, wanted) if earlier else wanted.replace(budget=Limits().updated(wanted.budget))
    if wanted.encoder:
        workspace.encoder(choices_of(["bert"], manifest)[0].source)
    manifest = _with_named(manifest, names, workspace, texts)
    if earlier and manifest.look and not earlier.folds.present:
        raise StudyError("This study has no folds, which a cross-validated model needs. Run a new study.")
    if stored and not request:
        manifest = at_asked_sizes(manifest, stored, wanted, choices_of(names, manifest))
    require_teachable(manifest)

    resources.enter_context(_unchanged(path, stored))
    if request and not stored:
        write.create_study(path, manifest, example_table(request.splits), texts)
        if (follows := request.arguments.follows) and is_study(Path(follows)):
            inherit(Study(path), Study(Path(follows)))
    elif stored and manifest != stored:
        commands = stored.commands + (() if stored.commands[-1:] == wanted.commands else wanted.commands)
        write.save_manifest(path, manifest.replace(commands=commands))
    if earlier and request and earlier.file(layout.TERMS).exists():  # a flag replaces what was typed
        keep_terms(earlier, budget=kept_terms(earlier).budget.updated(wanted.budget))
    if request and request.arguments.goal != Goal() and not request.arguments.follows:
        keep_terms(Study(path), goal=settled_goal(task, kept_terms(Study(path)).goal, request.arguments.goal))
    if request:
        keep_source(path, request)
    keep_added_rows(Study(path), stored)
    _train(path, workspace, workers, tell, judge)


def _train(
    path: Path, workspace: Workspace, workers: "ThisMachine | Cluster", tell: Tell, judge: Judge
) -> None:
    """The first look's linear models, which solve all their folds at once, and then the planner's runs."""
    study, here = Study(path), _local(workers.device)
    pace = Pace(tell, here)
    pace.plan(study)
    pace.say("Starting the runs")
    if study.manifest.look:
        FirstLook(path, here, pace, judge).run()
    workers.do(Planner(path, here, pace, judge).runs(workspace), Trainer(path, here, pace, workspace), pace)


def _with_named(manifest: Manifest, names: Sequence[str], workspace: Workspace, texts: pa.Table) -> Manifest:
    choices, look, tuning = choices_of(names, manifest), manifest.look, manifest.tuning
    passing = workspace.emptied(None)  # each rung loads its model again when its turn comes
    for choice in (each for each in choices if each.cross_validated):
        look = look or new_look(manifest.dataset, manifest.fractions, plan_of(manifest, texts).items)
        look = look.replace(rungs=with_rungs(look.rungs, choice, passing))
        if kind_of(choice).method != "linear":
            tuning = tuning or Tuning()
            tuning = tuning.replace(named=tuple(dict.fromkeys((*tuning.named, choice.key))))
    contenders = with_held_out(manifest, [each for each in choices if not each.cross_validated], workspace)
    return manifest.replace(contenders=contenders, look=look, tuning=tuning)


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
    pace = Pace(tell, here := _local(device))
    pace.plan(study)
    try:
        if costs_are_wanted(study):
            pace.say("Timing each model")
            record_missing_footprints(study)
            record_estimates(study, offer_seconds(study, here))
    except WorthitError as error:
        log.warning("The study is finished, but its costs were not measured. %s", error)
    pace.say("Done", timed=True)
