"""An encoder whose pretraining is continued on the study's own text, and which is then frozen or fine-tuned."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ...shipping.export.steps import under
from ...study import Contender
from .base import Choice, Weights
from .encoders import EncoderKind, FrozenEncoder
from .finetuned import FineTuned
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.contextual import Encoder

_ADAPTED, _TUNED = "adapted", "finetuned:"
_STORED_AS = "encoder."  # in a frozen model's file, beside its head


def plain_twin(name: str) -> str | None:
    """The name of the same contender without the continued pretraining. None for any other name."""
    how = _TUNED if name.startswith(_TUNED) else ""
    first, _, encoder = name.removeprefix(how).partition(":")
    return how + (encoder or "bert") if first == _ADAPTED else None


class _Adapted(EncoderKind):
    is_adapted = True

    def parse(self, name: str, bert: str) -> Choice | None:
        plain = (twin := plain_twin(name)) and super().parse(twin, bert)
        return replace(plain, key=f"{_ADAPTED}-{plain.key}") if plain else None

    def contenders(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        from ..fitting.pretraining import require_maskable

        require_maskable(workspace.encoder(choice.source))
        return super().contenders(choice, workspace)

    def load(self, source: str, stored: Contender | None, workspace: Workspace) -> "Encoder":
        """As it was published, until the study has put its new weights in the workspace."""
        weights = workspace.adapted.get(source) or under(_STORED_AS, workspace.weights)
        return workspace.encoder(source, stored).with_weights(weights)


class AdaptedFrozen(_Adapted, FrozenEncoder):
    family = "adapted"
    title = "Adapted {}"

    def constants(self, contender: Contender, workspace: Workspace) -> Weights:
        return {_STORED_AS + name: array for name, array in workspace.adapted[contender.source].items()}


class AdaptedFineTuned(_Adapted, FineTuned):
    family = "adapted-finetuned"
    title = "Fine-tuned adapted {}"

    def constants(self, contender: Contender, workspace: Workspace) -> Weights:
        """Fine-tuning leaves the word table as it is, which here is not as it was published."""
        adapted = workspace.encoder(contender.source, contender).with_weights(
            workspace.adapted[contender.source]
        )
        network = adapted.fresh_model()
        table = network.get_input_embeddings().weight
        name = next(name for name, each in network.named_parameters() if each is table)
        return {f"body.model.{name}": workspace.adapted[contender.source][name]}
