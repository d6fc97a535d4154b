"""A linear model on an encoder at several depths, from a third of its layers to all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...data.length import NOTABLE_SHARE
from ...scoring import Array, Gold
from ...shipping.export.steps import Exported
from ...store.models import SavedModel
from ...study import Contender
from ...tasks.base import Task
from ..embeddings.inputs import Inputs
from ..fitting.folds import Solver
from ..fitting.work import Plan, Work, encoding_work
from .base import RUNG_PREFIX, Advance, Choice, Model
from .encoders import cut_name, encoder_facts, encoder_named, pieces_of
from .pooling import DenseRung, Probe, dense_features
from .workspace import Workspace, load_encoder

if TYPE_CHECKING:
    from ..embeddings.contextual import Encoder

START_PREFIX = "start:"
_ENDINGS = (16, 64)  # pieces: about a sentence and a paragraph, which the mean of a long text would drown


class EncoderProbe(DenseRung):
    family = "probe"
    role = "contextual"
    reads_windows = True

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named(name, bert, RUNG_PREFIX)
        return found and Choice(found[0], self.family, found[1], cross_validated=True)

    def feature_work(self, contender: Contender, plan: Plan, rows: int) -> Work:
        return encoding_work(contender, plan, rows)

    def rungs(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        encoder, most = workspace.encoder(choice.source), self.most_pieces(workspace.task)
        pieces, layers = pieces_of(workspace.inputs, encoder, most), encoder.layers
        are_long = most and sum(len(each.ids) > encoder.limit for each in pieces) >= NOTABLE_SHARE * len(
            pieces
        )
        facts = encoder_facts(encoder, pieces, most) | {"endings": _ENDINGS if are_long else ()}
        return [
            self.contender(
                choice,
                cut_name(encoder.name, depth, layers),
                **facts | {"key": f"{choice.key}-{depth}", "depth": depth},
            )
            for depth in _depths(encoder)
        ]

    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Solver]:
        from ..embeddings.layers import read_layers

        encoder = workspace.encoder(rungs[0].source, rungs[0])
        pieces, depths = pieces_of(workspace.inputs, encoder, rungs[0].most_pieces), _depths(encoder)
        under_heads = rungs[-1].key == f"bert-{encoder.layers}"  # so the paper's study need not encode again
        cache = workspace.cache(encoder)
        tables = read_layers(encoder, pieces, depths, cache, advance, under_heads, rungs[0].endings)
        vars(encoder).pop("model", None)  # the solver wants its memory
        return (
            dense_features(tables[depths.index(rung.depth or 0)], workspace, gold, basis) for rung in rungs
        )

    def model(self, saved: SavedModel, device: str) -> Model:
        return _CutEncoder(saved, device)


class StartProbe(EncoderProbe):
    """The same on a long text's first window alone, which shows whether the rest is worth its time."""

    family = "start-probe"
    reads_windows = False

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named(name, bert, START_PREFIX)
        return found and Choice(f"{found[0]}-start", self.family, found[1], cross_validated=True)

    def applies(self, task: Task) -> bool:
        return super().applies(task) and task.dataset.kind == "sentence"

    def rungs(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        return [
            rung.model_copy(
                update={name: f"{getattr(rung, name)}, start only" for name in ("name", "base_name")}
            )
            for rung in super().rungs(choice, workspace)
        ]


def _depths(encoder: "Encoder") -> list[int]:
    if not encoder.cuttable:
        return [encoder.layers]
    depths = {max(1, round(encoder.layers * thirds / 3)) for thirds in (1, 2, 3)}
    if encoder.layers >= 12 and encoder.dimension >= 768:
        depths.add(encoder.layers - 1)  # BERT's last layer serves its masked words more than a linear model
    return sorted(depths)


class _CutEncoder(Probe):
    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved)
        contender = saved.card.contender
        self.encoder = load_encoder(contender.source, device, contender, contender.depth)

    def avoid_bf16(self) -> None:
        self.encoder.cpu_bf16 = False

    def table(self, inputs: Inputs) -> Array:
        from ..embeddings.layers import read_layers

        pieces = pieces_of(inputs, self.encoder, self.card.contender.most_pieces)
        return read_layers(self.encoder, pieces, [self.encoder.depth], endings=self.card.contender.endings)[0]

    def export(self, folder: Path, int8: bool) -> Exported:
        from ...shipping.export import heads
        from ...shipping.export.encoder import export_encoder

        network, most = self.encoder.fresh_model(), self.card.contender.most_pieces
        below = export_encoder(folder, self.encoder, network, int8, self.task.per_word, most)
        body = (
            heads.each_word
            if self.task.per_word
            else partial(heads.with_endings, self.card.contender.endings)
        )
        head = heads.export_head(folder, body, 1, self.weights["matrix"].T, self.weights["bias"])
        return replace(below, steps=[*below.steps, head])
