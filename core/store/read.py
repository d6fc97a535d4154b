"""Reading a stored study. Tables load on first use and then stay in memory."""

import copy
import json
import shlex
import uuid
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from ..corpus import Example, digest
from ..errors import StudyError
from ..paths import additions_dir, is_bundled
from ..scoring import SCORES, Array, Gold, Predictions
from ..study import (
    FORMAT_VERSION,
    FULL,
    NO_FOLD,
    Contender,
    Costs,
    LookCosts,
    Manifest,
    Run,
    Split,
    subset_size,
)
from ..tasks import task_of
from . import layout
from .files import flatten, read_table, reading
from .folds import Folds
from .migrations import migrated

SPLIT_ORDER: tuple[Split, ...] = ("train", "dev", "test")
# Which rows are scored: the test split, the rows in folds, or all that the first look has answers for.
Scope = Literal["test", "folds", "look"]
Planned = tuple[Fraction, str, int]


class Study:
    """A snapshot of a study folder: runs that finish later need a new `Study`.

    It scores the contenders of its `manifest` on its rows of "test". As opened, those are the held-out contenders
    and the test split. `view` gives the same interface to other contenders, and to other rows.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.whole = path, self
        self.manifest = _read_manifest(path)
        self.dataset = self.manifest.dataset
        self.task = task_of(self.dataset)
        self._views: dict[object, Study] = {}
        self._begin("test", ())

    def _begin(self, scope: Scope, pending: tuple[Contender, ...]) -> None:
        self.scope, self.pending = scope, pending  # `pending` were left out, as they lag
        self.snapshot = uuid.uuid4().hex  # names this reading of the folder, for caches
        self._rows: dict[Split, Array] = {}
        self._gold: dict[Split, Gold] = {}
        self._texts: dict[Split, pa.Table] = {}
        self._predicted: dict[Run, Array] = {}
        self._runs: dict[tuple[str, Fraction], list[Run]] = {}

    def view(
        self, contenders: Iterable[Contender], scope: Scope | None = None, pending: tuple[Contender, ...] = ()
    ) -> "Study":
        chosen, whole = tuple(contenders), self.whole
        key = (chosen, scope or self.scope, pending)
        if key not in whole._views:
            part = whole._views[key] = copy.copy(whole)
            part.manifest = whole.manifest.model_copy(update={"contenders": chosen})
            if part.manifest.look and part.cross_validated:
                plan = {"fractions": part.manifest.look.fractions, "seeds": (part.manifest.seed,)}
                part.manifest = part.manifest.model_copy(update=plan)
            part._begin(scope or self.scope, pending)
        return whole._views[key]

    @property
    def cross_validated(self) -> bool:
        return bool(self.manifest.trained) and all(each.cross_validated for each in self.manifest.trained)

    def contender(self, key: str) -> Contender:
        return next(contender for contender in self.manifest.contenders if contender.key == key)

    # Runs

    @property
    def planned(self) -> list[Planned]:
        """Every run of these contenders, small fractions first."""
        manifest = self.manifest
        return list(product(manifest.fractions, [c.key for c in manifest.trained], manifest.seeds))

    @property
    def runs(self) -> list[Run]:
        keys = [each.key for each in self.manifest.trained]
        return [
            run
            for fraction, key in product(self.manifest.fractions, keys)
            for run in self.runs_at(key, fraction)
        ]

    def runs_at(self, key: str, fraction: Fraction) -> list[Run]:
        """Given predictions stand as one run, the same at every fraction."""
        if (key, fraction) not in self._runs:
            own = [each for each in self.manifest.contenders if each.key == key]
            self._runs[key, fraction] = [run for each in own for run in self.whole.runs_of(each, fraction)]
        return self._runs[key, fraction]

    def runs_of(self, contender: Contender, fraction: Fraction) -> list[Run]:
        stored = self.whole._finished
        return stored.get(
            (contender.cross_validated, contender.key, FULL if contender.role == "given" else fraction), []
        )

    @cached_property
    def _finished(self) -> dict[tuple[bool, str, Fraction], list[Run]]:
        manifest, found = self.manifest, dict[tuple[bool, str, Fraction], list[Run]]()
        plans = list(product(manifest.trained, manifest.fractions, manifest.seeds))
        plans += product(manifest.rungs, manifest.look.fractions if manifest.look else (), [manifest.seed])
        for contender, fraction, seed in plans:
            if (folder := self.run_folder(contender, fraction, seed)).is_dir():
                with reading(folder / layout.RUN, redo=folder) as file:
                    run = Run.model_validate_json(file.read_bytes())
                found.setdefault((contender.cross_validated, contender.key, fraction), []).append(run)
        for key in (each.key for each in manifest.contenders if each.role == "given"):
            with reading(layout.given_file(self.path, key)) as file:
                score = SCORES[self.dataset.score](
                    self.gold("test"), read_table(file)["predicted"].to_numpy()
                )
            given = Run(
                contender=key,
                fraction=FULL,
                seed=manifest.seed,
                n_train=0,
                dev_score=None,
                score=score,
                seconds=0,
                device="",
            )
            found[False, key, FULL] = [given]
        return found

    def run_folder(self, contender: Contender, fraction: Fraction, seed: int) -> Path:
        return layout.run_folder(self.root(contender.cross_validated), contender.key, fraction, seed)

    def root(self, cross_validated: bool) -> Path:
        """The first look has runs and metrics of its own."""
        return self.path / layout.LOOK if cross_validated else self.path

    def predicted(self, run: Run) -> Array:
        """The run's answers on test."""
        if run not in self._predicted:
            self._predicted[run] = self._prediction_table(run, "test", ["predicted"])["predicted"].to_numpy()
        return self._predicted[run]

    def predictions(self, run: Run, split: Split = "test") -> Predictions:
        table = self._prediction_table(run, split, None)
        columns = table.column_names
        return Predictions(
            table["predicted"].to_numpy(),
            table["confidence"].to_numpy() if "confidence" in columns else None,
            flatten(table["probabilities"])[0].reshape(len(table), -1)
            if "probabilities" in columns
            else None,
        )

    def _prediction_table(self, run: Run, split: Split, columns: list[str] | None) -> pa.Table:
        contender = self.contender(run.contender)
        if contender.role == "given":
            return read_table(layout.given_file(self.path, run.contender), columns)
        folder = self.run_folder(contender, run.fraction, run.seed)
        table = read_table(folder / layout.PREDICTIONS, columns, redo=folder)
        answered = self.folds.rows if contender.cross_validated else self._stored_rows("dev", "test")
        return self._own_items(table, answered, split, folder / layout.PREDICTIONS)

    def stored_metrics(self, fraction: Fraction) -> dict[str, Array]:
        """Per test item, counted on the subsets of this fraction. Empty where none are stored yet."""
        file = layout.metrics_file(self.root(self.cross_validated), fraction)
        if not file.exists():
            return {}
        measured = self.folds.rows if self.cross_validated else self._stored_rows("test")
        table = self._own_items(read_table(file, redo=file), measured, "test", file)
        return {name: table[name].to_numpy() for name in table.column_names}

    def _own_items(self, table: pa.Table, its_rows: Array, split: Split, file: Path) -> pa.Table:
        """From a table with a row for each item of `its_rows`, those of the split."""
        offsets = np.concatenate([[0], np.cumsum(np.diff(self.whole._all_gold.offsets)[its_rows])])
        with reading(file):
            if offsets[-1] != len(table):
                raise ValueError("it has the wrong length")
        return _taken(
            table, Gold(np.empty(0), offsets, 0).items_of(np.searchsorted(its_rows, self.rows(split)))
        )

    # Rows

    def span(self, split: Split) -> range:
        """Where a split lies in the stored tables."""
        start = sum(self.dataset.rows[earlier] for earlier in SPLIT_ORDER[: SPLIT_ORDER.index(split)])
        return range(start, start + self.dataset.rows[split])

    def _stored_rows(self, *splits: Split) -> Array:
        return np.arange(self.span(splits[0]).start, self.span(splits[-1]).stop)

    def rows(self, split: Split) -> Array:
        """Positions in the stored tables. Rungs have answers for the folds outside test, which serve as their dev."""
        if split not in self._rows:
            found = self._stored_rows(split)
            if split == "test" and self.scope != "test":
                found = self.folds.rows[(self.folds.of_row != NO_FOLD) | (self.scope == "look")]
            elif split == "dev" and self.cross_validated:
                found = np.setdiff1d(self.folds.rows, self.rows("test"))
            elif split == "dev" and any(each.cross_validated for each in self.manifest.contenders):
                found = np.intersect1d(self.folds.rows, found)
            self._rows[split] = found
        return self._rows[split]

    @property
    def has_folds(self) -> bool:
        """Format 1 has none."""
        return "fold" in self.whole._examples.column_names

    @property
    def folds(self) -> Folds:
        return self.whole._folds

    @cached_property
    def _folds(self) -> Folds:
        look, cap = self.manifest.look, self.dataset.rows["train"] if self.dataset.capped_from else None
        folds = self._examples["fold"].to_numpy()
        return Folds.of(
            self.content_ids(), folds, self._stored_rows("test"), look.sample if look else None, cap
        )

    def training_rows(self, fraction: Fraction) -> Iterator[tuple[Array, Array]]:
        """For each model of a run: a mask of the test rows that it answered, and the rows that it learned from."""
        if not self.cross_validated:
            yield np.ones(len(self.rows("test")), bool), np.arange(self.n_train(fraction))
            return
        fold_of = self._tested_folds
        for fold in np.unique(fold_of).tolist():
            yield fold_of == fold, self.folds.rows[self.folds.training_rows([fold], fraction)]

    def n_train(self, fraction: Fraction) -> int:
        if self.cross_validated:
            return self.folds.n_train(np.unique(self._tested_folds).tolist(), fraction)
        return subset_size(self.dataset.rows["train"], fraction)

    @property
    def _tested_folds(self) -> Array:
        return np.asarray(self.folds.of_row[np.searchsorted(self.folds.rows, self.rows("test"))])

    def gold(self, split: Split) -> Gold:
        if split not in self._gold:
            self._gold[split] = self.gold_of(self.rows(split))
        return self._gold[split]

    def gold_of(self, rows: Array) -> Gold:
        return self.whole._all_gold.take(rows)

    @cached_property
    def _all_gold(self) -> Gold:
        with reading(self.path / layout.EXAMPLES):
            groups = self._examples["group"].to_numpy() if self.has_folds else None
            return self.task.gold(*flatten(self._examples["gold"]), groups)

    @property
    def error_digits(self) -> int:
        return self.task.error_digits(self.gold("test"))

    def content_ids(self) -> list[str]:
        """Each stored row's content hash."""
        return list(self.whole._examples["id"].to_pylist())

    def copies(self) -> Array:
        """A number per stored row, which near copies share. Format 1 knows only exact ones."""
        examples = self.whole._examples
        column = (
            examples["copy"]
            if self.has_folds
            else examples["id"].combine_chunks().dictionary_encode().indices
        )
        return np.asarray(column.to_numpy())

    @cached_property
    def _examples(self) -> pa.Table:
        return read_table(self.path / layout.EXAMPLES)

    # Text

    def texts(self, split: Split) -> pa.Table:
        if split not in self._texts:
            self._texts[split] = _taken(self.all_texts, self.rows(split))
        return self._texts[split]

    def examples(self, rows: Array) -> list[Example]:
        """As a user would send them: text alone, or for tagging its tokens."""
        stored = self.all_texts.select(["text", "text_b", "words"]).take(rows).to_pylist()
        return [
            Example(
                row["text"], text_b=row["text_b"], tokens=tuple(row["words"]) if self.task.per_word else ()
            )
            for row in stored
        ]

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

    # What comes after the runs

    @cached_property
    def diagnostic(self) -> pa.Table | None:
        file = self.file(layout.DIAGNOSTIC)
        return read_table(file) if file.exists() else None

    def costs(self) -> Costs | None:
        """Read afresh each time. For a bundled study, this machine's own measurement comes first."""
        for file in filter(Path.exists, (self.additions / layout.COSTS, self.path / layout.COSTS)):
            with reading(file, fix=_MEASURE_AGAIN):
                costs = Costs.model_validate_json(file.read_bytes())
            if {cost.embedding for cost in costs.models} <= {
                each.key for each in self.whole.manifest.trained
            }:
                return costs
        return None

    def look_costs(self) -> LookCosts | None:
        if not (file := self.file(layout.LOOK_COSTS)).exists():
            return None
        with reading(file, fix=_MEASURE_AGAIN):
            return LookCosts.model_validate_json(file.read_bytes())

    @property
    def additions(self) -> Path:
        """The folder for costs, text and diagnostic answers that come after the runs."""
        if not is_bundled(self.path):
            return self.path
        return additions_dir(self.path) / digest([self.dataset.fingerprint, self.manifest.created])

    def file(self, name: str) -> Path:
        added = self.additions / name
        return added if added.exists() else self.path / name


_MEASURE_AGAIN = "Measure the costs again with `worthit measure`."


def _taken(table: pa.Table, rows: Array) -> pa.Table:
    """Ascending rows. A run of them needs no copy."""
    unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    return table.slice(rows[0], len(rows)) if unbroken else table.take(rows)


def _read_manifest(study: Path) -> Manifest:
    with reading(study / layout.MANIFEST) as file:
        stored = json.loads(file.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise StudyError(
                f"The study {study} has format {stored['format_version']}, and this worthit reads up to "
                f"{FORMAT_VERSION}. Upgrade worthit to open it."
            )
        return Manifest.model_validate(migrated(stored))
