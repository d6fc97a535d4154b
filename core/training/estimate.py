"""What a study will cost on this machine, from short timings on a sample. It stores nothing."""

import io
import math
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from ..contenders.baselines import BASELINES, Baseline, Lesson, texts_of
from ..contenders.loading import Loaded, Loader
from ..corpus import Example
from ..embeddings.cache import cache_cap, cached_keys
from ..embeddings.features import EncoderFeatures, Features, PieceFeatures
from ..embeddings.inputs import Inputs
from ..embeddings.parser import Parser
from ..embeddings.texts import text_table
from ..fitting.budget import Budget
from ..fitting.inference import infer
from ..fitting.presets import preset_named
from ..fitting.trial import Problem, Trial
from ..nn.batch import Batch
from ..nn.memory import memory_explained
from ..nn.products import BF16_GAIN
from ..paths import cache_dir
from ..scoring import Array, Gold
from ..serving.costs import costs_are_wanted
from ..study import FULL, Dataset, Recipe, parse_fractions, subset_size
from ..tasks import task_of
from .progress import ContenderCheck, Preflight
from .request import Request

_SAMPLE_ROWS = 2000
_SAMPLE_CHARACTERS = 1_000_000
_TIMED_ROWS = 128
_BASELINE_ROWS = 500
_VOCABULARY_GROWTH = 0.6  # Heaps' law
_MEASURING_SECONDS = 8  # per contender, for its costs
_HEAD_SECONDS = 0.6
_ENCODER_SECONDS = 2.5
_LONGEST_START = 30  # seconds; a slower start was a download, which is now done
_CACHE_OVERHEAD = 1.15  # SQLite's part-filled pages
_BYTES_PER_RUN = 4000
_BYTES_PER_ID = 20


@dataclass(frozen=True)
class _Plan:
    dataset: Dataset
    recipe: Recipe
    fine_tuning: Recipe
    budgets: list[Budget]  # one per run of a contender
    gold: Gold  # of the sample
    needed: Array  # the sample's rows that some run reads
    scale: float  # the study's rows per row of the sample
    device: torch.device
    encoder_speeds: dict[str, tuple[float, float]] = field(default_factory=dict)  # by revision


def estimate(request: Request, device: torch.device) -> Preflight:
    arguments, dataset, task = request.arguments, request.splits.dataset, task_of(request.splits.dataset)
    preset = preset_named(request.preset(device.type))
    recipe, n_train = preset.recipes[request.head], dataset.rows["train"]
    examples = list(chain(*request.splits.examples.values()))
    rows = _sample_rows(examples)
    sample = [examples[row] for row in rows]
    encoded = [task.encode(example) for example in sample]
    budgets = [Budget(recipe, subset_size(n_train, f), f) for f in parse_fractions(arguments.fractions)]
    plan = _Plan(
        dataset,
        recipe,
        preset.fine_tuning,
        budgets * (arguments.seeds or preset.seeds),
        task.gold(np.concatenate(encoded).astype(np.float64), np.cumsum([0, *map(len, encoded)])),
        np.flatnonzero((rows < budgets[-1].n_train) | (rows >= n_train)),
        len(examples) / len(sample),
        device,
    )

    parser = None if task.per_word else Parser()
    started = time.perf_counter()
    texts = text_table([(sample, False)], parser)
    seconds = (time.perf_counter() - started) * (plan.scale - 1)
    loader = Loader(Inputs(texts, task.per_word), task, arguments.seed, device, None)
    loaded = loader.by_names(request.embeddings(device.type), arguments.encoder, ())
    seconds += min(_LONGEST_START, time.time() - psutil.Process().create_time())
    few = sample[:: math.ceil(len(sample) / 16)]
    seconds += _timed(lambda: text_table([(few, True)], parser), 0) / len(few) * dataset.rows["test"]
    seconds += _MEASURING_SECONDS * len(loaded) * (costs_are_wanted() and budgets[-1].fraction == FULL)

    with memory_explained(device):
        costs = [(_encoding_cost(plan, each.features), _training_cost(plan, each, texts)) for each in loaded]
        encoders = {each.contender.key: each.features for each in loaded}
        frozen, fine_tuning = encoders.get("bert"), None
        if isinstance(frozen, EncoderFeatures) and "finetuned" not in encoders:
            fine_tuning = _fine_tuning_cost(plan, frozen)[0]
    contenders = tuple(
        _check(each, plan, encoding[0] + training[0])
        for each, (encoding, training) in zip(loaded, costs, strict=True)
    )
    features = sum(encoding[1] for encoding, _ in costs)
    stored = _parquet_bytes(texts) * plan.scale + _BYTES_PER_ID * len(examples)
    disk_bytes = round(features + stored + sum(training[1] for _, training in costs))
    return Preflight(
        rows=dataset.rows,
        warnings=(*dataset.warnings, *_disk_warnings(disk_bytes, features)),
        contenders=contenders,
        seconds=seconds + sum(contender.seconds for contender in contenders),
        disk_bytes=disk_bytes,
        runs=len(plan.budgets) * len(loaded),
        device=str(device),
        preset=request.preset(device.type),
        sampled_rows=len(sample),
        fine_tuning_seconds=fine_tuning,
    )


def _sample_rows(examples: Sequence[Example]) -> Array:
    rows = np.random.default_rng(0).permutation(len(examples))[:_SAMPLE_ROWS]
    characters = np.cumsum([sum(map(len, examples[row].texts)) for row in rows])
    return rows[: max(32, int((characters <= _SAMPLE_CHARACTERS).sum()))]


def _check(loaded: Loaded, plan: _Plan, seconds: float) -> ContenderCheck:
    found = loaded.contender
    return ContenderCheck(
        found.key, found.name, found.coverage, round(found.truncated_rows * plan.scale), seconds
    )


def _encoding_cost(plan: _Plan, features: Features | None) -> tuple[float, float]:
    """Seconds and bytes for the rows that the cache lacks."""
    if not isinstance(features, EncoderFeatures):
        return 0, 0
    encoder = features.encoder
    wanted = {features.pieces[row].key: features.pieces[row] for row in plan.needed}
    missing = [wanted[key] for key in sorted(wanted.keys() - cached_keys(encoder.cache_name, wanted))]
    if not missing:
        return 0, 0
    loading, per_token = _encoder_speed(plan, features)
    size = sum(pieces.vectors for pieces in missing) * encoder.dimension * 2 * _CACHE_OVERHEAD
    return loading + per_token * sum(len(pieces.ids) for pieces in missing) * plan.scale, size * plan.scale


def _encoder_speed(plan: _Plan, features: EncoderFeatures | PieceFeatures) -> tuple[float, float]:
    """Seconds to load it, and seconds per wordpiece."""
    encoder, pieces = features.encoder, features.pieces
    if encoder.revision not in plan.encoder_speeds:
        sizes = np.array([len(example.ids) for example in pieces])
        loading = _timed(lambda: encoder.encode([pieces[int(sizes.argmin())]]), 0)
        batches = encoder.batches(pieces)
        frozen, tokens, started = EncoderFeatures(encoder, pieces, None), 0, time.perf_counter()
        for index in np.random.default_rng(0).permutation(len(batches)):
            frozen.encode_in_parts([pieces[member] for member in batches[index]])
            tokens += int(sizes[batches[index]].sum())
            if time.perf_counter() - started > _ENCODER_SECONDS:
                break
        plan.encoder_speeds[encoder.revision] = loading, (time.perf_counter() - started) / tokens
    return plan.encoder_speeds[encoder.revision]


def _fine_tuning_cost(plan: _Plan, features: EncoderFeatures | PieceFeatures) -> tuple[float, float]:
    """From the frozen encoder's speed, since one real step on long texts can take minutes."""
    rows, per_token = plan.dataset.rows, _encoder_speed(plan, features)[1]
    per_token *= BF16_GAIN if features.encoder.cpu_bf16 else 1
    per_row = per_token * float(np.mean([len(example.ids) for example in features.pieces]))
    budgets = [replace(budget, recipe=plan.fine_tuning) for budget in plan.budgets]
    seconds = per_row * sum(budget.encoder_rows(rows["dev"], rows["test"]) for budget in budgets)
    return seconds, _stored_bytes(plan, 2 * features.encoder.model.num_parameters())


def _baseline_cost(plan: _Plan, baseline: type[Baseline], texts: pa.Table) -> tuple[float, float]:
    """From one fit on part of the sample, as its time grows in step with the rows."""
    task, rows, count = task_of(plan.dataset), plan.dataset.rows, min(len(texts), _BASELINE_ROWS)
    part, labels = texts_of(texts.slice(0, count)), plan.gold.values[:count]
    characters = sum(len(text) for column in part for text in column) * rows["train"] // count
    gold = task.gold(labels.astype(np.float64), np.arange(count + 1))
    few = Lesson([column[:2] for column in part], labels[:2], part, gold, characters)
    baseline.fit(task, few)  # imports its libraries
    started = time.perf_counter()
    weights, _ = baseline.fit(task, replace(few, train=part, labels=labels))
    seconds = (time.perf_counter() - started) * sum(budget.n_train for budget in plan.budgets) / count
    growth = (rows["train"] / count) ** _VOCABULARY_GROWTH
    return seconds, _stored_bytes(plan, growth * sum(array.nbytes for array in weights.values()))


def _stored_bytes(plan: _Plan, model: float) -> float:
    task, rows = task_of(plan.dataset), plan.dataset.rows
    per_item = 5 + (4 * task.outputs if task.target == "class" else 0)
    predictions = (
        _BYTES_PER_RUN + (rows["dev"] + rows["test"]) * len(plan.gold.values) / len(plan.gold) * per_item
    )
    return sum(predictions + model * (budget.fraction == FULL) for budget in plan.budgets)


def _training_cost(plan: _Plan, loaded: Loaded, texts: pa.Table) -> tuple[float, float]:
    """Seconds and bytes for all of one contender's runs."""
    features = loaded.features
    if features is None:
        return _baseline_cost(plan, BASELINES[loaded.contender.family], texts)
    if isinstance(features, PieceFeatures):
        return _fine_tuning_cost(plan, features)
    if isinstance(features, EncoderFeatures):
        features = _Noise(features)
    task, gold, rows = task_of(plan.dataset), plan.gold, plan.dataset.rows
    sampled, dev = len(features.lengths), range(min(_TIMED_ROWS, len(features.lengths)))
    offsets = gold.offsets[: len(dev) + 1]
    dev_gold = task.gold(gold.values[: offsets[-1]].astype(np.float64), offsets)
    problem = Problem(task, plan.recipe, features, gold, sampled, FULL, dev_gold, dev, 0, plan.device)
    trial = Trial(problem, plan.recipe.first_rates[0])
    trial.train(2)  # the first steps allocate
    step = _timed(partial(trial.train, 1), _HEAD_SECONDS)
    scoring = _timed(lambda: infer(trial.head, features, dev, offsets, dev_gold), _HEAD_SECONDS / 3) / len(
        dev
    )
    held_out = rows["dev"] + rows["test"]
    seconds = sum(
        step * budget.expected_steps + scoring * (budget.expected_checks * rows["dev"] + held_out)
        for budget in plan.budgets
    )
    return seconds, _stored_bytes(plan, 2 * sum(parameter.numel() for parameter in trial.head.parameters()))


class _Noise(Features):
    """Stands in for an encoder's vectors: a head takes as long on any values."""

    def __init__(self, real: Features) -> None:
        self.dimension, self.lengths = real.dimension, real.lengths
        shape = (int(real.lengths.sum(1).max()), real.dimension)
        self._vectors = np.random.default_rng(0).normal(0, 0.5, shape).astype(np.float16)

    def prepare(self, rows: Sequence[int], advance: Callable[[float], None]) -> None:
        return

    def batch(self, rows: Array, device: torch.device) -> Batch:
        vectors = np.concatenate([self._vectors[:length] for length in self.lengths[rows].sum(1)])
        return Batch(
            torch.from_numpy(vectors).to(device).float(), np.arange(len(vectors)), self.lengths[rows].ravel()
        )


def _timed(work: Callable[[], object], seconds: float) -> float:
    """The mean time of `work`, repeated for at least this long."""
    started, repeats = time.perf_counter(), 0
    while not repeats or time.perf_counter() - started < seconds:
        work()
        repeats += 1
    return (time.perf_counter() - started) / repeats


def _parquet_bytes(table: pa.Table) -> int:
    buffer = io.BytesIO()
    pq.write_table(table, buffer, compression="zstd")
    return len(buffer.getvalue())


def _disk_warnings(disk_bytes: int, features: float) -> Iterator[str]:
    folder = next(folder for folder in (cache_dir(), *cache_dir().parents) if folder.exists())
    if disk_bytes > (free := shutil.disk_usage(folder).free):
        yield (
            f"The study needs about {disk_bytes / 1e9:.1f} GB, and {folder} has {free / 1e9:.1f} GB free. "
            "Free some space, or cap the training rows."
        )
    if features > cache_cap():
        yield (
            f"The study's features, about {features / 1e9:.1f} GB, exceed the cache's cap of "
            f"{cache_cap() / 1e9:.1f} GB. They are kept while it runs, and cut down to the cap afterwards."
        )
