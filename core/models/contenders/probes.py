"""A linear model on an encoder at several depths, from a third of its layers to all of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...data.length import NOTABLE_SHARE
from ...scoring import Array
from ...study import Contender
from ..embeddings.usage import is_sentence_model
from ..fitting.work import Plan, Work, encoding_work
from .base import RUNG_PREFIX, Advance, Choice
from .encoders import EncoderKind, cut_name, encoder_facts, encoder_named
from .pooling import DenseRung
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.contextual import Encoder

START_PREFIX = "start:"
_ENDINGS = (16, 64)  # pieces: about a sentence and a paragraph, which the mean of a long text would drown


class EncoderProbe(EncoderKind, DenseRung):
    family = "probe"
    role = "contextual"
    has_context = True
    joins_pairs = True

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named(name, bert, RUNG_PREFIX)
        return found and Choice(found[0], self.family, found[1], cross_validated=True)

    def feature_work(self, contender: Contender, plan: Plan, rows: int) -> Work:
        return encoding_work(contender, plan, rows)

    def contenders(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        encoder, most = workspace.encoder(choice.source), self.most_pieces(workspace.task)
        # Such a model was not trained on a pair as one input, and mostly scores less on one.
        apart = workspace.inputs.is_pair and is_sentence_model(encoder.source, encoder.folder)
        pieces, rungs = workspace.pieces(encoder, most, apart), []
        long_share = sum(len(each.ids) > encoder.limit for each in pieces) / len(pieces)
        facts = encoder_facts(encoder, pieces, most) | {"base_name": self.title.format(encoder.name)}
        facts["endings"] = _ENDINGS if most and long_share >= NOTABLE_SHARE else ()
        if apart:
            cut = {at // 2 for at, each in enumerate(pieces) if each.truncated}
            facts |= {"reads_apart": True, "truncated_rows": len(cut)}
        for depth in _depths(encoder):
            name = self.title.format(cut_name(encoder.name, depth, encoder.layers))
            rungs.append(
                self.contender(choice, name, **facts | {"key": f"{choice.key}-{depth}", "depth": depth})
            )
        return rungs

    def table(self, contender: Contender, workspace: Workspace, advance: Advance) -> Array:
        from ..embeddings.layers import compared_means, read_layers

        encoder = self.encoder(contender, workspace)
        pieces = workspace.pieces(encoder, contender.most_pieces, contender.reads_apart)
        (table,) = read_layers(encoder, pieces, [encoder.depth], endings=contender.endings)
        return compared_means(table) if contender.reads_apart else table

    def tables(self, rungs: Sequence[Contender], workspace: Workspace, advance: Advance) -> list[Array]:
        """From one pass."""
        from ..embeddings.layers import compared_means, read_layers

        encoder, apart = workspace.encoder(rungs[0].source, rungs[0]), rungs[0].reads_apart
        pieces, depths = workspace.pieces(encoder, rungs[0].most_pieces, apart), _depths(encoder)
        # So the paper's study need not encode again.
        under_heads = rungs[-1].key == f"bert-{encoder.layers}" and not apart
        cache = workspace.cache(encoder)
        tables = read_layers(encoder, pieces, depths, cache, advance, under_heads, rungs[0].endings)
        wanted = [tables[depths.index(rung.depth or 0)] for rung in rungs]
        return [*map(compared_means, wanted)] if apart else wanted


class StartProbe(EncoderProbe):
    """The same on a long text's first window alone, which shows whether the rest is worth its time."""

    family = "start-probe"
    reads_windows = False
    title = "{}, start only"
    reads = ("sentence",)

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named(name, bert, START_PREFIX)
        return found and Choice(f"{found[0]}-start", self.family, found[1], cross_validated=True)


def _depths(encoder: "Encoder") -> list[int]:
    if not encoder.cuttable:
        return [encoder.layers]
    depths = {max(1, round(encoder.layers * thirds / 3)) for thirds in (1, 2, 3)}
    if encoder.layers >= 12 and encoder.dimension >= 768:
        depths.add(encoder.layers - 1)  # BERT's last layer serves its masked words more than a linear model
    return sorted(depths)
