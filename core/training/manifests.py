"""The manifest that a request asks for, and how a stored one grows to meet it."""

import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from fractions import Fraction
from importlib import metadata

import torch

from ..data.length import has_many_long
from ..errors import Option, StudyError
from ..models.contenders import has_first_look, key_of, look_names, paper_names, tuning_names
from ..models.contenders.base import Choice
from ..models.fitting.presets import LOOK, TUNE, WITHOUT_HEADS, preset_named
from ..models.nn.products import cpu_has_bf16
from ..store.keys import stored_key
from ..store.parts import is_finished
from ..store.plan import fractions_of, runs_folder
from ..store.read import Study
from ..study import (
    DEFAULT_FRACTIONS,
    FULL,
    Contender,
    Dataset,
    Limits,
    Look,
    Manifest,
    Tuning,
    parse_fractions,
)
from ..tasks import task_of
from ..tasks.base import Task
from .added import extra_file, kept_unlabelled, unlabelled_file
from .request import Extension, Request, default_preset

LOOK_ROWS = 20_000  # past these it samples
LOOK_WORDS = 60_000  # likewise in tagging, where each is an item
_BETWEEN_FRACTIONS = (Fraction(1, 32), Fraction(1, 8), Fraction(1, 2))
_FEWEST_CURVE_ROWS = 10
_LIBRARIES = ("worthit", "torch", "transformers", "spacy", "scikit-learn", "numpy")


def new_manifest(request: Request, device_type: str, parser: str | None) -> Manifest:
    """With no contender loaded yet. The default ones are waiting."""
    arguments, dataset, name = request.arguments, request.splits.dataset, request.preset(device_type)
    preset, task, fractions = preset_named(name), task_of(dataset), parse_fractions(arguments.fractions)
    examples = [example for rows in request.splits.examples.values() for example in rows]
    by_default = arguments.embeddings is None
    words = sum(len(example.tokens) for example in examples) / len(examples)
    waiting = paper_names(task, device_type) if by_default and name not in WITHOUT_HEADS else ()
    if by_default and name == TUNE and not has_first_look(task):
        waiting = tuple(tuning_names(task, device_type, teaches=False)[0])
        fractions = (FULL,) if fractions == parse_fractions(DEFAULT_FRACTIONS) else fractions
    has_look, tunes = by_default and has_first_look(task), by_default and name != LOOK
    return Manifest(
        dataset=dataset.replace(giveaways=task.giveaways(examples)),
        preset=name,
        recipe=preset.recipes[request.head],
        contenders=(),
        waiting=waiting,
        look=new_look(dataset, fractions, words, look_names(task, has_many_long(examples)))
        if has_look
        else None,
        encoder=arguments.encoder,
        tuning=_tuning(task, device_type, bool(arguments.unlabelled)) if tunes else None,
        unlabelled=unlabelled_file(arguments.unlabelled, task),
        extra=extra_file(arguments.extra_train, task),
        budget=Limits(max_ms=arguments.max_ms, max_mb=arguments.max_mb),
        fractions=fractions,
        seed=arguments.seed,
        seeds=tuple(range(arguments.seed, arguments.seed + (arguments.seeds or preset.seeds))),
        parser=parser,
        commands=(request.command(device_type),),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        versions=_versions(),
    )


def _tuning(task: Task, device_type: str, teaches: bool) -> Tuning | None:
    waiting, optional = tuning_names(task, device_type, teaches)
    return Tuning(waiting=tuple(waiting), optional=tuple(optional)) if has_first_look(task) else None


def new_look(
    dataset: Dataset, fractions: Sequence[Fraction], words: float, waiting: tuple[str, ...] = ()
) -> Look:
    """`words` are those of a row, where each is an item."""
    most = min(LOOK_ROWS, round(LOOK_WORDS / max(words, 1)))
    folded = sum(rows for split, rows in dataset.rows.items() if split != "test" or split in dataset.carved)
    denser = _BETWEEN_FRACTIONS if tuple(fractions) == parse_fractions(DEFAULT_FRACTIONS) else ()
    shares = {share for share in (*fractions, *denser) if share * min(most, folded) >= _FEWEST_CURVE_ROWS}
    return Look(
        waiting=waiting, fractions=tuple(sorted({*shares, FULL})), sample=most if folded > most else None
    )


def extended(study: Study, extension: Extension, device_type: str) -> Manifest:
    """What an extension asks for. With nothing named, a finished study without heads goes on as a default run."""
    stored = study.manifest
    only_tunes = extension.preset == TUNE or bool(extension.unlabelled and not extension.embeddings)
    deeper = not (stored.trained or extension.embeddings or only_tunes) and is_finished(study)
    preset = default_preset(device_type) if stored.preset in WITHOUT_HEADS and deeper else stored.preset
    teaches = bool(extension.unlabelled or stored.unlabelled)
    if only_tunes and not stored.look:
        cause = "This study has no first look, which the default fine-tuned and taught models follow."
        raise StudyError(cause, "Name a model such as finetuned:minilm in ", Option("embeddings"), ".")
    seeds = extension.seeds or (preset_named(preset).seeds if deeper else 0)
    return stored.replace(
        preset=TUNE if only_tunes and stored.preset == LOOK else preset,
        waiting=paper_names(study.task, device_type) if deeper else (),
        tuning=_tuning(study.task, device_type, teaches) if only_tunes or (deeper and stored.look) else None,
        encoder=extension.encoder,
        unlabelled=unlabelled_file(extension.unlabelled, study.task),
        fractions=parse_fractions(extension.fractions),
        seeds=tuple(range(stored.seed, stored.seed + seeds)),
        commands=(extension.command(study.path),),
    )


def grown(study: Study, wanted: Manifest) -> Manifest:
    """A study only grows: asking for less than it has drops nothing."""
    stored = study.manifest
    keys, look = (
        {*map(stored_key, stored.contenders)},
        stored.look or (wanted.look if study.folds.present else None),
    )
    if look and (added := set(wanted.fractions) - set(stored.fractions)):
        look = look.replace(fractions=tuple(sorted({*look.fractions, *added})))
    # Until a head is planned, the stored fractions are only a default.
    kept = stored.fractions if stored.trained or stored.waiting or not wanted.fractions else ()
    return stored.replace(
        preset=max(wanted.preset, stored.preset, key=lambda name: (name != LOOK, name != TUNE)),
        waiting=tuple(name for name in dict.fromkeys((*stored.waiting, *wanted.waiting)) if name not in keys),
        look=look,
        tuning=_grown_tuning(stored, wanted.tuning, look) if look else None,
        encoder=wanted.encoder or stored.encoder,
        unlabelled=kept_unlabelled(stored, wanted),
        budget=stored.budget.updated(wanted.budget),
        fractions=tuple(sorted({*kept, *wanted.fractions})),
        seeds=max(stored.seeds, wanted.seeds, key=len),
    )


def at_asked_sizes(
    manifest: Manifest, stored: Manifest, wanted: Manifest, named: Sequence[Choice]
) -> Manifest:
    """An extension's new contenders and seeds get only its fractions, and the largest, at which models are compared.

    What it names and the study has already gets those fractions too. Where it names nothing, everything does.
    """
    if not (asked := wanted.fractions):
        return manifest
    contenders = {
        runs_folder(each): each for each in (*manifest.trained, *manifest.rungs) if not each.by_fold
    }
    meant = {*wanted.seeds, *(folder for folder, each in contenders.items() if _is_among(each, named))}
    omitted = [
        (size, who) for size, who in stored.omitted if size not in asked or (meant and who not in meant)
    ]
    sizes: dict[str | int, tuple[Fraction, ...]] = {
        folder: fractions_of(manifest, each) for folder, each in contenders.items()
    }
    sizes |= dict.fromkeys(manifest.seeds, manifest.fractions)
    old = {*stored.seeds, *map(runs_folder, (*stored.trained, *stored.rungs))}
    omitted += (
        (size, who) for who in sizes if who not in old for size in sizes[who][:-1] if size not in asked
    )
    tuning = manifest.tuning and manifest.tuning.replace(fractions=asked)
    return manifest.replace(omitted=tuple(omitted), tuning=tuning)


def _is_among(contender: Contender, named: Sequence[Choice]) -> bool:
    """One name may stand for several depths of an encoder."""
    alike = (
        each
        for each in named
        if (each.family, each.cross_validated) == (contender.family, contender.cross_validated)
    )
    return any(each.key == stored_key(contender) or each.source == contender.source for each in alike)


def _grown_tuning(stored: Manifest, wanted: Tuning | None, look: Look) -> Tuning | None:
    """Tuning that has ended begins again only for a model that the study has not dealt with."""
    keys, under_way = {each.key for each in look.rungs}, stored.tuning or Tuning()
    new = [
        name
        for name in (wanted.waiting if wanted else ())
        if key_of(name) not in keys and name not in look.skipped
    ]
    if not (wanted and new):
        return stored.tuning
    waiting = tuple(dict.fromkeys((*under_way.waiting, *new)))
    return under_way.replace(waiting=waiting, optional=wanted.optional)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for library in _LIBRARIES:
        # A clone runs without worthit being installed.
        for found in metadata.distributions(name=library):
            versions[library] = found.version
    return versions | {"threads": str(torch.get_num_threads()), "cpu_bf16": str(cpu_has_bf16()).lower()}
