"""Reading a stored study. Tables load on first use and then stay in memory."""

import copy
import json
import shlex
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ..corpus import digest
from ..errors import StudyError
from ..paths import additions_dir, is_bundled
from ..scoring import SCORES, Array, Gold, Predictions
from ..study import FORMAT_VERSION, FULL, Contender, Costs, Manifest, Run, Split, subset_size
from ..tasks import task_of
from . import layout

SPLIT_ORDER: tuple[Split, ...] = ("train", "dev", "test")
DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    ArithmeticError,
    RecursionError,
    pa.ArrowException,
    SafetensorError,
)


class Study:
    """A snapshot of a study folder: runs that finish later need a new `Study`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.snapshot = uuid.uuid4().hex  # names this reading of the folder, for caches
        self.manifest = _read_manifest(path)
        self.dataset = self.manifest.dataset
        self.task = task_of(self.dataset)
        self.pending: tuple[Contender, ...] = ()  # those that `settled` left out
        self._gold: dict[Split, Gold] = {}
        self._predicted: dict[Run, Array] = {}
        self._metrics: dict[Fraction, dict[str, Array]] = {}

    @property
    def planned(self) -> list[tuple[Fraction, str, int]]:
        """Every run of the finished study, small fractions first."""
        manifest = self.manifest
        return list(product(manifest.fractions, [c.key for c in manifest.trained], manifest.seeds))

    @cached_property
    def runs(self) -> list[Run]:
        finished = []
        for fraction, contender, seed in self.planned:
            folder = layout.run_folder(self.path, contender, fraction, seed)
            if folder.is_dir():
                with _reading(folder / layout.RUN, redo=folder) as file:
                    finished.append(Run.model_validate_json(file.read_bytes()))
        return finished

    @cached_property
    def settled(self) -> "Study":
        """Without the contenders that lag behind the largest size at which a verdict is possible.

        Adding a slow contender would otherwise pull every result back to the few rows that it has reached.
        """
        for fraction in reversed(self.manifest.fractions):
            ready = tuple(each for each in self.manifest.contenders if self.runs_at(each.key, fraction))
            if any(each.is_contextual for each in ready) and any(each.is_cheap for each in ready):
                return self if ready == self.manifest.contenders else self._with_only(ready)
        return self

    def _with_only(self, contenders: tuple[Contender, ...]) -> "Study":
        part, keys = copy.copy(self), {each.key for each in contenders}
        part.snapshot = uuid.uuid4().hex
        part.manifest = self.manifest.model_copy(update={"contenders": contenders})
        part.pending = tuple(each for each in self.manifest.contenders if each.key not in keys)
        part.runs = [run for run in self.runs if run.contender in keys]
        return part

    @property
    def error_digits(self) -> int:
        return self.task.error_digits(self.gold("test"))

    def runs_at(self, contender: str, fraction: Fraction) -> list[Run]:
        """Given predictions stand as one run, the same at every fraction."""
        if contender in self._given:
            return [self._given[contender]]
        return [run for run in self.runs if run.contender == contender and run.fraction == fraction]

    @cached_property
    def _given(self) -> dict[str, Run]:
        runs = {}
        for key in (each.key for each in self.manifest.contenders if each.family == "given"):
            with _reading(layout.given_file(self.path, key)) as file:
                predicted = _read_table(file)["predicted"].to_numpy()
                score = SCORES[self.dataset.score](self.gold("test"), predicted)
            runs[key] = Run(
                contender=key,
                fraction=FULL,
                seed=self.manifest.seed,
                n_train=0,
                dev_score=None,
                score=score,
                seconds=0,
                device="",
            )
        return runs

    def contender(self, key: str) -> Contender:
        return next(contender for contender in self.manifest.contenders if contender.key == key)

    def n_train(self, fraction: Fraction) -> int:
        return subset_size(self.dataset.rows["train"], fraction)

    def rows(self, split: Split) -> range:
        """The split's positions in the stored tables."""
        start = sum(self.dataset.rows[earlier] for earlier in SPLIT_ORDER[: SPLIT_ORDER.index(split)])
        return range(start, start + self.dataset.rows[split])

    def gold(self, split: Split) -> Gold:
        if split not in self._gold:
            self._gold[split] = self.task.gold(*flatten(self._slice(self._examples, split)["gold"]))
        return self._gold[split]

    def texts(self, split: Split) -> pa.Table:
        return self._slice(self.all_texts, split)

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

    @cached_property
    def all_texts(self) -> pa.Table:
        self.require_text()
        return _read_table(self.file(layout.TEXTS))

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

    def metric_values(self, fraction: Fraction) -> dict[str, Array]:
        """Each linguistic metric per test item, counted on the subset of this fraction."""
        if fraction not in self._metrics:
            file = layout.metrics_file(self.path, fraction)
            table = _read_table(file, redo=file)
            self._metrics[fraction] = {name: table[name].to_numpy() for name in table.column_names}
        return self._metrics[fraction]

    def weights(self, run: Run) -> dict[str, Array]:
        folder = self._folder(run)
        with _reading(folder / layout.MODEL, redo=folder) as file:
            return load_file(file)

    @cached_property
    def diagnostic(self) -> pa.Table | None:
        file = self.file(layout.DIAGNOSTIC)
        return _read_table(file) if file.exists() else None

    def costs(self) -> Costs | None:
        """Read afresh each time. For a bundled study, this machine's own measurement comes first."""
        for file in filter(Path.exists, (self.additions / layout.COSTS, self.path / layout.COSTS)):
            with _reading(file, fix="Measure the costs again with `worthit measure`."):
                costs = Costs.model_validate_json(file.read_bytes())
            if {cost.embedding for cost in costs.models} <= {each.key for each in self.manifest.trained}:
                return costs
        return None

    @property
    def additions(self) -> Path:
        """The folder for costs, text and diagnostic answers that come after the runs."""
        if not is_bundled(self.path):
            return self.path
        return additions_dir(self.path) / digest([self.dataset.fingerprint, self.manifest.created])

    def file(self, name: str) -> Path:
        added = self.additions / name
        return added if added.exists() else self.path / name

    def content_ids(self) -> list[str]:
        """Each stored row's content hash."""
        return list(_read_table(self.path / layout.EXAMPLES, columns=["id"])["id"].to_pylist())

    @cached_property
    def _examples(self) -> pa.Table:
        return _read_table(self.path / layout.EXAMPLES, columns=["gold"])

    def _slice(self, table: pa.Table, split: Split) -> pa.Table:
        rows = self.rows(split)
        return table.slice(rows.start, len(rows))

    def _folder(self, run: Run) -> Path:
        return layout.run_folder(self.path, run.contender, run.fraction, run.seed)

    def _prediction_table(self, run: Run, split: Split, columns: list[str] | None) -> pa.Table:
        if run.contender in self._given:
            return _read_table(layout.given_file(self.path, run.contender), columns)
        folder = self._folder(run)
        table = _read_table(folder / layout.PREDICTIONS, columns, redo=folder)
        dev_items = len(self.gold("dev").values)
        return table.slice(0, dev_items) if split == "dev" else table.slice(dev_items)


def flatten(column: pa.ChunkedArray) -> tuple[Array, Array]:
    """A list column as its values end to end, and the offsets of its rows."""
    lists = column.combine_chunks()
    offsets = lists.offsets.to_numpy().astype(np.int64)
    return lists.flatten().to_numpy(zero_copy_only=False), offsets - offsets[0]


def _read_table(path: Path, columns: list[str] | None = None, redo: Path | None = None) -> pa.Table:
    with _reading(path, redo) as file, pq.ParquetFile(file, page_checksum_verification=True) as parquet:
        return parquet.read(columns)


def _read_manifest(study: Path) -> Manifest:
    with _reading(study / layout.MANIFEST) as file:
        stored = json.loads(file.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise StudyError(
                f"The study {study} has format {stored['format_version']}, and this worthit reads up to "
                f"{FORMAT_VERSION}. Upgrade worthit to open it."
            )
        return Manifest.model_validate(stored)


@contextmanager
def _reading(
    file: Path,
    redo: Path | None = None,
    fix: str = "Restore it from a copy, or run the study again in a new folder.",
) -> Iterator[Path]:
    try:
        yield file
    except DAMAGE as error:
        if redo:
            fix = f"Delete {redo} and resume the study, with `worthit extend`, to make it again."
        raise StudyError(
            f"The study file {file} is {'damaged' if file.exists() else 'missing'}. {fix}"
        ) from error
