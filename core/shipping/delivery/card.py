"""The model card, which is a shipped folder's README.md."""

import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...analysis.classes import ClassScore, class_scores
from ...analysis.decision import Decision
from ...analysis.goal_words import assumption, behaviour, certainty_note, targets
from ...analysis.quantities import milliseconds, size
from ...data.rows import columns_in
from ...data.wording import counted, listed, quoted
from ...machine import machine_name
from ...models.contenders.ngrams import FEWEST_ROWS
from ...models.contenders.tfidf import Tfidf
from ...ranking import LEVEL
from ...scoring import SCORES
from ...store.costs import Footprint
from ...store.notes import review_of
from ...study import FULL
from .confidence import DIGITS, PRECISIONS, Coverage, coverage
from .licences import terms_of
from .parts import Part, Shipment

_USE = """\
    pip install -r requirements.txt
    python predict.py texts.txt

It reads {line} on each line, from files or standard input, and prints a JSON line for each.
A line that has no answer gets `{{"error": "..."}}`.{top}
In Python: `from predict import Model; Model().predict({call})`, or `predict_batch` for a list of those.
It was checked with Python {python}, which the versions in requirements.txt fit."""
_TOP = " `--top K` adds the probabilities of the K likeliest classes."
_NGRAMS_REVEAL = (
    f"It holds hashes of the words, pairs of words and parts of words that {FEWEST_ROWS} or more different training "
    "rows share. Those can be spelt back out, with the answer that each favours. Nothing rarer is stored."
)
_WEIGHTS_REVEAL = (
    "It holds no training text, and no word that stood in only a row or two. texts.json has hashes of the commonest "
    "words, to tell when new texts differ. Like any trained model, it may let someone who has a text guess whether "
    "it was trained on."
)
# The study's other caveats are about comparing models.
_OWN_CAVEATS = ("Unconverged", "Poor coverage", "Long texts")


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
        sentences = (self._behaviour, self._score, self._costs, self._unapplied)
        return " ".join([f"{self.shipment.name}, in {precision}.", *filter(None, sentences)])

    @property
    def facts(self) -> dict[str, object]:
        """For a program, in model.json."""
        return {
            "name": self.shipment.name,
            "embeddings": [part.saved.card.contender.key for part in self.shipment.parts],
            "int8": self.int8,
            "score_name": self.decision.score,
            "score": self.shipment.score,
            "positive_label": self.decision.study.goal.positive or self.decision.study.dataset.positive_label,
            "goal": self.decision.study.goal,
            "point": self.shipment.point,
            "columns": columns_in(self.decision.study.dataset.reading),
            **dict(self.footprint),
            "classes": self._class_scores,
            "thresholds": self._coverage,
        }

    def markdown(self) -> str:
        shipment, dataset, verdict = self.shipment, self.decision.study.dataset, self.decision.verdict
        line, call = shipment.tested.task.input_form
        top, python = _TOP if shipment.tested.task.one_class else "", "{}.{}".format(*sys.version_info)
        use = _USE.format(line=line, call=call, top=top, python=python)
        has_ngrams = any(part.saved.card.contender.family == Tfidf.family for part in shipment.parts)
        labels = [
            "    "
            + json.dumps(label, ensure_ascii=False)
            + (f"  {json.dumps(name)}" if name != label else "")
            for label, name in zip(dataset.labels, self.decision.study.task.label_names, strict=True)
        ]
        caveats = [
            *(each.message for each in verdict.findings),
            *filter(self._concerns_the_model, verdict.caveats),
            "The score holds for texts like the study's. Check it on fresh rows with: worthit evaluate FOLDER FILE",
        ]
        timing = f"The time is a {'mean' if shipment.parts[1:] else 'median'}, on one core: {machine_name()}."
        data = f"{dataset.title}: {sum(dataset.rows.values()):,} rows, fingerprint {dataset.fingerprint}."
        sections = {
            "Use": use,
            "Operating point": self._operating_point(),
            "Score": _listed([self._score, *self._method()]),
            "Confidence": self._confidence(),
            "Each class": self._classes(),
            "Costs": _listed([self._costs, timing]),
            "Model": _listed([*self._parts(), self._check]),
            "Data": _listed([data, dataset.credit, dataset.licence and f"Licence: {dataset.licence}"]),
            "What it can reveal": _listed([_WEIGHTS_REVEAL, _NGRAMS_REVEAL if has_ngrams else ""]),
            "Labels": "\n".join(labels),
            "Caveats": _listed([*dict.fromkeys(caveats)]),
        }
        body = "".join(f"\n## {title}\n\n{text}\n" for title, text in sections.items() if text)
        return f"# {_plain(shipment.name)}, for {_plain(dataset.title)}\n{body}"

    @property
    def _score(self) -> str:
        score = self.shipment.score
        interval = f"95% interval {score.low:.1f} to {score.high:.1f}"
        target = f" at {targets(self.decision.study)}" * bool(self.decision.study.goal.score)
        return f"{SCORES[self.decision.score].title}{target}: {score.value:.1f} ({interval})."

    @property
    def _behaviour(self) -> str:
        point = self.shipment.point
        return f"It {behaviour(self.shipment.tested, point)}." if point else ""

    def _operating_point(self) -> str:
        tested, point, rule = self.shipment.tested, self.shipment.point, self.shipment.rule
        if point is None or rule is None:
            return ""
        facts = _listed([self._behaviour, certainty_note(tested), assumption(tested)])
        threshold = _threshold(point.threshold)
        if tested.goal.catches:
            return f"{facts}\n- It gives that class from an uncalibrated probability of {threshold} on."
        cases = [f"`confidence` is under {threshold}"] * bool(point.threshold)
        cases += ["the input is likeliest to be out of scope"] * (rule.refused is not None)
        return f"{facts}\n- `label` is null where {' or '.join(cases) or 'it abstains'}. `guess` then has its class."

    @property
    def _costs(self) -> str:
        own = self.footprint
        slow = f" on average ({milliseconds(own.p95_ms or 0)} at p95)" if self.shipment.parts[1:] else ""
        return (
            f"One row takes {milliseconds(own.median_ms)}{slow}, in {size(own.memory_bytes or 0)} of memory, "
            f"and the folder holds {size(own.disk_bytes)}."
        )

    @property
    def _unapplied(self) -> str:
        decided = review_of(self.decision.study.whole).by_row().values()
        if not (changed := sum(each.action != "keep" for each in decided)):
            return ""
        return (
            f"It learned from the labels as they were, without your Review decisions on {counted(changed, 'row')}. "
            "To apply them, ship a study of the corrected data, from the Review page or from report --corrected."
        )

    @cached_property
    def _class_scores(self) -> list[ClassScore]:
        tested = self.shipment.tested
        return class_scores(tested.task, tested.gold("test"), [self.shipment.given])

    @cached_property
    def _coverage(self) -> list[Coverage]:
        tested, answers = self.shipment.tested, self.shipment.answers
        if answers.confidence is None or tested.goal.abstains:  # it has its threshold already
            return []
        return [coverage(tested.task, tested.gold("test"), answers, each) for each in PRECISIONS]

    def _concerns_the_model(self, caveat: str) -> bool:
        is_named = any(part.name in caveat for part in self.shipment.parts)
        return caveat.startswith("Leakage") or (is_named and caveat.startswith(_OWN_CAVEATS))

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
            if part.is_retrained:
                yield f"{part.name} was trained and scored again without rare words, so the study's score may differ."
            own = part.saved.card.contender
            if own.cross_validated and not (own.by_fold and tested.folds.has_own_test):
                which = "all" if part.rows_learned == total else f"{part.rows_learned:,} of the"
                yield f"{part.name} was then refitted on {which} {total:,} labelled rows, and that is what ships."
            else:
                yield f"{part.name} is shipped as it was tested, trained on {part.rows_learned:,} rows."
            if own.cross_validated and (extra := tested.manifest.extra):
                yield f"It also learned from a file of {counted(extra.texts, 'extra row')}, which were never tested on."
            if own.teachers and (file := tested.manifest.unlabelled):
                teachers = listed(self.decision.ladder.contenders[key].name for key in own.teachers)
                yield f"It was taught by {teachers}, on a file of {counted(file.texts, 'unlabelled text')}."
        if len(shipment.parts) > 1:
            yield f"The second model answered {shipment.share_handed_on:.0%} of those rows."
            return
        seeds = len(tested.runs_at(shipment.parts[0].saved.card.contender.key, FULL))
        if seeds > 1 and not shipment.parts[0].is_retrained:
            yield f"The score is the mean of {seeds} seeds, and this is the first seed's model."

    def _confidence(self) -> str:
        if not self._coverage:
            return ""
        tested = self.shipment.tested
        rows, notes = [], []
        for each in self._coverage:
            wanted, own = f"{each.precision:.0%}", each.overall
            if not own.reached:
                rows.append([wanted, "not reached", "0%"])
                continue
            rows.append([wanted, _threshold(own.confidence), f"{own.share:.0%}"])
            if each.not_shown_for:
                classes = listed(map(quoted, each.not_shown_for))
                notes.append(
                    f"The threshold for {wanted} is for all answers together. It is not shown to hold for {classes}."
                )
        if missed := next((each.overall for each in self._coverage if not each.overall.reached), None):
            notes.append(
                f"The best precision that can be shown is {math.floor(1e3 * missed.precision) / 10}%, from a "
                f"confidence of {_threshold(missed.confidence)}, which answers {missed.share:.0%} of inputs."
            )
        opening = (
            f"`confidence` is the chance that {tested.task.right_means}. At each threshold, the precision on the "
            f"{len(tested.rows('test')):,} rows behind the score is at least as stated, with {LEVEL:.0%} certainty."
        )
        notes += [assumption(tested)] if tested.task.one_class and not tested.goal.catches else []
        header = ["Precision", "Answer when confidence is at least", "Share of inputs answered"]
        return "\n\n".join(filter(None, [opening, _table([header, *rows]), _listed(notes)]))

    def _classes(self) -> str:
        if not self._class_scores:
            return ""
        shown = [each for each in self._coverage if each.by_class]
        header = [self.shipment.tested.task.class_title, "Tested", "Precision", "Recall"]
        rows = [[*header, *(f"Its own threshold for {each.precision:.0%}" for each in shown)]]
        for own in self._class_scores:
            shares = ("–" if share is None else f"{share:.1f}" for share in (own.precision, own.recall))
            thresholds = (
                _threshold(each.by_class[own.label]) if own.label in each.by_class else "not reached"
                for each in shown
            )
            rows.append([own.label, f"{own.rows:,}", *shares, *thresholds])
        return _table(rows)

    def _parts(self) -> Iterator[str]:
        for part, int8 in zip(self.shipment.parts, self.int8, strict=True):
            yield f"{part.name} is in {'int8' if int8 else 'fp32'}.{_why(part, int8)}"
            yield f"Its pretrained base: {terms_of(part.saved.card.contender)}."


def _why(part: Part, int8: bool) -> str:
    if (trial := part.int8_trial) is None:
        return ""
    loss = trial.loss
    measured = (
        f" On {counted(trial.rows, 'held-out row')}, 8-bit weights cost {loss.value:z.1f} points "
        f"(95% interval {loss.low:z.1f} to {loss.high:z.1f})."
    )
    return measured + (" They then failed the check of the folder." if trial.passed and not int8 else "")


def _threshold(confidence: float) -> str:
    return f"{confidence:.{DIGITS}f}"


def _table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = ("| " + " | ".join(map(_plain, row)) + " |" for row in rows)
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def _listed(lines: list[str]) -> str:
    return "\n".join(f"- {_plain(line)}" for line in lines if line)


def _plain(text: str) -> str:
    """Names and caveats may quote a user's text, which must not become Markdown or HTML."""
    return re.sub(r"[\\`*\[\]<>&$~|]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
