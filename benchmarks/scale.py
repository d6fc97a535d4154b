"""Time per epoch and private memory of a study, at 20,000 and 200,000 training rows."""

import math

from core.store.read import Study

from .spliced import spliced_splits
from .watched import empty_home, worthit

SIZES = (20_000, 200_000)
_HELD_OUT = 1_000
_SETTINGS = ("--encoder=bert-tiny", "--embeddings=bert,tfidf", "--fractions=1", "--preset=quick")


def main() -> None:
    for size in SIZES:
        home = empty_home("scale")
        watched = worthit(home, "run", *spliced_splits(home, size, _HELD_OUT, _HELD_OUT), *_SETTINGS)
        study = Study(home / "studies" / "rows")
        print(f"{size:,} rows: {watched.seconds:,.0f} s, {watched.private_bytes / 1e9:.2f} GB private")
        for run in study.runs:
            steps_per_epoch = math.ceil(run.n_train / study.manifest.recipe.batch_size)
            epochs = sum(trial.steps for trial in run.trials) / steps_per_epoch
            took = f"{run.seconds / epochs:.1f} s per epoch" if epochs else f"{run.seconds:.1f} s in all"
            print(f"  {study.contender(run.contender).name}: {took}", flush=True)


if __name__ == "__main__":
    main()
