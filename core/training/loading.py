"""From the names among the embeddings to contenders that are ready to train."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..data.language import is_english
from ..errors import ModelError, Option
from ..models.contenders import kind_of, resolve, trained_kind
from ..models.contenders.base import Choice, LinearKind, Loaded
from ..models.contenders.workspace import Workspace
from ..models.embeddings.known import BERT_CASED, BERT_UNCASED, MULTILINGUAL_BERT, full_source
from ..store.keys import stored_key
from ..study import Contender, Manifest
from ..tasks import task_of


def choices_of(names: Sequence[str], manifest: Manifest) -> list[Choice]:
    task = task_of(manifest.dataset)
    english = BERT_CASED if task.per_word else BERT_UNCASED
    usual = english if is_english(manifest.dataset.language) else MULTILINGUAL_BERT
    return [resolve(name, task, full_source(manifest.encoder or usual)) for name in names]


def load_held_out(choices: Sequence[Choice], manifest: Manifest, workspace: Workspace) -> dict[str, Loaded]:
    """The study's own trained contenders, at their stored revision, and then the chosen ones, by stored key."""
    loaded = {}
    for stored in manifest.trained:
        own = Choice(stored_key(stored), stored.family, stored.source)
        loaded[own.key] = replace(trained_kind(own).load(own, workspace, stored), contender=stored)
    order = dict.fromkeys([*loaded, *(choice.key for choice in choices)])
    for choice in sorted(choices, key=lambda each: trained_kind(each).loads_last):
        if choice.key in loaded:
            _require_same_source(loaded[choice.key].contender, choice.source)
            continue
        new = trained_kind(choice).load(choice, workspace, None)
        others = [*manifest.contenders, *(each.contender for each in loaded.values())]
        loaded[choice.key] = replace(new, contender=_told_apart(new.contender, others))
    return {key: loaded[key] for key in order}


def with_rungs(rungs: Sequence[Contender], choice: Choice, workspace: Workspace) -> tuple[Contender, ...]:
    """A model that is on the ladder under another key is not added again."""
    grown = list(rungs)
    kind = kind_of(choice)
    for new in (
        kind.rungs(choice, workspace)
        if isinstance(kind, LinearKind)
        else [trained_kind(choice).load(choice, workspace, None).contender]
    ):
        for same in (each for each in grown if each.key == new.key):
            _require_same_source(same, new.source)
        if all(
            (each.family, each.source, each.depth) != (new.family, new.source, new.depth) for each in grown
        ):
            grown.append(_told_apart(new, grown))
    return tuple(grown)


def _told_apart(new: Contender, others: Sequence[Contender]) -> Contender:
    """Charts tell contenders apart by name."""
    if all(each.name != new.name for each in others):
        return new
    return new.model_copy(update={"name": f"{new.name} ({new.key})"})


def _require_same_source(contender: Contender, wanted: str) -> None:
    if contender.source not in (wanted, str(Path(wanted).expanduser().resolve())):
        raise ModelError(
            f"The study's '{contender.key}' is {contender.source}, not {wanted}.",
            "Name the same model, or start a new study with another ",
            Option("out"),
            ".",
        )
