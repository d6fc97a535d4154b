"""Fine-tuning and teaching after the first look: one fold at a time, for as long as the planner has a run."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

from ..errors import Option, StudyError
from ..models.contenders import key_of, kind_of
from ..models.fitting.work import DEAR_FLOPS, Work
from ..models.nn.device import pick_device
from ..shipping.serving.footprints import record_missing_footprints
from ..shipping.serving.saved import saved_model
from ..store import layout, write
from ..store.models import SavedModel
from ..store.read import Study
from ..study import FULL, NO_FOLD, Contender, Look, Outlook, Tuning
from .folds import FoldRun, FoldTrainer
from .loading import choices_of, with_rungs
from .pace import Pace, WorkItem, expected, fold_plan, plan_of
from .planner import Planner, missing_refit
from .pool import Pool
from .progress import Judge

log = logging.getLogger("worthit")

_MOST_DEAR = 4  # times dear may a default model's run be on a CPU, unless the encoders so far trail


class Tuner:
    """The caller holds the study's lock."""

    def __init__(self, path: Path, device: str, pace: Pace, judge: Judge) -> None:
        self._path, self._device, self._pace, self._judge = path, device, pace, judge
        self._trainer, study = FoldTrainer(path, device), Study(path)
        self._plan = fold_plan(study.manifest, plan_of(study.manifest, study.all_texts))

    def run(self) -> None:
        announced = self._judge(Study(self._path)).chosen
        while (study := Study(self._path)).manifest.tuning:
            tuning, outlook = study.manifest.tuning, self._judge(study)
            planner = Planner(study, self._plan, outlook)
            self._pace.plan(study)
            if outlook.chosen != announced:
                announced = outlook.chosen
                self._pace.announce()
            if tuning.waiting:
                self._add(study, tuning.waiting, outlook, waiting=())
            elif wanted := planner.first_run() or planner.further_run():
                self._train(study, wanted, outlook)
            elif tuning.optional:
                self._add(
                    study,
                    [n for n in tuning.optional if self._is_called_for(study, n, outlook)],
                    outlook,
                    optional=(),
                )
            elif wanted := planner.curve_run() or planner.refit():
                self._train(study, wanted, outlook)
            else:
                self._end(study)

    def _add(self, study: Study, names: Sequence[str], outlook: Outlook, **emptied: tuple[()]) -> None:
        """On a CPU, one that would take long is only offered."""
        manifest, look = study.manifest, _look(study)
        workspace, rungs, skipped = Pool(study).workspace(self._device, None), look.rungs, look.skipped
        for name, coming in zip(names, expected(names, manifest), strict=True):
            most = DEAR_FLOPS * (1 if outlook.encoders_trail or "optional" in emptied else _MOST_DEAR)
            if self._device == "cpu" and self._work(coming).flops > most:
                skipped += (name,)
            else:
                rungs = with_rungs(rungs, choices_of([name], manifest)[0], workspace)
        tuning = (manifest.tuning or Tuning()).model_copy(update=emptied)
        look = look.model_copy(update={"rungs": rungs, "skipped": tuple(dict.fromkeys(skipped))})
        write.save_manifest(self._path, manifest.model_copy(update={"look": look, "tuning": tuning}))

    def _is_called_for(self, study: Study, name: str, outlook: Outlook) -> bool:
        """A student that would be cheaper than the recommended model, or an encoder that may gain more than it."""
        (coming,), rungs = expected([name], study.manifest), {each.key: each for each in study.manifest.rungs}
        if key_of(name) in rungs or outlook.chosen not in rungs:
            return False
        if coming.method == "taught":
            return coming.size < rungs[outlook.chosen].size
        return coming.source in outlook.worth_tuning

    def _train(self, study: Study, wanted: FoldRun, outlook: Outlook) -> None:
        contender = wanted.contender
        if contender.method == "taught" and not contender.teachers:
            self._give_teachers(study, contender, outlook.teachers)
            return
        # A second recipe's run takes the place of the first's.
        shutil.rmtree(
            study.run_folder(contender, wanted.fraction, wanted.seed, wanted.fold), ignore_errors=True
        )
        what = "training on all rows" if wanted.fold == NO_FOLD else f"training for fold {wanted.fold + 1}"
        seconds = self._work(contender).seconds(self._device)
        with self._pace.step(WorkItem(contender, FULL), f"{contender.name}: {what}", 1, seconds) as advance:
            self._trainer.run(wanted, advance)
        record_missing_footprints(Study(self._path))

    def _give_teachers(self, study: Study, student: Contender, teachers: tuple[str, ...]) -> None:
        if not teachers:
            fix = ("Add one such as probe:minilm or tuned:minilm to ", Option("embeddings"), ".")
            raise StudyError(f"{student.name} has no cross-validated model to learn from.", *fix)
        taught, look = student.model_copy(update={"teachers": teachers}), _look(study)
        look = look.model_copy(
            update={"rungs": tuple(taught if each == student else each for each in look.rungs)}
        )
        write.save_manifest(self._path, study.manifest.model_copy(update={"look": look}))

    def _end(self, study: Study) -> None:
        """The later folds' models were kept only to teach with."""
        for each in (rung for rung in study.manifest.rungs if rung.by_fold):
            for fold in study.folds.tested[1:]:
                (study.run_folder(each, FULL, study.manifest.seed, fold) / layout.MODEL).unlink(
                    missing_ok=True
                )
        write.save_manifest(self._path, study.manifest.model_copy(update={"tuning": None}))

    def _work(self, contender: Contender) -> Work:
        return kind_of(contender).work(contender, self._plan, FULL)


def refitted(study: Study, contender: Contender) -> SavedModel:
    """A fold-by-fold contender's model of all rows, which is trained now if it was not the recommended one."""
    if wanted := missing_refit(study, contender):
        log.info("Training it on all rows")
        with write.locked(study.path):
            FoldTrainer(study.path, str(pick_device())).run(wanted, lambda share: None)
    return saved_model(study, contender)


def _look(study: Study) -> Look:
    assert study.manifest.look is not None
    return study.manifest.look
