"""Two versions of a dataset: which rows changed, and how much of each model's change is only the labels'."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..corpus import ScoreName
from ..data.wording import listed, quoted
from ..errors import StudyError
from ..scoring import SCORES, Array, Gold, class_f1, ratio
from ..store import parts
from ..store.read import Study
from ..tasks import task_of
from .comparison import deviation_of
from .curves import text_readers
from .export import Columns
from .intervals import RESAMPLES, Draws, Estimate, score_draws
from .review import Row, rows_of, without_shared
from .suspects import spelt

# Each version draws its own folds and picks its own penalty, which moves all of a model's answers together.
_REDRAWN_FOLDS = 1.5


@dataclass(frozen=True)
class Change:
    """One model of both studies, on the shared rows that both tested it on. `labels` and `model` add up to `total`."""

    embedding: str
    name: str
    rows_tested: int
    before: float  # the old model against the old labels
    before_on_new_labels: float
    after: float
    labels: Estimate  # the same answers, scored anew
    model: Estimate  # new answers, against the same labels
    total: Estimate


@dataclass(frozen=True)
class Move:
    before: str
    after: str
    rows: int


@dataclass(frozen=True)
class Diff:
    before: Path
    after: Path
    shared_rows: int  # with the same text in both, whatever their label
    relabelled: int
    added: int
    removed: int
    moves: list[Move]  # between classes, the most rows first
    score: ScoreName
    changes: list[Change]  # the best model of `after` first
    notes: list[str]


class Versions:
    """Rows are matched by their text. Old labels and answers are put in the new study's terms."""

    def __init__(self, before: Study, after: Study) -> None:
        if (was := before.task.full_title) != (now := after.task.full_title):
            cause = f"{before.path.name} is {was}, and {after.path.name} is {now}."
            raise StudyError(cause, "Give two studies of one task.")
        self.before, self.after = before, after
        labels = tuple(dict.fromkeys((*after.dataset.labels, *before.dataset.labels)))
        self._task = task_of(after.dataset.model_copy(update={"labels": labels}))
        self._old, self._new = (self._gold(each) for each in (before, after))
        self.old_rows, self.new_rows, self.is_relabelled = self._match()
        shared = self._old.take(self.old_rows), self._new.take(self.new_rows)
        self._moves = Counter(zip(*(self._task.row_classes(each.values) for each in shared), strict=True))

    def diff(self) -> Diff:
        return Diff(
            self.before.path.resolve(),
            self.after.path.resolve(),
            len(self.old_rows),
            int(self.is_relabelled.sum()),
            len(self._new) - len(self.new_rows),
            len(self._old) - len(self.old_rows),
            [Move(old, new, rows) for (old, new), rows in self._moves.most_common() if old != new],
            self.after.dataset.score,
            sorted(self._changes(), key=lambda change: -change.after),
            list(self._notes()),
        )

    def _notes(self) -> Iterator[str]:
        before, after = self.before, self.after
        if before.dataset.score != after.dataset.score:
            old, new = (SCORES[each.dataset.score].title for each in (before, after))
            yield (
                f"The score changed: {before.path.name} goes by {old}, and {after.path.name} by {new}. "
                f"Both are compared by {new} here, which the older models were not fitted for."
            )
        if len(self.new_rows):
            support = self._task.support(self._new.take(self.new_rows))
            own = zip(after.dataset.labels, after.task.label_names, support, strict=False)
            added = [name for label, name, rows in own if not rows and label not in before.dataset.labels]
            if added:
                names = listed(map(quoted, added))
                yield f"No shared row has the new {names}, so this is only the effect on the others."
        for name in (each.path.name for each in (before, after) if each.dataset.capped_from):
            yield f"{name} has a cap on its training rows, and those past it count as absent."

    def changed_rows(self, most: int | None = None) -> Columns:
        """Up to `most` of each kind. A study without its text gives none of its own."""

        def shown(study: Study, rows: Array) -> list[Row]:
            return rows_of(study, rows[:most]) if study.has_text else []

        moved, found = self.is_relabelled, []
        olds, news = shown(self.before, self.old_rows[moved]), shown(self.after, self.new_rows[moved])
        for old, new in zip(olds, news, strict=False):
            was, now = map(spelt, without_shared(old.given, new.given))
            found.append(("relabelled", " | ".join(old.texts), was, now))
        for row in shown(self.after, np.setdiff1d(np.arange(len(self._new)), self.new_rows)):
            found.append(("added", " | ".join(row.texts), "", row.label))
        for row in shown(self.before, np.setdiff1d(np.arange(len(self._old)), self.old_rows)):
            found.append(("removed", " | ".join(row.texts), row.label, ""))
        names = ("change", "text", "before", "after")
        return {name: [each[at] for each in found] for at, name in enumerate(names)}

    def _match(self) -> tuple[Array, Array, Array]:
        """Among copies of one text, rows of the same label are paired first."""
        old, new = (
            list(zip(study.content_ids(), _by_row(gold.values, gold.offsets), strict=True))
            for study, gold in ((self.before, self._old), (self.after, self._new))
        )
        partner: dict[int, int] = {}
        for length in (2, 1):
            free, taken = defaultdict[object, list[int]](list), set(partner.values())
            for row in (row for row in reversed(range(len(old))) if row not in taken):
                free[old[row][:length]].append(row)
            partner |= {
                row: alike.pop()
                for row, key in enumerate(new)
                if row not in partner and (alike := free[key[:length]])
            }
        pairs = np.array([(row, own, old[row] != new[own]) for own, row in sorted(partner.items())], np.int64)
        old_rows, new_rows, differs = pairs.reshape(-1, 3).T
        return old_rows, new_rows, differs > 0

    def _changes(self) -> Iterator[Change]:
        # A class that was renamed or merged goes where most of its rows went, or the old model could never be right.
        moves = reversed(self._moves.most_common())
        heirs = {old: new for (old, new), _ in moves if old not in self.after.dataset.labels}
        score, rng, olds = SCORES[self.after.dataset.score], np.random.default_rng(0), _models(self.before)
        if self.after.dataset.score == "macro_f1":
            score = replace(score, share=_macro_f1_of_tested)
        for model, (new, new_share) in _models(self.after).items():
            if model not in olds:
                continue
            key, (old, old_share) = model[0], olds[model]
            both = np.isin(self.old_rows, old.rows("test")) & np.isin(self.new_rows, new.rows("test"))
            if both.sum() < 2:
                continue
            old_rows, new_rows = self.old_rows[both], self.new_rows[both]
            gold = self._new.take(new_rows)
            old_gold = replace(self._old.take(old_rows), groups=gold.groups)
            said = self._answers(old, key, old_share, old_rows, {})
            before = score_draws(score, old_gold, said, False)
            renamed = self._answers(old, key, old_share, old_rows, heirs)
            rescored, as_rival = (score_draws(score, gold, renamed, flip) for flip in (True, False))
            after = score_draws(score, gold, self._answers(new, key, new_share, new_rows, {}), True)
            deviations = (
                deviation_of(runs[0], [run.score for run in runs])
                for runs in (old.runs_at(key, old_share), new.runs_at(key, new_share))
            )
            seed_noise = math.hypot(*deviations) * rng.standard_normal(RESAMPLES)
            widening = _REDRAWN_FOLDS if new.scope != "test" else 1
            yield Change(
                key,
                new.contender(key).name,
                int(both.sum()),
                before.value,
                rescored.value,
                after.value,
                (rescored - before).estimate(),
                *(_widened(after - other, widening, seed_noise) for other in (as_rival, before)),
            )

    def _answers(
        self, view: Study, key: str, fraction: Fraction, rows: Array, heirs: Mapping[str, str]
    ) -> list[Array]:
        tested, places = view.gold("test"), np.searchsorted(view.rows("test"), rows)
        items, offsets = tested.items_of(places), tested.take(places).offsets
        seeds = (view.predicted(run)[items] for run in view.runs_at(key, fraction))
        return [self._recoded(view, values, offsets, heirs)[0] for values in seeds]

    def _gold(self, study: Study) -> Gold:
        gold = study.all_gold
        if not study.dataset.labels:  # nothing to recode, and a question's gold is more than its values
            return gold
        return self._task.gold(*self._recoded(study, gold.values, gold.offsets, {}), gold.groups)

    def _recoded(
        self, study: Study, values: Array, offsets: Array, heirs: Mapping[str, str]
    ) -> tuple[Array, Array]:
        if study.dataset.labels == self._task.dataset.labels and not heirs:
            return values, offsets

        @cache
        def recoded(own: tuple[float, ...]) -> list[float]:
            blank = study.task.as_sent("", None, [""] * len(own))
            said = study.task.answered(blank, study.task.answer(blank, np.array(own), None))
            return self._task.encode(self._task.respelt(said, lambda label: heirs.get(label, label)))

        rows = [recoded(own) for own in _by_row(values, offsets)]
        return np.concatenate(rows), np.cumsum([0, *map(len, rows)])


def _macro_f1_of_tested(totals: Array, gold: Gold) -> Array:
    """A class that no shared row has can only score 0 there. Giving it already costs the row's own class."""
    return ratio(class_f1(totals).sum(-1), (totals[..., 2, :] > 0).sum(-1))


def _by_row(values: Array, offsets: Array) -> list[tuple[float, ...]]:
    flat = values.tolist()
    return [tuple(flat[start:end]) for start, end in pairwise(offsets.tolist())]


def _models(study: Study) -> dict[tuple[str, bool], tuple[Study, Fraction]]:
    """By key and whether it is a rung: its view, and its largest finished size."""
    return {
        (each.key, each.cross_validated): (view, fraction)
        for view in filter(None, (parts.look(study), parts.held_out(study)))
        for fraction in parts.finished_fractions(view)[-1:]
        for each in text_readers(view)
    }


def _widened(change: Draws, factor: float, noise: Array) -> Estimate:
    middle = change.resampled.mean()
    return Draws(change.value, middle + factor * (change.resampled - middle) + noise).estimate()
