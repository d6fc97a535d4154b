"""What a study folder holds, whichever contenders are in view. Tables load on first use and then stay in memory."""

import json
import shlex
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import groupby, product
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..corpus import digest
from ..errors import StudyError
from ..goal import Goal
from ..paths import additions_dir, is_bundled
from ..scoring import SCORES, Array, Gold
from ..study import FULL, NO_FOLD, SPLIT_ORDER, Contender, Manifest, Run, Split
from ..tasks import task_of
from ..tasks.goals import aimed
from . import layout
from .files import flatten, read_table, reading
from .folds import Folds
from .given import Given, read_given
from .keys import stored_key, with_distinct_keys
from .migrations import migrated, migrated_examples
from .plan import planned_runs, runs_folder


class Stored:
    def __init__(self, path: Path) -> None:
        self.path, self.whole = path, self  # a view of it shares the tables of the `whole`
        self.manifest = _read_manifest(path)
        self.dataset = self.manifest.dataset
        self.task, self.goal = task_of(self.dataset), Goal()

    def runs_of(self, contender: Contender, fraction: Fraction) -> list[Run]:
        size = FULL if contender.role == "given" else fraction
        runs = self.whole._finished.get((runs_folder(contender), size), [])
        may_have_suffix = stored_key(contender) == contender.family
        return [run.replace(contender=contender.key) for run in runs] if may_have_suffix else runs

    @cached_property
    def _finished(self) -> dict[tuple[str, Fraction], list[Run]]:
        manifest, found = self.manifest, defaultdict[tuple[str, Fraction], list[Run]](list)
        for each, fraction, seed in planned_runs(manifest):
            if run := read_run(self.run_folder(each, fraction, seed)):
                found[runs_folder(each), fraction].append(run)
        for each in (rung for rung in manifest.rungs if rung.by_fold):
            seeds = [_joined(runs) for _, runs in groupby(self.fold_runs(each), lambda run: run.seed)]
            found[runs_folder(each), FULL] = [run for run in seeds if run.folds == seeds[0].folds]
            for fraction in {*manifest.look.fractions} - {FULL} if manifest.look and seeds else ():
                runs = self.fold_runs(each, fraction)
                if len(runs) == len(seeds[0].folds):  # a curve's points are all on the same rows
                    found[runs_folder(each), fraction] = [_joined(runs)]
        for each in manifest.given:
            found[runs_folder(each), FULL] = [self._as_run(each.key)]
        return found

    def _as_run(self, key: str) -> Run:
        own, test = self.given(key), self._stored_rows("test")
        with reading(layout.given_file(self.path, key)):
            score = SCORES[self.dataset.score](self.gold_of(test), own.values[own.row >= test[0]])
        seed = self.manifest.seed
        return Run(
            contender=key,
            fraction=FULL,
            seed=seed,
            n_train=0,
            dev_score=None,
            score=score,
            seconds=0,
            device="",
        )

    def given(self, key: str) -> Given:
        return self.whole._given[key]

    @cached_property
    def _given(self) -> dict[str, Given]:
        test = self._stored_rows("test")
        items = test[self.gold_of(test).example_of_item]
        return {
            each.key: read_given(layout.given_file(self.path, each.key), items)
            for each in self.manifest.given
        }

    def fold_runs(self, contender: Contender, fraction: Fraction = FULL) -> list[Run]:
        """Of a contender that is trained fold by fold: each one, seed after seed. `runs_of` has them joined."""
        places = product(self.whole.manifest.seeds, self.folds.tested)
        return [run for place in places if (run := read_run(self.run_folder(contender, fraction, *place)))]

    def answered_folds(self, contender: Contender) -> Sequence[int]:
        if not contender.by_fold:
            return range(NO_FOLD + 1)
        return next((run.folds for run in self.runs_of(contender, FULL)), ())

    def run_folder(
        self, contender: Contender, fraction: Fraction, seed: int, fold: int | None = None
    ) -> Path:
        return self.path / runs_folder(contender) / layout.run_name(fraction, seed, fold)

    def root(self, cross_validated: bool) -> Path:
        """The first look has runs and metrics of its own."""
        return self.path / layout.LOOK if cross_validated else self.path

    def span(self, split: Split) -> range:
        """Where a split lies in the stored tables."""
        start = sum(self.dataset.rows[earlier] for earlier in SPLIT_ORDER[: SPLIT_ORDER.index(split)])
        return range(start, start + self.dataset.rows[split])

    def _stored_rows(self, *splits: Split) -> Array:
        return np.arange(self.span(splits[0]).start, self.span(splits[-1]).stop)

    @property
    def folds(self) -> Folds:
        return self.whole._folds

    @cached_property
    def _folds(self) -> Folds:
        look, cap = self.manifest.look, self.dataset.rows["train"] if self.dataset.capped_from else None
        test, sample = self._stored_rows("test"), look.sample if look else None
        return Folds.of(self.content_ids(), self.fold_of_row(), test, sample, cap)

    def fold_of_row(self) -> Array:
        return np.asarray(self.whole._examples["fold"].to_numpy())

    def gold_of(self, rows: Array) -> Gold:
        return self.all_gold.take(rows)

    @property
    def all_gold(self) -> Gold:
        return self.whole._all_gold

    @cached_property
    def _all_gold(self) -> Gold:
        with reading(self.path / layout.EXAMPLES):
            gold = self.task.gold(*flatten(self._examples["gold"]), self._examples["group"].to_numpy())
        return aimed(gold, self.dataset.labels, self.goal)

    def content_ids(self) -> list[str]:
        """Each stored row's content hash."""
        return list(self.whole._examples["id"].to_pylist())

    def labelled_ids(self) -> list[tuple[str, tuple[float, ...]]]:
        """Each stored row's content hash, with its label as `Task.stored` gave it."""
        return list(
            zip(self.content_ids(), map(tuple, self.whole._examples["gold"].to_pylist()), strict=True)
        )

    def copies(self) -> Array:
        """A number per stored row, which near copies share."""
        return np.asarray(self.whole._examples["copy"].to_numpy())

    @cached_property
    def _examples(self) -> pa.Table:
        with reading(self.path / layout.EXAMPLES) as file:
            return migrated_examples(read_table(file))

    @property
    def has_text(self) -> bool:
        """False for a study that was exported without its text."""
        return self.file(layout.TEXTS).exists()

    def require_text(self) -> None:
        if not self.has_text and is_bundled(self.path):
            raise StudyError(
                f"{self.path.name} is bundled without its dataset's text. "
                f"Fetch that with: worthit attach {shlex.quote(str(self.path))}"
            )
        if not self.has_text:
            raise StudyError(
                f"The study {self.path.name} holds none of its dataset's text. Attach the dataset on the "
                f"Studies page, or with: worthit attach {shlex.quote(str(self.path))} DATA"
            )

    @property
    def all_texts(self) -> pa.Table:
        return self.whole._all_texts

    @cached_property
    def _all_texts(self) -> pa.Table:
        self.require_text()
        return read_table(self.file(layout.TEXTS))

    @cached_property
    def diagnostic(self) -> pa.Table | None:
        file = self.file(layout.DIAGNOSTIC)
        return read_table(file) if file.exists() else None

    @property
    def additions(self) -> Path:
        """The folder for costs, text and diagnostic answers that come after the runs."""
        if not is_bundled(self.path):
            return self.path
        return additions_dir(self.path) / digest([self.dataset.fingerprint, self.manifest.created])

    def file(self, name: str) -> Path:
        added = self.additions / name
        return added if added.exists() else self.path / name


def read_run(folder: Path) -> Run | None:
    if not folder.is_dir():
        return None
    with reading(folder / layout.RUN, redo=folder) as file:
        return Run.model_validate_json(file.read_bytes())


def _joined(of_one_seed: Iterable[Run]) -> Run:
    """A flag holds where most folds have it."""
    runs = list(of_one_seed)
    flags = Counter(flag for run in runs for flag in run.flags)
    return runs[0].replace(
        folds=tuple(fold for run in runs for fold in run.folds),
        score=statistics.fmean(run.score for run in runs),
        flags=tuple(flag for flag, count in flags.items() if 2 * count >= len(runs)),
    )


def _read_manifest(study: Path) -> Manifest:
    with reading(study / layout.MANIFEST) as file:
        return with_distinct_keys(Manifest.model_validate(migrated(json.loads(file.read_bytes()), study)))
