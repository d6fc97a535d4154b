"""A study's full-size models: making one stand alone, and finding and opening the stored ones."""

from pathlib import Path

from ..contenders import held_out_kind, kind_of, load_model
from ..contenders.base import Model, Weights
from ..contenders.workspace import Workspace
from ..embeddings.inputs import Inputs
from ..errors import Option, StudyError
from ..store import layout
from ..store.files import reading
from ..store.models import ModelCard, SavedModel, read_model
from ..store.read import Study
from ..study import FULL, Contender, Manifest
from ..tasks.words import WordRule


def standing_alone(
    manifest: Manifest, contender: Contender, weights: Weights, workspace: Workspace
) -> SavedModel:
    inputs = workspace.inputs
    card = ModelCard(
        contender=contender,
        dataset=manifest.dataset.model_copy(
            update={"reading": "", "warnings": (), "findings": (), "giveaways": ()}
        ),
        architecture=kind_of(contender).recipe(manifest).architecture,
        seed=manifest.seed,
        parser=manifest.parser,
        word_rule=WordRule.learn(inputs.words.vocabulary) if inputs.per_word else None,
    )
    if contender.by_fold or not contender.cross_validated:
        weights = {**weights, **held_out_kind(contender).constants(contender, workspace)}
    return SavedModel(card, weights)


def model_file(study: Study, contender: Contender, seed: int | None = None, fold: int | None = None) -> Path:
    """By default, the first seed's. Until a fold-by-fold contender is refitted on all rows, its first fold's."""
    seed = study.manifest.seed if seed is None else seed
    if not (folder := study.run_folder(contender, FULL, seed, fold)).exists() and contender.by_fold:
        folder = study.run_folder(contender, FULL, seed, study.folds.tested[0])
    return folder / layout.MODEL


def saved_model(
    study: Study, contender: Contender, seed: int | None = None, fold: int | None = None
) -> SavedModel:
    file = model_file(study, contender, seed, fold)
    with reading(file, redo=file.parent):
        card, weights = read_model(file)
    if card is not None:
        return SavedModel(card, weights)
    # Format 1 kept the weights alone, and the rest is in the study's texts.
    workspace = Workspace(
        study.task, Inputs(study.all_texts, study.task.per_word), study.manifest.seed, "cpu"
    )
    return standing_alone(study.manifest, contender, weights, workspace)


def open_model(study: Study, contender: Contender, device: str, seed: int | None = None) -> Model:
    return load_model(saved_model(study, contender, seed), device)


def with_models(study: Study) -> dict[str, Contender]:
    """By key. Where a rung and a held-out contender share one, it is the second's."""
    manifest = study.whole.manifest
    return {
        each.key: each for each in (*manifest.rungs, *manifest.trained) if model_file(study, each).exists()
    }


def has_models(study: Study) -> bool:
    manifest = study.whole.manifest
    return all(model_file(study, each).exists() for each in (*manifest.rungs, *manifest.trained))


def require_models(study: Study) -> None:
    if not has_models(study):
        raise StudyError(
            f"{study.path} has no full-size model of every contender.",
            "Finish it, with 1 among its ",
            Option("fractions"),
            ".",
        )
