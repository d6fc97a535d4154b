"""The model card, which is a shipped folder's README.md."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..analysis.decision import Decision
from ..analysis.quantities import milliseconds, size
from ..data.wording import counted
from ..machine import machine_name
from ..scoring import SCORES
from ..study import Footprint
from .licences import terms_of
from .parts import Part, Shipment
from .precision import MOST_LOSS

_USE = """\
    pip install -r requirements.txt
    python predict.py texts.txt

It reads {line} on each line, from files or standard input, and prints a JSON line for each.
A line that has no answer gets `{{"error": "..."}}`. In Python: `from predict import Model; Model().predict({call})`."""


@dataclass(frozen=True)
class Card:
    decision: Decision
    shipment: Shipment
    int8: tuple[bool, ...]  # for each part
    footprint: Footprint
    agreement: float
    rows_checked: int

    @property
    def summary(self) -> str:
        precision = " and ".join(dict.fromkeys("int8" if each else "fp32" for each in self.int8))
        return f"{self.shipment.name}, in {precision}. {self._score} {self._costs} {self.over_budget}".strip()

    @property
    def over_budget(self) -> str:
        budget, own = self.decision.recommendation.budget, self.footprint
        pairs = ((own.median_ms, budget.max_ms, "ms"), (own.disk_bytes / 1e6, budget.max_mb, "MB"))
        over = [f"{most:g} {unit}" for cost, most, unit in pairs if most and cost > most]
        return f"Over budget: as shipped, it needs more than your {' and '.join(over)}." if over else ""

    def markdown(self) -> str:
        shipment, dataset, verdict = self.shipment, self.decision.study.dataset, self.decision.verdict
        pair = dataset.kind == "pair"
        line, call = (
            ("two texts with a tab between them", '["A text", "its pair"]')
            if pair
            else ("a text", '"A text"')
        )
        if self.decision.study.task.reads_passages:
            line, call = "a question, a tab and its passage", '["A question?", "Its passage."]'
        use = _USE.format(line=line, call=call)
        labels = [
            "    "
            + json.dumps(label, ensure_ascii=False)
            + (f"  {json.dumps(name)}" if name != label else "")
            for label, name in zip(dataset.labels, self.decision.study.task.label_names, strict=True)
        ]
        caveats = [
            self.over_budget,
            *(each.message for each in verdict.findings),
            *verdict.caveats,
            "The score holds for texts like the study's. Check it on fresh rows when they change.",
        ]
        sections = {
            "Use": use,
            "Score": _listed([self._score, *self._method()]),
            "Confidence": self._confidence(),
            "Costs": _listed(
                [
                    self._costs,
                    f"That is the median on one core of this machine: {machine_name()}.",
                    "A row that the second model answers takes that model's time too."
                    if len(shipment.parts) > 1
                    else "",
                ]
            ),
            "Model": _listed([*self._parts(), self._check]),
            "Data": _listed(
                [
                    f"{dataset.title}: {sum(dataset.rows.values()):,} rows, fingerprint {dataset.fingerprint}.",
                    dataset.credit,
                    dataset.licence and f"Licence: {dataset.licence}",
                ]
            ),
            "Labels": "\n".join(labels),
            "Caveats": _listed([*dict.fromkeys(caveats)]),
        }
        body = "".join(f"\n## {title}\n\n{text}\n" for title, text in sections.items() if text)
        return f"# {_plain(shipment.name)}, for {_plain(dataset.title)}\n{body}"

    @property
    def _score(self) -> str:
        score = self.shipment.score
        interval = f"95% interval {score.low:.1f} to {score.high:.1f}"
        return f"{SCORES[self.decision.score].title}: {score.value:.1f} ({interval})."

    @property
    def _costs(self) -> str:
        own = self.footprint
        return (
            f"One row takes {milliseconds(own.median_ms)}, in {size(own.memory_bytes or 0)} of memory, "
            f"and the folder holds {size(own.disk_bytes)}."
        )

    @property
    def _check(self) -> str:
        return (
            f"In a fresh process, this folder gave the answer of worthit's own model on {self.agreement:.1%} of "
            f"{self.rows_checked:,} of the study's rows."
        )

    def _method(self) -> Iterator[str]:
        shipment, tested = self.shipment, self.shipment.tested
        rows, total = len(tested.rows("test")), sum(tested.dataset.rows.values())
        if tested.scope == "folds":
            yield f"It is cross-validated: each of {rows:,} rows was answered by a model that had not seen its fold."
        else:
            yield f"It was measured on {rows:,} test rows, by models that had not seen them."
        for part in shipment.parts:
            if part.saved.card.contender.cross_validated:
                which = "all" if part.rows_learned == total else f"{part.rows_learned:,} of the"
                yield f"{part.name} was then refitted on {which} {total:,} labelled rows, and that is what ships."
            else:
                yield f"{part.name} is shipped as it was tested, trained on {part.rows_learned:,} rows."
        if len(shipment.parts) > 1:
            yield f"The second model answered {shipment.share_handed_on:.0%} of those rows."
        elif (seeds := len(tested.manifest.seeds)) > 1:
            yield f"The score is the mean of {seeds} seeds, and this is the first seed's model."

    def _confidence(self) -> str:
        if not self.shipment.coverage:
            return ""
        tested = self.shipment.tested
        right = "the answer is right" if tested.task.one_class else "all of the answer is exactly right"
        lines = [
            f"`confidence` is the chance that {right}, calibrated on held-out predictions. These thresholds were read "
            f"off the {len(tested.rows('test')):,} rows behind the score, so expect a little less on new ones.",
            "",
            "| Precision | Answer when confidence is at least | Share of inputs answered |",
            "|---|---|---|",
        ]
        for each in self.shipment.coverage:
            threshold = (
                "not reached" if each.threshold is None else f"{math.floor(1e4 * each.threshold) / 1e4:.4f}"
            )
            lines.append(f"| {each.precision:.0%} | {threshold} | {each.share:.0%} |")
        return "\n".join(lines)

    def _parts(self) -> Iterator[str]:
        for part, int8 in zip(self.shipment.parts, self.int8, strict=True):
            yield f"{part.name} is in {'int8' if int8 else 'fp32'}.{_why(part, int8)}"
            yield f"Its pretrained base: {terms_of(part.saved.card.contender)}."


def _why(part: Part, int8: bool) -> str:
    if (trial := part.int8_trial) is None:
        return ""
    measured = (
        f" On {counted(trial.rows, 'held-out row')}, 8-bit weights cost {trial.loss:z.2f} points, where under "
        f"{MOST_LOSS} is allowed, and changed {1 - trial.agreement:.1%} of the answers."
    )
    return measured + (" They then failed the check of the folder." if trial.passed and not int8 else "")


def _listed(lines: list[str]) -> str:
    return "\n".join(f"- {_plain(line)}" for line in lines if line)


def _plain(text: str) -> str:
    """Names and caveats may quote a user's text, which must not become Markdown or HTML."""
    return re.sub(r"[\\`*\[\]<>&$~|]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
