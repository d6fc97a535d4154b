"""What one change to an encoder gains: reading all of a long text, or more pretraining on the dataset's own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .intervals import Estimate
from .ladder import Ladder
from .quantities import duration, milliseconds

Line = tuple[
    str, str, bool
]  # one encoder's rungs, or one trained model: its kind, its source, and if it reads all


@dataclass(frozen=True)
class Contrast:
    kind: Literal["whole_text", "adaptation"]
    embedding: str  # the best with the change
    against: str  # the best without it
    gain: Estimate
    message: str


def contrasts(ladder: Ladder, margin: float) -> list[Contrast]:
    lines = defaultdict[Line, list[str]](list)
    for key in ladder.keys("contextual", "fine_tuned"):
        each = ladder.contenders[key]
        lines["rung" if each.cross_validated else each.family, each.source, bool(each.most_pieces)].append(
            key
        )
    return [found for line in lines for found in _of_line(ladder, margin, dict(lines), line)]


def _of_line(ladder: Ladder, margin: float, lines: dict[Line, list[str]], line: Line) -> Iterator[Contrast]:
    (kind, source, reads_all), comparison = line, ladder.comparison
    best = ladder.contenders[comparison.best(lines[line])]
    if reads_all and (starts := lines.get((kind, source, False))):
        gain = comparison.lead(lines[line], starts)
        verdict = "would not do" if gain.low > margin else "would do" if gain.high <= margin else "may do"
        twin = next((key for key in starts if ladder.rungs[key].depth == best.depth), None)
        cost = ""
        if twin in ladder.costs and best.key in ladder.costs:
            whole, start = (milliseconds(ladder.costs[key].median_ms) for key in (best.key, twin))
            cost = f", at {whole} a row against {start}"
        message = f"The start of a text alone {verdict}: reading all of it gains {best.base_name} {_points(gain)}{cost}."
        yield Contrast("whole_text", best.key, comparison.best(starts), gain, message)
    if (adaptation := best.adaptation) and (plain := lines.get((kind, adaptation.base, reads_all))):
        gain, against = comparison.lead(lines[line], plain), ladder.contenders[comparison.best(plain)]
        message = (
            f"Continued pretraining gains {_points(gain)} over {against.name}. It took {duration(adaptation.seconds)}, "
            f"and moved the masked-word loss on the dev texts from {adaptation.loss_before:.2f} to "
            f"{adaptation.loss_after:.2f}."
        )
        yield Contrast("adaptation", best.key, against.key, gain, message)


def _points(gain: Estimate) -> str:
    return f"{gain.value:z.1f} points ({gain.low:z.1f} to {gain.high:z.1f})".replace("-", "−")
