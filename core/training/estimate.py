"""What a study will cost on this machine, and how well its embeddings cover a sample. It stores nothing."""

import io
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from ..corpus import Example
from ..models.contenders import paper_names, tuning_names
from ..models.contenders.workspace import Workspace
from ..models.embeddings.inputs import inputs_for
from ..models.embeddings.parser import parser_for
from ..models.embeddings.texts import text_table
from ..models.fitting.presets import TUNE
from ..models.fitting.work import Plan
from ..store.keys import stored_key
from ..store.read import Study
from ..study import FULL, Contender, Manifest
from ..tasks import task_of
from .loading import choices_of, with_held_out
from .manifests import new_look, new_manifest
from .pace import expected, plan_of, seconds_of, waiting_names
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
    texts, scale = text_table(sample, parser_for(task)), len(examples) / len(sample)
    plan, workspace = plan_of(manifest, texts), Workspace(task, inputs_for(task, texts), manifest.seed, where)
    names = list(dict.fromkeys([*request.names, *waiting_names(manifest)]))
    choices = [each for each in choices_of(names, manifest) if not each.cross_validated]
    held_out, coming = with_held_out(manifest, choices, workspace), expected(names, manifest)
    rungs = [each for each in coming if each.cross_validated and not each.by_fold]
    look = (manifest.look or new_look(dataset, manifest.fractions, plan.items)) if rungs else None
    manifest = manifest.replace(look=look)

    def seconds_for(*contenders: Contender) -> float:
        return sum(seconds_of(contenders, manifest, plan, where).values())

    first = next((rungs[: at + 1] for at, rung in enumerate(rungs) if rung.is_contextual), rungs)
    answering = sum(
        each for step, each in seconds_of(first, manifest, plan, where).items() if step.fraction == FULL
    )
    checks = tuple(
        ContenderCheck(each.name, each.coverage, round(each.truncated_rows * scale), seconds_for(each))
        for each in held_out
    )
    tuning, keys = seconds_for(*(each for each in coming if each.by_fold)), {each.key for each in held_out}
    offered = "bert" in keys and "finetuned" not in keys
    return Preflight(
        rows=dataset.rows,
        contenders=checks,
        seconds=_START_SECONDS + seconds_for(*rungs) + tuning + sum(check.seconds for check in checks),
        disk_bytes=round(_parquet_bytes(texts) * scale + _stored_bytes([*held_out, *rungs], manifest, plan)),
        device=where,
        sampled_rows=len(sample),
        first_answer_seconds=_START_SECONDS + answering if look else None,
        tuning_seconds=tuning,
        fine_tuning_seconds=seconds_for(*expected(["finetuned"], manifest)) if offered else None,
    )


def offer_seconds(study: Study, device: str) -> dict[str, float]:
    """What each further step would take: a name for `--embeddings`, the preset tune, or the paper's heads."""
    manifest, keys = study.manifest, {*map(stored_key, study.manifest.trained)}
    plan, look = plan_of(manifest, study.all_texts), manifest.look

    def seconds_for(names: Iterable[str]) -> float:
        coming = expected([name for name in names if name not in keys], manifest)
        return sum(seconds_of(coming, manifest, plan, device).values())

    offers = {"finetuned": ["finetuned"], "heads": [*paper_names(study.task, "cpu")]}
    if look:
        offers[TUNE] = tuning_names(study.task, device, manifest.unlabelled is not None)[0]
        offers |= {name: [name] for name in (*look.skipped, "tuned:bert")}
    return {offer: seconds for offer, names in offers.items() if (seconds := seconds_for(names))}


def _sample(examples: Sequence[Example]) -> list[Example]:
    drawn = [examples[row] for row in np.random.default_rng(0).permutation(len(examples))[:_SAMPLE_ROWS]]
    characters = np.cumsum([sum(map(len, example.texts)) for example in drawn])
    return drawn[: max(32, int((characters <= _SAMPLE_CHARACTERS).sum()))]


def _stored_bytes(contenders: Sequence[Contender], manifest: Manifest, plan: Plan) -> float:
    """Of their runs and features, with nothing cached yet. A rung keeps three vectors at each of three depths."""
    rows, total = sum(plan.rows.values()), 0.0
    answers = len(manifest.fractions) * rows * plan.items * _BYTES_PER_ANSWER
    for each in contenders:
        tuned = 30 * (each.depth or 0) * each.dimension**2 if each.role == "fine_tuned" else 0
        total += len(manifest.seeds) * (answers + _MODEL_BYTES + tuned)
        if each.role == "contextual":
            vectors = 9 if each.cross_validated else min(plan.pieces, each.most_pieces or 512)
            total += 2 * _CACHE_OVERHEAD * rows * vectors * each.dimension
    return total


def _parquet_bytes(table: pa.Table) -> int:
    buffer = io.BytesIO()
    pq.write_table(table, buffer, compression="zstd")
    return len(buffer.getvalue())
