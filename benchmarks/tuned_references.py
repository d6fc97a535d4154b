"""The fine-tuned and taught models of four reference studies. To spare hours, they are fewer than a default run's."""

from typing import NamedTuple

from core.analysis.doubt import outlook
from core.corpus import Example
from core.data.load import load_corpus
from core.store import write
from core.store.read import Study
from core.study import Outlook, Tuning
from core.training.added import keep_added_rows, unlabelled_file
from core.training.look import FirstLook
from core.training.pace import Pace
from core.training.planner import Planner
from core.training.trainer import Trainer

from .draws import write_rows

_ALWAYS = ("tuned:minilm@4", "taught:minilm@0")


class Setting(NamedTuple):
    unlabelled: str  # the dataset whose other training texts are taught on
    rows: int
    teacher: str = "tuned-minilm-4"
    students: tuple[str, ...] = ()
    probes: tuple[str, ...] = ()


# CR and TREC have no rows to spare, so they borrow reviews and questions.
SETTINGS = {
    "banking77": Setting("banking77", 4000, "minilm-6", ("taught:minilm@2",)),
    "cr": Setting("mr", 2000, probes=("probe:e5-small",)),
    "trec": Setting("qnli-subset", 2000, students=("taught:minilm@2",)),
    "mnli-subset": Setting("mnli-subset", 2000),
}


def with_tuning(study: Study) -> Study:
    manifest, setting = study.manifest, SETTINGS.get(study.dataset.name)
    if setting is None or manifest.look is None:
        return study
    if not any(each.by_fold for each in manifest.rungs):
        file = write_rows(
            study.path.with_name("unlabelled.jsonl"), _unlabelled(study, setting), labelled=False
        )
        added = {
            "look": manifest.look.model_copy(update={"waiting": setting.probes}),
            "tuning": Tuning(waiting=(*_ALWAYS, *setting.students)),
            "unlabelled": unlabelled_file(str(file), study.task),
        }
        write.save_manifest(study.path, manifest.model_copy(update=added))

    def judge(now: Study) -> Outlook:
        return outlook(now).model_copy(update={"teachers": (setting.teacher,)})

    with write.locked(study.path):
        keep_added_rows(Study(study.path), None)
        pace = Pace(lambda progress: None, "cpu")
        pace.plan(Study(study.path))
        FirstLook(study.path, "cpu", pace, judge).run()
        trainer = Trainer(study.path, "cpu", pace)
        for wanted in Planner(study.path, "cpu", pace, judge).on_folds():
            trainer.run(wanted)
    return Study(study.path)


def _unlabelled(study: Study, setting: Setting) -> list[Example]:
    own, is_pair = set(study.content_ids()), study.dataset.kind == "pair"
    others = (row if is_pair else Example(row.text) for row in load_corpus(setting.unlabelled).train)
    distinct = {row.content_id: row for row in others}
    return [distinct[each] for each in sorted(distinct.keys() - own)[: setting.rows]]
