"""The manifest that a request asks for, and how a stored one grows to meet it."""

import platform
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from fractions import Fraction
from importlib import metadata
from itertools import pairwise
from pathlib import Path

import torch

from ..contenders import look_names, paper_names
from ..corpus import Example
from ..data.giveaways import giveaways
from ..data.length import has_many_long
from ..errors import Option, StudyError
from ..fitting.presets import LOOK, preset_named
from ..nn.products import cpu_has_bf16
from ..store import write
from ..store.library import is_study
from ..store.parts import is_finished
from ..store.read import Study
from ..study import DEFAULT_FRACTIONS, FULL, SPLIT_ORDER, Dataset, Limits, Look, Manifest, parse_fractions
from ..tasks import task_of
from .adapting import kept_unlabelled, unlabelled_file
from .request import Extension, Request, default_preset

LOOK_ROWS, LOOK_WORDS = (
    20_000,
    60_000,
)  # past these it samples; the second is for tagging, where each is an item
_BETWEEN_FRACTIONS = (Fraction(1, 32), Fraction(1, 8), Fraction(1, 2))
_FEWEST_CURVE_ROWS = 10
_LIBRARIES = ("worthit", "torch", "transformers", "spacy", "scikit-learn", "numpy")


def new_manifest(request: Request, device_type: str, parser: str | None) -> Manifest:
    """With no contender loaded yet. The default ones are waiting."""
    arguments, dataset, name = request.arguments, request.splits.dataset, request.preset(device_type)
    preset, task, fractions = preset_named(name), task_of(dataset), parse_fractions(arguments.fractions)
    examples = [example for rows in request.splits.examples.values() for example in rows]
    by_default = arguments.embeddings is None
    if name == LOOK and not task.is_linear:
        cause = f"does not apply to {task.title}, which no linear model can do."
        raise StudyError(cause, "Drop it.", what=Option("preset", LOOK))
    words = sum(len(example.tokens) for example in examples) / len(examples)
    found = {"giveaways": giveaways(examples) if task.one_class else ()}
    return Manifest(
        dataset=dataset.model_copy(update=found),
        preset=name,
        recipe=preset.recipes[request.head],
        fine_tuning=preset.fine_tuning,
        contenders=(),
        waiting=paper_names(task, device_type) if by_default and name != LOOK else (),
        look=new_look(dataset, fractions, words, look_names(task, has_many_long(examples)))
        if by_default and task.is_linear
        else None,
        encoder=arguments.encoder,
        unlabelled=unlabelled_file(arguments.unlabelled),
        budget=Limits(max_ms=arguments.max_ms, max_mb=arguments.max_mb),
        fractions=fractions,
        seed=arguments.seed,
        seeds=tuple(range(arguments.seed, arguments.seed + (arguments.seeds or preset.seeds))),
        parser=parser,
        commands=(request.command(device_type),),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        versions=_versions(),
    )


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
    """What an extension asks for. A finished first look, with no contender named, goes on to the paper's study."""
    stored, seeds = study.manifest, extension.seeds or 0
    deeper = not (stored.trained or extension.embeddings) and is_finished(study)
    preset = default_preset(device_type) if stored.preset == LOOK and deeper else stored.preset
    wanted = {
        "preset": preset,
        "waiting": paper_names(study.task, device_type) if deeper else (),
        "encoder": extension.encoder,
        "unlabelled": unlabelled_file(extension.unlabelled),
        "fine_tuning": preset_named(preset).fine_tuning,
        "fractions": parse_fractions(extension.fractions) if extension.fractions else (),
        "seeds": tuple(
            range(stored.seed, stored.seed + (seeds or (preset_named(preset).seeds if deeper else 0)))
        ),
        "commands": (extension.command(study.path),),
    }
    return stored.model_copy(update=wanted)


def grown(stored: Manifest, wanted: Manifest, has_folds: bool) -> Manifest:
    """A study only grows: asking for less than it has drops nothing."""
    keys, look = {each.key for each in stored.contenders}, stored.look or (wanted.look if has_folds else None)
    if look and (added := set(wanted.fractions) - set(stored.fractions)):
        look = look.model_copy(update={"fractions": tuple(sorted({*look.fractions, *added}))})
    return stored.model_copy(
        update={
            "preset": stored.preset if wanted.preset == LOOK else wanted.preset,
            "waiting": tuple(
                name for name in dict.fromkeys((*stored.waiting, *wanted.waiting)) if name not in keys
            ),
            "look": look,
            "encoder": wanted.encoder or stored.encoder,
            "unlabelled": kept_unlabelled(stored, wanted),
            "budget": stored.budget.updated(wanted.budget),
            "fine_tuning": stored.fine_tuning or wanted.fine_tuning,
            "fractions": tuple(sorted({*stored.fractions, *wanted.fractions})),
            "seeds": max(stored.seeds, wanted.seeds, key=len),
        }
    )


def earlier_study(out: Path, request: Request, device_type: str) -> Study | None:
    """The study that this request resumes."""
    if not is_study(out):
        if write.holds_other_files(out):
            raise StudyError(
                f"{out} exists and is not a study.", "Give ", Option("out"), " a new or empty folder."
            )
        return None
    study, arguments = Study(out), request.arguments
    recipe = preset_named(request.preset(device_type)).recipes[request.head]
    differences = {
        f"the seed {study.manifest.seed}": study.manifest.seed != arguments.seed,
        "other data, other splits or another cap on its rows": not has_the_rows_of(request, study),
        f"the score {study.dataset.score}": arguments.score not in (None, study.dataset.score),
        "another language": bool(arguments.options and arguments.options.language)
        and study.dataset.language != request.corpus.language,
        f"another recipe (preset {study.manifest.preset})": study.manifest.recipe != recipe,
    }
    for what, differs in differences.items():
        if differs:
            resume = f", or resume that one with: worthit extend {shlex.quote(str(out))}"
            raise StudyError(f"{out} holds a study made with {what}.", "Give another ", Option("out"), resume)
    return study


def has_the_rows_of(request: Request, study: Study) -> bool:
    """Format 1 drew its splits in another way, and keeps them. So its rows are compared whatever their split."""
    stored, dataset = study.dataset, request.splits.dataset
    if study.has_folds or stored.labels != dataset.labels:
        return stored.fingerprint == dataset.fingerprint
    ids, own = study.content_ids(), dict[str, Counter[object]]()
    for split in SPLIT_ORDER:
        gold = study.gold(split)
        labels = (tuple(gold.values[start:end].tolist()) for start, end in pairwise(gold.offsets))
        own[split] = Counter(zip((ids[row] for row in study.rows(split)), labels, strict=True))
    corpus, cap = request.corpus, request.arguments.max_train

    def rows(examples: Iterable[Example]) -> Counter[object]:
        return Counter((example.content_id, tuple(study.task.encode(example))) for example in examples)

    flags = dict(pairwise(shlex.split(study.manifest.commands[0])))
    whole_train = stored.capped_from or stored.rows["train"]
    return (
        (flags.get("--group-by"), flags.get("--time-by"))
        == (request.arguments.group_by, request.arguments.time_by)
        and set(stored.carved) == set(dataset.carved)
        and stored.rows["train"] == min(cap or whole_train, whole_train)
        and whole_train + stored.rows["dev"] + stored.rows["test"] == len(corpus.examples)
        and own["train"] + own["dev"] + own["test"] <= rows(corpus.examples)
        and (not corpus.test or own["test"] == rows(corpus.test))
    )


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for library in _LIBRARIES:
        # A clone runs without worthit being installed.
        for found in metadata.distributions(name=library):
            versions[library] = found.version
    return versions | {"threads": str(torch.get_num_threads()), "cpu_bf16": str(cpu_has_bf16()).lower()}
