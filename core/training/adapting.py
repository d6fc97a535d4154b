"""Continued pretraining in a study: which texts it may read, and keeping its weights so that it is done once."""

from pathlib import Path

import torch

from ..errors import DataError, Option, StudyError
from ..models.contenders import kind_of
from ..models.contenders.workspace import Workspace
from ..models.fitting.pretraining import continue_pretraining
from ..models.nn.memory import memory_explained
from ..store import layout, write
from ..store.atomic import staged
from ..store.files import reading
from ..store.models import ModelCard, SavedModel, read_model, write_model
from ..store.read import Study
from ..study import Contender
from .added import unchanged_rows
from .pace import PRETRAINING, Pace, WorkItem


def adapted(study: Study, workspace: Workspace, pace: Pace) -> Study:
    """With a record of how its adapted encoders were trained. Their weights go to the workspace."""
    done = {}
    for contender in (each for each in study.manifest.trained if kind_of(each).is_adapted):
        file = layout.adapted_file(study.path, contender.revision)
        if not file.exists():
            _pretrain(study, contender, workspace, pace, file)
        with reading(file):
            card, workspace.adapted[contender.source] = read_model(file)
        assert card is not None
        done[contender] = contender.replace(adaptation=card.contender.adaptation)
    contenders = tuple(done.get(each, each) for each in study.manifest.contenders)
    if contenders == study.manifest.contenders:
        return study
    write.save_manifest(study.path, study.manifest.replace(contenders=contenders))
    return Study(study.path)


def pretraining_texts(study: Study) -> tuple[list[str], list[str]]:
    """Those to learn from, and the dev texts. A dev or test text is left out, wherever else it stands."""
    train, dev, test = (
        [text for each in study.examples(study.rows(split)) for text in each.texts]
        for split in ("train", "dev", "test")
    )
    if unlabelled := study.manifest.unlabelled:
        train += [text.strip() for row in unchanged_rows(unlabelled, study.task) for text in row.texts]
    held_out = set(map(_bare, dev + test))
    texts = [text for text in dict.fromkeys(train) if _bare(text) not in held_out]
    if not texts:
        cause = "Every training text is also in dev or test, so none is left for continued pretraining."
        raise DataError(cause, "Give others as ", Option("unlabelled"), ".")
    return texts, list(dict.fromkeys(dev))


def _pretrain(study: Study, contender: Contender, workspace: Workspace, pace: Pace, file: Path) -> None:
    manifest, encoder = study.manifest, workspace.encoder(contender.source, contender)
    if contender.adaptation:  # other weights would not match the runs that it has
        raise StudyError(f"The study file {file} is missing. Restore it from a copy, or run a new study.")
    pace.plan(study)
    step = pace.step(WorkItem(contender, PRETRAINING, fits=False), f"{encoder.name}: continued pretraining")
    with step as advance, memory_explained(torch.device(workspace.device)):
        adaptation, weights = continue_pretraining(encoder, *pretraining_texts(study), manifest.seed, advance)
    card = ModelCard(
        contender=contender.replace(adaptation=adaptation),
        dataset=manifest.without_text("").dataset,
        architecture=manifest.recipe.architecture,
        seed=manifest.seed,
        parser=None,
    )
    with staged(file) as scratch:
        write_model(scratch, SavedModel(card, weights))


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())) or text
