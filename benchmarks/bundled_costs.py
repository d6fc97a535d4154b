"""Gives every model of the bundled studies its cost on this machine, which should be quiet.

Those studies hold no weights, and a model's time and size do not depend on them. So each shape of model is fitted on
a few rows and exported once, and its folder is then timed on the rows of every study that has that shape.
"""

import argparse
from collections import defaultdict
from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

import numpy as np
import pyarrow as pa

from core.data.load import load_corpus
from core.machine import machine_name, return_freed_memory
from core.models.contenders import kind_of, linear_kind, trained_kind
from core.models.contenders.base import Assignment, Weights
from core.models.contenders.workspace import Workspace
from core.models.embeddings.inputs import inputs_for
from core.models.embeddings.parser import parser_for
from core.models.embeddings.texts import text_table
from core.paths import BUNDLED
from core.shipping.serving.folders import run_folder, scratch_folder
from core.shipping.serving.footprints import timed_rows
from core.shipping.serving.saved import standing_alone
from core.store import layout, write
from core.store.costs import Costs, Footprint
from core.store.keys import has_suffix
from core.store.models import SavedModel
from core.store.read import Study
from core.study import FULL, SPLIT_ORDER, Contender
from core.training.source import in_stored_order

_ROWS = 8
_ROUNDS = 3  # minutes apart, as a shared machine has slow spells; the quickest counts
_MANY_CLASSES = 20  # from here on, the output layer shows in a folder's size
_ONE_STEP = {"passes": 1, "min_steps": 0, "max_steps": 1, "checks": 1, "cull_shares": ()}


@dataclass(frozen=True)
class Entry:
    study: Study
    texts: pa.Table
    contender: Contender

    @property
    def shape(self) -> Hashable:
        own, dataset = self.contender, self.study.dataset
        if not own.dimension:  # TF-IDF is as large as its vocabulary
            return dataset.name, own.key
        head = kind_of(own).recipe(self.study.manifest).architecture if own.method == "head" else None
        is_wide = self.study.task.outputs > _MANY_CLASSES
        reading = own.most_pieces, own.endings, own.reads_apart
        return own.family, own.source, own.depth, reading, head, dataset.kind, is_wide

    def stand_in(self) -> SavedModel:
        study, own = self.study, self.contender
        rows = np.arange(_ROWS if own.dimension else len(self.texts) - study.dataset.rows["test"])
        inputs = inputs_for(study.task, self.texts.take(rows))
        workspace, gold = Workspace(study.task, inputs, study.manifest.seed, "cpu"), study.gold_of(rows)
        weights: Weights
        if own.cross_validated and not own.by_fold:
            solver = next(linear_kind(own).features([own], workspace, gold, rows, lambda share: None))
            vectors = len(gold.values) // study.task.items_per_vector
            solved = solver.solve(np.ones((1, vectors), np.float32), np.array(solver.penalties[:1]))
            weights = solved.last | solved.constants
        else:
            kind = trained_kind(own)
            recipe = kind.recipe(study.manifest)
            recipe = recipe.model_copy(
                update=_ONE_STEP | dict.fromkeys(("rates", "first_rates"), recipe.first_rates[:1])
            )
            golds, spans = dict.fromkeys(SPLIT_ORDER, gold), dict.fromkeys(SPLIT_ORDER, range(len(rows)))
            job = Assignment(own, FULL, (0,), len(rows), study.task, recipe, golds, spans)
            features = kind.embed(own, workspace)
            kind.prepare(features, range(len(rows)), lambda share: None)
            weights = next(kind.fit(job, features, "cpu", lambda share: None)).weights
        return standing_alone(study.manifest, own, weights, workspace)


def texts_of(study: Study) -> pa.Table:
    if study.has_text:
        return study.all_texts
    examples = in_stored_order(study, load_corpus(study.dataset.name))
    return text_table(examples, parser_for(study.task))


def main() -> None:
    folders = {folder.name: folder for folder in sorted((BUNDLED / "studies").iterdir())}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.bundled_costs", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of: {', '.join(folders)}")
    studies = [Study(folders[name]) for name in parser.parse_args().names or folders]
    entries: list[Entry] = []
    exported: dict[Hashable, Path] = {}
    timings = defaultdict[Study, dict[str, Footprint]](dict)
    for study in studies:
        texts, models = texts_of(study), (*study.manifest.trained, *study.manifest.rungs)
        entries += (Entry(study, texts, each) for each in filterfalse(has_suffix, models))
    with ExitStack() as scratch:
        for each in (each for each in entries if each.shape not in exported):
            exported[each.shape] = scratch.enter_context(scratch_folder(each.stand_in(), int8=True))[0]
            return_freed_memory()
        for each in entries * _ROUNDS:
            cost = run_folder(exported[each.shape], time=timed_rows(each.texts, each.study.task)).footprint
            own, key = timings[each.study], each.contender.key
            own[key] = min(own.get(key, cost), cost, key=lambda timing: timing.median_ms)
            print(f"{each.study.path.name:18}{key:18}{cost.median_ms:8.2f} ms", flush=True)
    for study, own in timings.items():
        write.save_record(study.path / layout.COSTS, Costs(machine=machine_name(), models=own))


if __name__ == "__main__":
    main()
