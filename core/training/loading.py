"""From the names among the embeddings to contenders that are ready to train."""

from collections.abc import Sequence
from pathlib import Path

from ..data.language import is_english
from ..errors import ModelError, Option
from ..models.contenders import kind_of, resolve, trained_kind
from ..models.contenders.base import Choice
from ..models.contenders.workspace import NAMED_VECTORS, Workspace
from ..models.embeddings.known import MULTILINGUAL_BERT, full_source
from ..store.keys import stored_key
from ..study import Contender, Manifest
from ..tasks import task_of


def choices_of(names: Sequence[str], manifest: Manifest) -> list[Choice]:
    task = task_of(manifest.dataset)
    usual = task.bert if is_english(manifest.dataset.language) else MULTILINGUAL_BERT
    return [resolve(name, task, full_source(manifest.encoder or usual)) for name in names]


def with_held_out(
    manifest: Manifest, choices: Sequence[Choice], workspace: Workspace
) -> tuple[Contender, ...]:
    """The study's contenders, and then the chosen ones that it lacks. Their pretrained models are all at hand."""
    known = {stored_key(each): each for each in manifest.trained}
    for stored in known.values():
        trained_kind(stored).load(stored.source, stored, workspace)
    for choice in sorted(choices, key=lambda each: trained_kind(each).loads_last):
        if choice.key in known:
            _require_same_source(known[choice.key], choice.source)
            continue
        norms = (each.rms_norm for each in known.values() if each.source in NAMED_VECTORS)
        workspace.glove_norm = next(norms, None)
        (new,) = kind_of(choice).contenders(choice, workspace)
        known[choice.key] = _told_apart(new, [*manifest.contenders, *known.values()])
    return tuple(dict.fromkeys([*manifest.contenders, *(known[choice.key] for choice in choices)]))


def with_rungs(rungs: Sequence[Contender], choice: Choice, workspace: Workspace) -> tuple[Contender, ...]:
    """A model that is on the ladder under another key is not added again."""
    grown = list(rungs)
    for new in kind_of(choice).contenders(choice, workspace):
        for same in (each for each in grown if each.key == new.key):
            _require_same_source(same, new.source)
        if (new.family, new.source, new.depth) not in {(own.family, own.source, own.depth) for own in grown}:
            grown.append(_told_apart(new, grown))
    return tuple(grown)


def _told_apart(new: Contender, others: Sequence[Contender]) -> Contender:
    """Charts tell contenders apart by name."""
    if all(each.name != new.name for each in others):
        return new
    return new.replace(name=f"{new.name} ({new.key})")


def _require_same_source(contender: Contender, wanted: str) -> None:
    if contender.source not in (wanted, str(Path(wanted).expanduser().resolve())):
        raise ModelError(
            f"The study's '{contender.key}' is {contender.source}, not {wanted}.",
            "Name the same model, or start a new study with another ",
            Option("out"),
            ".",
        )
