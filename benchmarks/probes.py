"""How near does the first look come to the paper's heads, and how well do its curves forecast?

It trains nothing: a reference study holds both, on the same test rows.
"""

import numpy as np

from core.analysis.curves import draws, reference_of
from core.analysis.forecast import forecasts
from core.analysis.intervals import score_draws
from core.paths import BUNDLED
from core.reporting.wording import interval
from core.scoring import SCORES
from core.store import layout, parts
from core.store.read import Study
from core.study import FULL

from .references import NAMES


def comparison(study: Study, folds: Study) -> str:
    """The rung is chosen on the training rows, never on test."""
    score, heads, first = study.dataset.score, parts.held_out(study), parts.look(study)
    assert first is not None
    rungs = [each for each in first.manifest.trained if each.key.startswith("bert-")]
    best = max(rungs, key=lambda each: draws(folds, each.key, FULL, score).value)
    head = draws(heads, reference_of(heads).key, FULL, score)
    answers = [first.predicted(first.runs_at(best.key, FULL)[0])]
    probe = score_draws(SCORES[score], heads.gold("test"), answers, False)
    cells = [study.dataset.title, f"{head.value:.1f}", f"{best.depth} layers", f"{probe.value:.1f}"]
    return f"| {' | '.join(cells)} | {interval((probe - head).estimate())} |"


def main() -> None:
    print("| Data | BERT under the head | The best BERT rung | Its score | Difference |\n" + "|---" * 5 + "|")
    errors = []
    for folder in (BUNDLED / "studies" / name for name in NAMES):
        if (folder / layout.LOOK).exists() and (folds := parts.training_folds(study := Study(folder))):
            print(comparison(study, folds), flush=True)
            found = forecasts(folds, study.dataset.score)
            errors += [each.backtest_error for each in found if each.backtest_error is not None]
    sizes = np.abs(errors)
    print(
        f"Forecasts of {len(errors)} curves: {np.mean(errors):+.1f} on average, "
        f"off by {sizes.mean():.1f}, at most {sizes.max():.1f}"
    )


if __name__ == "__main__":
    main()
