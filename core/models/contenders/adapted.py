"""An encoder whose pretraining is continued on the study's own text, and which is then frozen or fine-tuned."""

from dataclasses import replace

from ...store.models import SavedModel
from ...study import Contender
from .base import Choice, Loaded, Model, Weights
from .encoders import EncoderKind, FrozenEncoder, FrozenModel
from .finetuned import FineTuned
from .workspace import Workspace

_ADAPTED, _TUNED = "adapted", "finetuned:"
_STORED_AS = "encoder."  # in a frozen model's file, beside its head


def plain_twin(name: str) -> str | None:
    """The name of the same contender without the continued pretraining. None for any other name."""
    how = _TUNED if name.startswith(_TUNED) else ""
    first, _, encoder = name.removeprefix(how).partition(":")
    return how + (encoder or "bert") if first == _ADAPTED else None


class _Adapted(EncoderKind):
    is_adapted = True

    def load(self, choice: Choice, workspace: Workspace, stored: Contender | None) -> Loaded:
        """It has no features until the study has put its weights in the workspace."""
        from ..fitting.pretraining import require_maskable

        plain = workspace.encoder(choice.source, stored)
        require_maskable(plain)
        if weights := workspace.adapted.get(plain.source):
            return self.load_on(plain.with_weights(weights), choice, workspace, stored)
        return replace(self.load_on(plain, choice, workspace, stored), features=None)


class AdaptedFrozen(_Adapted, FrozenEncoder):
    family = "adapted"
    title = "Adapted {}"

    def parse(self, name: str, bert: str) -> Choice | None:
        plain = (twin := plain_twin(name)) and not twin.startswith(_TUNED) and super().parse(twin, bert)
        return replace(plain, key=f"{_ADAPTED}-{plain.key}") if plain else None

    def constants(self, contender: Contender, workspace: Workspace) -> Weights:
        return {_STORED_AS + name: array for name, array in workspace.adapted[contender.source].items()}

    def model(self, saved: SavedModel, device: str) -> Model:
        own = {k.removeprefix(_STORED_AS): v for k, v in saved.weights.items() if k.startswith(_STORED_AS)}
        head = {name: array for name, array in saved.weights.items() if not name.startswith(_STORED_AS)}
        model = FrozenModel(replace(saved, weights=head), device)
        model.encoder = model.encoder.with_weights(own)
        return model


class AdaptedFineTuned(_Adapted, FineTuned):
    family = "adapted-finetuned"
    title = "Fine-tuned adapted {}"

    def parse(self, name: str, bert: str) -> Choice | None:
        plain = (twin := plain_twin(name)) and super().parse(twin, bert)
        return replace(plain, key=f"{_ADAPTED}-{plain.key}") if plain else None

    def constants(self, contender: Contender, workspace: Workspace) -> Weights:
        """Fine-tuning leaves the word table as it is, which here is not as it was published."""
        adapted = workspace.encoder(contender.source, contender).with_weights(
            workspace.adapted[contender.source]
        )
        network = adapted.fresh_model()
        table = network.get_input_embeddings().weight
        name = next(name for name, each in network.named_parameters() if each is table)
        return {f"body.model.{name}": workspace.adapted[contender.source][name]}
