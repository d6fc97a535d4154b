"""Trains the reference studies, and bundles them without text or models. It resumes where it stopped."""

import argparse
from pathlib import Path
from shutil import copytree, rmtree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from core import api
from core.analysis.doubt import outlook
from core.data.splits.copies import near_copies
from core.data.splits.splitters import Splitter, draw_lots
from core.models.contenders import PAPER_NAMES, look_names
from core.models.embeddings.static import glove_840b
from core.paper.gaussian_process import cosines
from core.paper.profiles import REFERENCES_FILE, References, WordSimilarities, profile_of, references
from core.paper.published import TABLE_1
from core.paths import BUNDLED
from core.store import layout, write
from core.store.costs import costs_of
from core.store.library import is_study
from core.store.read import Study
from core.study import FOLDS, FULL, NO_FOLD, Run
from core.training.look import FirstLook
from core.training.manifests import new_look
from core.training.pace import Pace, plan_of

from . import embedding_costs
from .tuned_references import with_tuning
from .watched import ROOT

NAMES = (*TABLE_1, "snips", "banking77")
FOLDER = ROOT / "build" / "references"
_CAPS = dict.fromkeys(("cola", "mnli-subset", "qqp-subset", "sst2", "stsb"), 5000) | {"banking77": 3000}
_WORDS = (
    "good great excellent wonderful superb bad terrible awful horrible dreadful "
    "bread cheese butter soup salad dog cat horse rabbit sheep "
    "paris london berlin madrid vienna monday tuesday thursday friday sunday"
)


def train(name: str, ray: str | None) -> Study:
    folder = FOLDER / name
    names = PAPER_NAMES[:3] if name == "conll2003" else PAPER_NAMES[:4] if name == "stsb" else PAPER_NAMES
    api.run(name, folder, preset="quick", embeddings=names, max_train=_CAPS.get(name), device="cpu", ray=ray)
    if name == "mnli-subset" and Study(folder).diagnostic is None:
        api.diagnose(folder, device="cpu")
    return Study(folder)


def with_first_look(study: Study) -> Study:
    """It is judged on the study's own test rows, beside the heads."""
    manifest, folder = study.manifest, study.path
    if not study.folds.present:
        _add_folds(study)
    if manifest.look is None:
        items = plan_of(manifest, study.all_texts).items
        look = new_look(manifest.dataset, manifest.fractions, items, look_names(study.task))
        fractions = tuple(each for each in look.fractions if each in manifest.fractions)
        look = look.model_copy(update={"fractions": fractions})
        write.save_manifest(folder, manifest.model_copy(update={"look": look}))
    with write.locked(folder):
        pace = Pace(lambda progress: None, "cpu")
        pace.plan(Study(folder))
        FirstLook(folder, "cpu", pace, outlook).run()
    return Study(folder)


def unbundled(name: str) -> Study:
    """A copy of a bundled study with its text, so that its heads need not be trained again."""
    folder = FOLDER / name
    if not is_study(folder):
        copytree(BUNDLED / "studies" / name, folder)
    return Study(folder if Study(folder).has_text else api.attach(folder))


def _add_folds(study: Study) -> None:
    """Its test rows stay outside them."""
    copies = near_copies(examples := study.examples(np.arange(len(study.all_texts))))
    names = Splitter().names(examples, copies)
    folds = (draw_lots(names, study.manifest.seed) * FOLDS).astype(np.int8)
    folds[study.rows("test")] = NO_FOLD
    table = pq.read_table(study.path / layout.EXAMPLES).to_pydict()
    table |= {"fold": folds, "group": np.unique(names, return_inverse=True)[1], "copy": copies}
    write.save_table(study.path / layout.EXAMPLES, pa.table(table, layout.EXAMPLE_SCHEMA))


def bundle(study: Study, target: Path) -> None:
    rmtree(target, ignore_errors=True)

    def copy(file: Path, table: pa.Table | None = None) -> None:
        place = target / file.relative_to(study.path)
        place.parent.mkdir(parents=True, exist_ok=True)
        if table is None:
            place.write_bytes(file.read_bytes())
        else:
            # A regressor's answers are all distinct, so a dictionary would only add to them.
            is_regressor = "predicted" in table.column_names and pa.types.is_floating(table["predicted"].type)
            packing = {"compression": "zstd", "compression_level": 19, "use_dictionary": not is_regressor}
            pq.write_table(table, place, write_page_checksum=True, **packing)

    for file in [study.path / layout.EXAMPLES, *study.path.glob("**/metrics/*.parquet")]:
        copy(file, pq.read_table(file))
    for file in study.path.glob(f"**/runs/*/*/{layout.RUN}"):
        copy(file)
        # Cards show whole percentages. Only the cascade, at full size, needs finer confidence.
        digits = 4 if Run.model_validate_json(file.read_bytes()).fraction == FULL else 2
        predictions = file.with_name(layout.PREDICTIONS)
        copy(predictions, _coarse(pq.read_table(predictions), digits))
    if study.diagnostic is not None:
        kept = [name for name in study.diagnostic.column_names if name not in ("text", "text_b")]
        copy(study.path / layout.DIAGNOSTIC, study.diagnostic.select(kept))
    if costs := costs_of(study):
        write.save_record(target / layout.COSTS, costs)
    count = len(study.dataset.warnings)
    notice = (
        f"Left out, as they may quote the text: {count}. See them with: worthit check {study.dataset.name}"
    )
    manifest = study.manifest.without_text(notice)
    if added := manifest.unlabelled:
        manifest = manifest.model_copy(
            update={"unlabelled": added.model_copy(update={"path": Path(added.path).name})}
        )
    write.save_manifest(target, manifest)


def _coarse(predictions: pa.Table, digits: int) -> pa.Table:
    kept = predictions.select(["split", "predicted"])
    if "confidence" not in predictions.column_names:
        return kept
    return kept.append_column("confidence", pc.round(predictions["confidence"], digits))


def summarise(measure: bool) -> None:
    folders = [folder for name in NAMES if is_study(folder := BUNDLED / "studies" / name)]
    glove, words = glove_840b(), _WORDS.split()
    summary = References(
        profiles={folder.name: profile_of(Study(folder)) for folder in folders},
        costs=embedding_costs.measure() if measure else references().costs,
        similarities=WordSimilarities(
            source=glove.name, words=words, cosines=cosines(glove.lookup(words)).round(4).tolist()
        ),
    )
    REFERENCES_FILE.write_text(summary.model_dump_json() + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.references", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of: {', '.join(NAMES)}")
    parser.add_argument("--ray", metavar="ADDRESS", help="as for `worthit run`")
    parser.add_argument("--keep-heads", action="store_true", help="train only what the bundled studies lack")
    arguments = parser.parse_args()
    names = arguments.names
    if unknown := set(names) - set(NAMES):
        parser.error(f"{', '.join(sorted(unknown))} is not among: {', '.join(NAMES)}")
    for name in names or NAMES:
        print(name, flush=True)
        study = unbundled(name) if arguments.keep_heads else train(name, arguments.ray)
        bundle(with_tuning(with_first_look(study)), BUNDLED / "studies" / name)
    summarise(measure=not names or not REFERENCES_FILE.exists())


if __name__ == "__main__":
    main()
