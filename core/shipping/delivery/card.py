"""The model card, which is a shipped folder's README.md."""

import json
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...analysis.classes import ClassScore, class_scores
from ...analysis.goal_words import assumption, behaviour, certainty_note, targets
from ...analysis.quantities import milliseconds, size
from ...analysis.review import changed_rows
from ...data.rows import columns_in
from ...data.wording import counted, listed, quoted
from ...machine import machine_name
from ...models.contenders.ngrams import FEWEST_ROWS
from ...models.contenders.tfidf import Tfidf
from ...ranking import LEVEL
from ...scoring import SCORES
from ...store.costs import Footprint
from .confidence import DIGITS, PRECISIONS, Coverage, coverage
from .licences import terms_of
from .parts import Shipment

# The study's other caveats are about comparing models.
_OWN_CAVEATS = ("Unconverged", "Poor coverage")


@dataclass(frozen=True)
class Card:
    shipment: Shipment
    int8: tuple[bool, ...]  # for each part
    footprint: Footprint
    agreement: float
    rows_checked: int
    reads: tuple[str, ...]  # of a long input, for each part

    @property
    def summary(self) -> str:
        precision = " and ".join(dict.fromkeys("int8" if each else "fp32" for each in self.int8))
        voiding = (
            f"Warning: {each.message}" for each in self.shipment.decision.verdict.findings if each.voids
        )
        sentences = (self.behaviour, self.score, self.costs, *voiding, self._unapplied)
        return " ".join([f"{self.shipment.name}, in {precision}.", *filter(None, sentences)])

    @property
    def facts(self) -> dict[str, object]:
        """For a program, in model.json."""
        shipment, study = self.shipment, self.shipment.decision.study
        return {
            "name": shipment.name,
            "embeddings": [part.contender.key for part in shipment.parts],
            "int8": self.int8,
            "score_name": shipment.decision.score,
            "score": shipment.score,
            "positive_label": study.goal.positive or study.dataset.positive_label,
            "goal": study.goal,
            "point": shipment.point,
            "columns": columns_in(study.dataset.reading),
            **dict(self.footprint),
            "classes": self.class_scores,
            "thresholds": self.coverage,
        }

    def markdown(self) -> str:
        shipment, tested, verdict = self.shipment, self.shipment.tested, self.shipment.decision.verdict
        task, dataset = tested.task, tested.dataset
        names = dict(zip(dataset.labels, task.label_names, strict=True))
        findings = (each.message for each in verdict.findings)
        return _TEMPLATES.get_template("card.md.jinja").render(
            card=self,
            shipment=shipment,
            parts=shipment.parts,
            tested=tested,
            task=task,
            dataset=dataset,
            rows=len(tested.rows("test")),
            total=sum(dataset.rows.values()),
            labels=json.dumps(
                dataset.labels if task.label_names == dataset.labels else names, ensure_ascii=False
            ),
            usual_error=task.usual_error(tested.gold("test"), shipment.given),
            certainty=certainty_note(tested),
            assumption=assumption(tested),
            has_ngrams=any(part.contender.family == Tfidf.family for part in shipment.parts),
            caveats=dict.fromkeys([*findings, *filter(self._concerns_the_model, verdict.caveats)]),
            python="{}.{}".format(*sys.version_info),
            machine=machine_name(),
        )

    @property
    def score(self) -> str:
        score, decision = self.shipment.score, self.shipment.decision
        interval = f"95% interval {score.low:.1f} to {score.high:.1f}"
        target = f" at {targets(decision.study)}" * bool(decision.study.goal.score)
        return f"{SCORES[decision.score].title}{target}: {score.value:.1f} ({interval})."

    @property
    def behaviour(self) -> str:
        point = self.shipment.point
        return f"It {behaviour(self.shipment.tested, point)}." if point else ""

    @property
    def costs(self) -> str:
        own = self.footprint
        slow = f" on average ({milliseconds(own.p95_ms or 0)} at p95)" if self.shipment.parts[1:] else ""
        return (
            f"One row takes {milliseconds(own.median_ms)}{slow}, in {size(own.memory_bytes or 0)} of memory, "
            f"and the folder holds {size(own.disk_bytes)}."
        )

    @cached_property
    def class_scores(self) -> list[ClassScore]:
        tested = self.shipment.tested
        return class_scores(tested.task, tested.gold("test"), [self.shipment.given])

    @cached_property
    def coverage(self) -> list[Coverage]:
        tested, answers = self.shipment.tested, self.shipment.answers
        if answers.confidence is None or tested.goal.abstains:  # it has its threshold already
            return []
        return [coverage(tested.task, tested.gold("test"), answers, each) for each in PRECISIONS]

    @property
    def _unapplied(self) -> str:
        if not (changed := changed_rows(self.shipment.tested.whole)):
            return ""
        return (
            f"It learned from the labels as they were, without your Review decisions on {counted(changed, 'row')}. "
            "To apply them, ship a study of the corrected data, from the Review page or from report --corrected."
        )

    def _concerns_the_model(self, caveat: str) -> bool:
        is_named = any(part.contender.name in caveat for part in self.shipment.parts)
        return caveat.startswith("Leakage") or (is_named and caveat.startswith(_OWN_CAVEATS))


def _plain(value: object) -> str:
    """Names and caveats may quote a user's text, which must not become Markdown or HTML."""
    if hasattr(value, "__html__"):  # marked safe
        return str(value)
    return re.sub(r"[\\`*\[\]<>&$~|]|\b_|_\b", r"\\\g<0>", " ".join(str(value).split()))


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    finalize=_plain,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.globals.update(format=format, counted=counted, listed=listed, terms_of=terms_of)
_TEMPLATES.globals.update(level=LEVEL, fewest_rows=FEWEST_ROWS)
_TEMPLATES.filters.update(
    quoted=quoted, confidence=lambda least: "not reached" if least is None else f"{least:.{DIGITS}f}"
)
