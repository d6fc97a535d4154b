"""What a study will cost on this machine, and how well its embeddings cover a sample. It stores nothing."""

import io
import shutil
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from ..corpus import Example
from ..models.contenders import kind_of, paper_names, tuning_names
from ..models.contenders.workspace import Workspace
from ..models.embeddings.cache import cache_cap
from ..models.embeddings.parser import parser_for
from ..models.embeddings.passages import inputs_for
from ..models.embeddings.texts import text_table
from ..models.fitting.presets import TUNE
from ..models.fitting.work import Plan
from ..paths import cache_dir
from ..store.keys import stored_key
from ..store.read import Study
from ..study import FULL, Contender, Manifest
from ..tasks import task_of
from .loading import choices_of, load_held_out
from .pace import expected, fold_plan, held_out_seconds, look_seconds, plan_of, usual_runs
from .planning import new_look, new_manifest
from .progress import ContenderCheck, Preflight
from .request import Request

_SAMPLE_ROWS = 2000
_SAMPLE_CHARACTERS = 1_000_000
_START_SECONDS = 15  # for loading the libraries and the models
_MODEL_BYTES = 2_000_000
_BYTES_PER_ANSWER = 6
_CACHE_OVERHEAD = 1.15


def estimate(request: Request, device: torch.device) -> Preflight:
    dataset, task, where = request.splits.dataset, task_of(request.splits.dataset), str(device)
    examples = [example for rows in request.splits.examples.values() for example in rows]
    sample, manifest = _sample(examples), new_manifest(request, device.type, None)
    texts, scale = (
        text_table([(sample, False)], parser_for(task)),
        len(examples) / len(sample),
    )
    plan, names = plan_of(manifest, texts), (*request.names, *manifest.waiting)
    choices = dict(zip(names, choices_of(names, manifest), strict=True))
    workspace = Workspace(task, inputs_for(task, texts), manifest.seed, where)
    loaded = load_held_out(
        [each for each in choices.values() if not each.cross_validated], manifest, workspace
    )
    contenders = [each.contender for each in loaded.values()]

    rung_names = [name for name, choice in choices.items() if choice.cross_validated]
    rung_names += [name for part in (manifest.look, manifest.tuning) if part for name in part.waiting]
    by_fold = [each for each in expected(rung_names, manifest) if each.by_fold]
    rungs = [each for each in expected(rung_names, manifest) if not each.by_fold]
    look = (manifest.look or new_look(dataset, manifest.fractions, plan.items)) if rungs else None
    manifest = manifest.model_copy(update={"look": look})
    looking = look_seconds(rungs, manifest, plan, where) if look else {}
    first = next((rungs[: at + 1] for at, rung in enumerate(rungs) if rung.is_contextual), rungs)
    answering = sum(
        each for step, each in looking.items() if step.contender in first and step.fraction == FULL
    )

    def seconds_for(contender: Contender) -> float:
        return sum(held_out_seconds([contender], manifest, plan, where).values())

    checks = tuple(
        ContenderCheck(
            each.key, each.name, each.coverage, round(each.truncated_rows * scale), seconds_for(each)
        )
        for each in contenders
    )
    features = _feature_bytes([*contenders, *rungs], plan, len(examples))
    disk_bytes = round(
        features + _parquet_bytes(texts) * scale + _run_bytes([*contenders, *rungs], manifest, plan)
    )
    offered = "bert" in loaded and "finetuned" not in loaded
    tuning_plan = fold_plan(manifest, plan)
    tuning = usual_runs(manifest) * sum(
        kind_of(each).work(each, tuning_plan, FULL).seconds(where) for each in by_fold
    )
    return Preflight(
        rows=dataset.rows,
        warnings=(*dataset.warnings, *_disk_warnings(disk_bytes, features)),
        contenders=checks,
        seconds=_START_SECONDS + sum(looking.values()) + tuning + sum(check.seconds for check in checks),
        disk_bytes=disk_bytes,
        runs=len(manifest.fractions) * len(manifest.seeds) * len(contenders)
        + sum(step.fits for step in looking),
        device=where,
        preset=manifest.preset,
        sampled_rows=len(sample),
        first_answer_seconds=_START_SECONDS + answering if look else None,
        tuning_seconds=tuning,
        fine_tuning_seconds=seconds_for(expected(["finetuned"], manifest)[0]) if offered else None,
    )


def offer_seconds(study: Study, device: str) -> dict[str, float]:
    """What each further step would take: a name for `--embeddings`, the preset tune, or the paper's heads."""
    manifest, keys = study.manifest, {*map(stored_key, study.manifest.trained)}
    plan, look = plan_of(manifest, study.all_texts), manifest.look

    def seconds_for(names: Iterable[str]) -> float:
        coming = expected([name for name in names if name not in keys], manifest)
        by_fold = [
            kind_of(each).work(each, fold_plan(manifest, plan), FULL) for each in coming if each.by_fold
        ]
        linear = [each for each in coming if each.cross_validated and not each.by_fold]
        steps = held_out_seconds(
            [each for each in coming if not each.cross_validated], manifest, plan, device
        )
        steps |= look_seconds(linear, manifest, plan, device) if linear else {}
        return sum(steps.values()) + usual_runs(manifest) * sum(work.seconds(device) for work in by_fold)

    offers = {"finetuned": ["finetuned"], "heads": [*paper_names(study.task, "cpu")]}
    if look:
        offers[TUNE] = tuning_names(study.task, device, manifest.unlabelled is not None)[0]
        offers |= {name: [name] for name in (*look.skipped, "tuned:bert")}
    return {offer: seconds for offer, names in offers.items() if (seconds := seconds_for(names))}


def _sample(examples: Sequence[Example]) -> list[Example]:
    drawn = [examples[row] for row in np.random.default_rng(0).permutation(len(examples))[:_SAMPLE_ROWS]]
    characters = np.cumsum([sum(map(len, example.texts)) for example in drawn])
    return drawn[: max(32, int((characters <= _SAMPLE_CHARACTERS).sum()))]


def _feature_bytes(contenders: Sequence[Contender], plan: Plan, rows: int) -> float:
    """With nothing cached yet. A rung keeps three vectors at each of three depths."""
    vectors = (
        each.dimension * (9 if each.cross_validated else min(plan.pieces, each.most_pieces or 512))
        for each in contenders
        if each.role == "contextual"
    )
    return 2 * _CACHE_OVERHEAD * rows * sum(vectors)


def _run_bytes(contenders: Sequence[Contender], manifest: Manifest, plan: Plan) -> float:
    answers = len(manifest.fractions) * sum(plan.rows.values()) * plan.items * _BYTES_PER_ANSWER
    tuned = sum(
        30 * (each.depth or 0) * each.dimension**2 for each in contenders if each.role == "fine_tuned"
    )
    return len(manifest.seeds) * (len(contenders) * (answers + _MODEL_BYTES) + tuned)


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
