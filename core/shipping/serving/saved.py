"""A study's full-size models: making one stand alone, and finding and opening the stored ones."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from ...errors import Option, StudyError
from ...models.contenders import kind_of, load_model, trained_kind
from ...models.contenders.base import Model, Weights
from ...models.contenders.ngrams import FEWEST_ROWS
from ...models.contenders.workspace import Workspace
from ...paths import is_bundled
from ...store import layout
from ...store.models import ModelCard, SavedModel, stored_model
from ...store.read import Study
from ...store.sharing import withheld_notice
from ...study import FULL, NO_FOLD, Contender, Manifest
from ..runtime.splitter import word_hash


def standing_alone(
    manifest: Manifest, contender: Contender, weights: Weights, workspace: Workspace
) -> SavedModel:
    card = ModelCard(
        contender=contender,
        dataset=manifest.dataset.unquoted,
        architecture=kind_of(contender).recipe(manifest).architecture,
        seed=manifest.seed,
        parser=manifest.parser,
        word_rule=workspace.inputs.word_rule,
    )
    if contender.by_fold or not contender.cross_validated:
        weights = {**weights, **trained_kind(contender).constants(contender, workspace)}
    return SavedModel(card, weights)


def refit_folder(study: Study, contender: Contender) -> Path:
    """Of a cross-validated model that has learned from all rows."""
    return study.run_folder(contender, FULL, study.manifest.seed, None if contender.by_fold else NO_FOLD)


def model_file(study: Study, contender: Contender, seed: int | None = None, fold: int | None = None) -> Path:
    """By default, the first seed's. Until a fold-by-fold contender is refitted on all rows, its first fold's."""
    seed = study.manifest.seed if seed is None else seed
    if fold is None and contender.cross_validated and refit_folder(study, contender).exists():
        return refit_folder(study, contender) / layout.MODEL
    if fold is None and contender.by_fold:
        fold = study.folds.tested[0]
    return study.run_folder(contender, FULL, seed, fold) / layout.MODEL


def saved_model(
    study: Study, contender: Contender, seed: int | None = None, fold: int | None = None
) -> SavedModel:
    return stored_model(study, contender, model_file(study, contender, seed, fold))


def with_shared_abbreviations(study: Study, saved: SavedModel) -> SavedModel:
    """A tagger knows the words that keep their full stop by their hashes."""
    if (rule := saved.card.word_rule) is None or not study.has_text:
        return saved
    sentences = set(map(tuple, study.all_texts["words"].to_pylist()))
    counts = Counter(word_hash(word) for words in sentences for word in set(words) if word.endswith("."))
    shared = tuple(each for each in rule.abbreviations if counts[each] >= FEWEST_ROWS)
    card = saved.card.replace(word_rule=rule.replace(abbreviations=shared))
    return replace(saved, card=card)


def open_model(study: Study, contender: Contender, device: str, seed: int | None = None) -> Model:
    """A linear model without an encoder needs no device, and so no torch."""
    if contender.method != "linear" or contender.is_contextual:
        from ...models.nn.device import pick_device

        device = str(pick_device(device))
    return load_model(with_shared_abbreviations(study, saved_model(study, contender, seed)), device)


def with_models(study: Study) -> dict[str, Contender]:
    manifest = study.whole.manifest
    return {
        each.key: each for each in (*manifest.rungs, *manifest.trained) if model_file(study, each).exists()
    }


def require_trained(study: Study) -> None:
    if is_bundled(study.path) and not with_models(study):
        command = f"worthit run {study.dataset.name}"
        raise StudyError(f"{study.path.name} is bundled without its models. Train them with: {command}")


def has_models(study: Study) -> bool:
    manifest = study.whole.manifest
    return all(model_file(study, each).exists() for each in (*manifest.rungs, *manifest.trained))


def require_models(study: Study) -> None:
    if not has_models(study):
        raise unfinished(study, "of every contender")


def unfinished(study: Study, which: str) -> StudyError:
    fix = "Finish it, with 1 among its ", Option("fractions"), "."
    cause = f"{study.path} has no full-size model {which}."
    return StudyError(cause, notice) if (notice := withheld_notice(study)) else StudyError(cause, *fix)
