"""A linear model on an encoder that is cut to a third of its layers, to two thirds, and not at all."""

from collections.abc import Iterator, Sequence

from ..embeddings.inputs import Inputs
from ..fitting.work import Plan, Work, encoding_work
from ..scoring import Array, Gold
from ..store.models import SavedModel
from ..study import Contender
from .base import RUNG_PREFIX, Advance, Choice, Features, Model
from .encoders import encoder_facts, encoder_named
from .pooling import DenseRung, Probe, dense_features
from .workspace import Workspace, load_encoder


class EncoderProbe(DenseRung):
    family = "probe"
    role = "contextual"

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named(name, bert, RUNG_PREFIX)
        return found and Choice(found[0], self.family, found[1], cross_validated=True)

    def feature_work(self, contender: Contender, plan: Plan, rows: int) -> Work:
        return encoding_work(contender, plan, rows)

    def rungs(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        encoder = workspace.encoder(choice.source)
        facts, layers = encoder_facts(encoder, workspace.inputs.pieces(encoder)), encoder.layers
        depths = (
            sorted({max(1, round(layers * thirds / 3)) for thirds in (1, 2, 3)})
            if encoder.cuttable
            else [layers]
        )
        return [
            self.contender(
                choice,
                _name(encoder.name, depth, layers),
                **facts | {"key": f"{choice.key}-{depth}", "depth": depth},
            )
            for depth in depths
        ]

    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Features]:
        from ..embeddings.layers import read_layers

        encoder = workspace.encoder(rungs[0].source, rungs[0])
        pieces, depths = workspace.inputs.pieces(encoder), [rung.depth or encoder.layers for rung in rungs]
        under_heads = rungs[-1].key == f"bert-{encoder.layers}"  # so the paper's study need not encode again
        tables = read_layers(encoder, pieces, depths, workspace.cache(encoder), advance, under_heads)
        vars(encoder).pop("model", None)  # the solver wants its memory
        return (dense_features(table, workspace, gold, basis) for table in tables)

    def model(self, saved: SavedModel, device: str) -> Model:
        return _CutEncoder(saved, device)


def _name(encoder: str, depth: int, layers: int) -> str:
    if depth == layers:
        return f"{layers}-layer {encoder}"
    return f"{encoder} cut to {depth} layer{'s' if depth > 1 else ''}"


class _CutEncoder(Probe):
    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved)
        contender = saved.card.contender
        self.encoder = load_encoder(contender.source, device, contender, contender.depth)
        self.pretrained_bytes = 4 * self.encoder.model.num_parameters()

    def table(self, inputs: Inputs) -> Array:
        from ..embeddings.layers import read_layers

        return read_layers(self.encoder, inputs.pieces(self.encoder), [self.encoder.depth])[0]
