"""What one change to a model gains: reading all of a long text, more pretraining, or a teacher."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .intervals import Estimate
from .ladder import Ladder
from .quantities import duration, milliseconds, points
from .timing import has_the_same_layers


@dataclass(frozen=True)
class Contrast:
    kind: Literal["whole_text", "adaptation", "teaching"]
    embedding: str  # the best with the change
    against: str  # the best without it
    gain: Estimate
    message: str


def contrasts(ladder: Ladder, margin: float) -> list[Contrast]:
    return [*_of_whole_texts(ladder, margin), *_of_adaptations(ladder), *_of_teaching(ladder)]


def _of_whole_texts(ladder: Ladder, margin: float) -> Iterator[Contrast]:
    rungs = [each for key in ladder.keys("contextual") if (each := ladder.contenders[key]).cross_validated]
    for source in dict.fromkeys(each.source for each in rungs):
        whole = [each.key for each in rungs if each.source == source and each.most_pieces]
        starts = [each.key for each in rungs if each.source == source and not each.most_pieces]
        if not (whole and starts):
            continue
        best, gain = ladder.contenders[ladder.comparison.best(whole)], ladder.comparison.lead(whole, starts)
        verdict = "would not do" if gain.low > margin else "would do" if gain.high <= margin else "may do"
        twin = next((key for key in starts if ladder.rungs[key].depth == best.depth), None)
        cost = ""
        if twin in ladder.costs and best.key in ladder.costs:
            dear, cheap = (milliseconds(ladder.costs[key].median_ms) for key in (best.key, twin))
            cost = f", at {dear} a row against {cheap}"
        message = f"The start of a text alone {verdict}: reading it all gains {best.base_name} {points(gain)}{cost}."
        message += (
            " A frozen encoder's vectors are pooled, so it may miss one deciding sentence in the middle."
        )
        yield Contrast("whole_text", best.key, ladder.comparison.best(starts), gain, message)


def _of_adaptations(ladder: Ladder) -> Iterator[Contrast]:
    trained = [each for each in ladder.contenders.values() if not each.cross_validated]
    plain = {(c.role, c.source, c.most_pieces): c for c in trained if not c.adaptation}
    for own in trained:
        if (done := own.adaptation) and (twin := plain.get((own.role, own.source, own.most_pieces))):
            gain = ladder.comparison.lead([own.key], [twin.key])
            message = (
                f"Continued pretraining gains {points(gain)} over {twin.name}. It took {duration(done.seconds)} on "
                f"{done.texts:,} texts, and moved the masked-word loss on the dev texts from {done.loss_before:.2f} "
                f"to {done.loss_after:.2f}."
            )
            yield Contrast("adaptation", own.key, twin.key, gain, message)


def _of_teaching(ladder: Ladder) -> Iterator[Contrast]:
    """For the quickest student that has a twin without a teacher."""
    unlabelled = ladder.view.whole.manifest.unlabelled
    for own in (ladder.contenders[key] for key in ladder.real):
        twins = (each for each in ladder.contenders.values() if has_the_same_layers(each, own))
        untaught = [each.key for each in twins if not each.teachers]
        teachers = [key for key in own.teachers if key in ladder.rungs]
        if unlabelled and untaught and teachers:
            gain = ladder.comparison.lead([own.key], untaught)
            more = "It has caught up with its teacher, so more text would buy little."
            if (left := ladder.comparison.lead(teachers, [own.key]).value) >= 0.5:
                more = f"More text may buy up to {left:.1f} points, which is how far its teacher leads."
            effect = (
                f"gain {own.name} {points(gain)}. {more}"
                if gain.value > 0
                else f"cost {own.name} {points(-gain)}."
            )
            message = f"{unlabelled.texts:,} unlabelled texts {effect}"
            yield Contrast("teaching", own.key, ladder.comparison.best(untaught), gain, message)
            return
