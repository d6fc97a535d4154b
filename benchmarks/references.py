"""Trains the reference studies, and bundles them without text or models. It resumes where it stopped."""

import argparse
from pathlib import Path
from shutil import rmtree

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from core import api
from core.contenders import PAPER_NAMES
from core.embeddings.static import glove_840b
from core.paper.gaussian_process import cosines
from core.paper.profiles import REFERENCES_FILE, References, WordSimilarities, profile_of, references
from core.paper.published import TABLE_1
from core.paths import BUNDLED
from core.store import layout, write
from core.store.library import is_study
from core.store.read import Study
from core.study import FULL

from . import embedding_costs
from .watched import ROOT

NAMES = (*TABLE_1, "snips")
_CAPS = dict.fromkeys(("cola", "mnli-subset", "qqp-subset", "sst2", "stsb"), 5000)
_WORDS = (
    "good great excellent wonderful superb bad terrible awful horrible dreadful "
    "bread cheese butter soup salad dog cat horse rabbit sheep "
    "paris london berlin madrid vienna monday tuesday thursday friday sunday"
)


def train(name: str, ray: str | None) -> Study:
    folder = ROOT / "build" / "references" / name
    names = PAPER_NAMES[:3] if name == "conll2003" else PAPER_NAMES[:4] if name == "stsb" else PAPER_NAMES
    api.run(name, folder, preset="quick", embeddings=names, max_train=_CAPS.get(name), device="cpu", ray=ray)
    if name == "mnli-subset" and Study(folder).diagnostic is None:
        api.diagnose(folder, device="cpu")
    return Study(folder)


def bundle(study: Study, target: Path) -> None:
    rmtree(target, ignore_errors=True)

    def copy(file: Path, table: pa.Table | None = None) -> None:
        place = target / file.relative_to(study.path)
        place.parent.mkdir(parents=True, exist_ok=True)
        if table is None:
            place.write_bytes(file.read_bytes())
        else:
            pq.write_table(table, place, compression="zstd", compression_level=19, write_page_checksum=True)

    for file in [study.path / layout.EXAMPLES, *study.path.glob("metrics/*.parquet")]:
        copy(file, pq.read_table(file))
    for run in study.runs:
        folder = layout.run_folder(study.path, run.contender, run.fraction, run.seed)
        copy(folder / layout.RUN)
        # Cards show whole percentages. Only the cascade, at full size, needs finer confidence.
        digits = 4 if run.fraction == FULL else 2
        copy(folder / layout.PREDICTIONS, _coarse(pq.read_table(folder / layout.PREDICTIONS), digits))
    if study.diagnostic is not None:
        copy(study.path / layout.DIAGNOSTIC, study.diagnostic.drop_columns(["text", "text_b"]))
    if study.costs():
        copy(study.path / layout.COSTS)
    count = len(study.dataset.warnings)
    notice = (
        f"Left out, as they may quote the text: {count}. See them with: worthit check {study.dataset.name}"
    )
    write.save_manifest(target, study.manifest.without_text(notice))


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
    arguments = parser.parse_args()
    names = arguments.names
    if unknown := set(names) - set(NAMES):
        parser.error(f"{', '.join(sorted(unknown))} is not among: {', '.join(NAMES)}")
    for name in names or NAMES:
        print(name, flush=True)
        bundle(train(name, arguments.ray), BUNDLED / "studies" / name)
    summarise(measure=not names or not REFERENCES_FILE.exists())


if __name__ == "__main__":
    main()
