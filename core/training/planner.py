"""Which run is next: the fine-tuned and taught models' folds, and then the paper's study.

Models are loaded into the study as their turn comes, so that no answer waits for a later download.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from ..errors import Option, StudyError
from ..models.contenders import key_of, kind_of, trained_kind
from ..models.contenders.workspace import Workspace
from ..models.fitting.work import DEAR_FLOPS
from ..shipping.serving.footprints import record_missing_footprints
from ..slices import measure
from ..store import layout, write
from ..store.plan import seeds_at
from ..store.read import Study
from ..study import FULL, Contender, Outlook, Tuning
from .adapting import adapted
from .folds import FoldRules, NextRun
from .loading import choices_of, with_held_out, with_rungs
from .pace import Pace, expected, fold_plan, plan_of
from .pool import Pool
from .progress import Judge
from .tables import add_arcs

_MOST_DEAR = 4  # times dear may a default model's run be on a CPU, unless the encoders so far trail


class Planner:
    """The caller holds the study's lock, and stores each fold's run before it asks for the next."""

    def __init__(self, path: Path, device: str, pace: Pace, judge: Judge) -> None:
        self._path, self._device, self._pace, self._judge = path, device, pace, judge
        study = Study(path)
        self._plan = fold_plan(study.manifest, plan_of(study.manifest, study.all_texts))

    def runs(self, workspace: Workspace) -> Iterator[NextRun]:
        yield from self.on_folds()
        yield from self._on_split(workspace)

    def on_folds(self) -> Iterator[NextRun]:
        before: Outlook | None = None
        while tuning := (study := Study(self._path)).manifest.tuning:
            rules = FoldRules(study, self._plan, outlook := self._judge(study))
            self._pace.plan(study, rules.settled)
            if before and before.chosen != outlook.chosen:
                self._pace.announce()
            before, wanted = outlook, rules.first_run() or rules.further_run()
            if tuning.waiting:
                times_dear = 1 if outlook.encoders_trail else _MOST_DEAR
                self._add(study, tuning.waiting, times_dear, tuning.replace(waiting=()))
            elif tuning.optional and not wanted:
                called_for = [name for name in tuning.optional if _is_called_for(study, name, outlook)]
                self._add(study, called_for, 1, tuning.replace(optional=()))
            elif not (wanted := wanted or rules.curve_run() or rules.refit()):
                _end_tuning(study)
            elif wanted.contender.method == "taught" and not wanted.contender.teachers:
                _give_teachers(study, wanted.contender, outlook.teachers)
            else:
                yield wanted
                record_missing_footprints(Study(self._path))

    def _on_split(self, workspace: Workspace) -> Iterator[NextRun]:
        """Small fractions first. Seeds that do not train as one go out singly, so that each is saved as it ends."""
        if (manifest := Study(self._path).manifest).waiting:
            self._pace.say("Loading the embeddings of the paper's study", timed=True)
            contenders = with_held_out(manifest, choices_of(manifest.waiting, manifest), workspace)
            write.save_manifest(self._path, manifest := manifest.replace(contenders=contenders, waiting=()))
        if not manifest.trained:
            return
        study = Study(self._path)
        self._pace.plan(study := adapted(add_arcs(study, study.rows("test")), workspace, self._pace))
        for fraction, contender in product(manifest.fractions, study.manifest.trained):
            if not layout.metrics_file(study.path, fraction).exists():
                write.save_metrics(study.path, fraction, measure(study, fraction))
            finished = {run.seed for run in study.runs_of(contender, fraction)}
            left = tuple(seed for seed in seeds_at(manifest, contender, fraction) if seed not in finished)
            together = trained_kind(contender).fits_seeds_together(workspace.device.partition(":")[0])
            for seeds in [left] if together and left else zip(left):
                yield NextRun(contender, None, seeds, fraction)

    def _add(self, study: Study, names: Sequence[str], times_dear: float, left: Tuning) -> None:
        """On a CPU, one that would take longer than that is only offered."""
        manifest, look = study.manifest, study.manifest.look
        assert look
        workspace, rungs, skipped = Pool(study).workspace(self._device, None), look.rungs, look.skipped
        for name, coming in zip(names, expected(names, manifest), strict=True):
            work = kind_of(coming).work(coming, self._plan, FULL)
            if self._device == "cpu" and work.flops > times_dear * DEAR_FLOPS:
                skipped += (name,)
            else:
                rungs = with_rungs(rungs, choices_of([name], manifest)[0], workspace)
        look = look.replace(rungs=rungs, skipped=tuple(dict.fromkeys(skipped)))
        write.save_manifest(self._path, manifest.replace(look=look, tuning=left))


def _is_called_for(study: Study, name: str, outlook: Outlook) -> bool:
    """A student that would be cheaper than the recommended model, or an encoder that may gain more than it."""
    (coming,), rungs = expected([name], study.manifest), {each.key: each for each in study.manifest.rungs}
    if key_of(name) in rungs or outlook.chosen not in rungs:
        return False
    if coming.method == "taught":
        return coming.size < rungs[outlook.chosen].size
    return coming.source in outlook.worth_tuning


def _give_teachers(study: Study, student: Contender, teachers: tuple[str, ...]) -> None:
    if not (teachers and (look := study.manifest.look)):
        fix = ("Add one such as probe:minilm or tuned:minilm to ", Option("embeddings"), ".")
        raise StudyError(f"{student.name} has no cross-validated model to learn from.", *fix)
    rungs = tuple(each.replace(teachers=teachers) if each == student else each for each in look.rungs)
    write.save_manifest(study.path, study.manifest.replace(look=look.replace(rungs=rungs)))


def _end_tuning(study: Study) -> None:
    """The later folds' models were kept only to teach with."""
    for each, fold in product(
        (rung for rung in study.manifest.rungs if rung.by_fold), study.folds.tested[1:]
    ):
        (study.run_folder(each, FULL, study.manifest.seed, fold) / layout.MODEL).unlink(missing_ok=True)
    write.save_manifest(study.path, study.manifest.replace(tuning=None))
