"""Asking, timing and shipping a study's models."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis.decision import Decision, Terms
from ..corpus import ScoreName
from ..data.frames import Frame, as_file
from ..data.options import ReadOptions
from ..data.unlabelled import as_example
from ..goal import Goal
from ..reporting.notebook import Report
from ..shipping.serving import gate
from ..shipping.serving.files import AnsweredFile, answer_file
from ..shipping.serving.gate import Evaluation
from ..shipping.serving.live import Prediction, predict_all
from ..shipping.serving.shipped import open_shipped
from ..store.library import StudyRef, open_study
from ..store.outputs import checked_output, names_a_file
from ..study import Limits
from .results import report

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("worthit")


def predict(
    study: StudyRef,
    texts: Sequence[str | Sequence[str]] | Path | Frame,
    *,
    embeddings: Sequence[str] | None = None,
    options: ReadOptions | None = None,
    device: str = "auto",
) -> list[Prediction]:
    """Labels texts, pairs, or the rows of a file or a table, by default with the best and recommended models."""
    opened = open_study(study)
    keys = [embeddings] if isinstance(embeddings, str) else embeddings or ()
    if isinstance(texts, str) and not names_a_file(texts):
        texts = [texts]
    if isinstance(texts, str | Path | Frame | Mapping):
        with as_file(texts, "texts") as file:
            return predict_file(opened, Path(file), None, keys, options or ReadOptions(), device).predictions
    texts = list(texts)
    for name in [each for each in texts if isinstance(each, str) and names_a_file(each)][:1]:
        log.warning("%r is labelled as a text. To label that file's rows, give it alone.", name)
    examples = [as_example(given, opened.task, f"Input {number}") for number, given in enumerate(texts, 1)]

    from ..shipping.delivery.refit import final_models

    return predict_all(opened, examples, final_models(opened, keys), device)


def predict_file(
    study: StudyRef, file: Path, out: Path | None, keys: Sequence[str], options: ReadOptions, device: str
) -> AnsweredFile:
    """The command's fuller form of `predict`: it scores any labels, and writes a CSV to `out`."""
    opened, file = open_study(study), file.expanduser()
    output = checked_output(out, "answers", file) if out else None

    from ..shipping.delivery.refit import final_models

    answered = answer_file(opened, file, options, final_models(opened, keys), device)
    if output:
        output.write(answered.as_csv())
    return answered


def label_next(
    study: StudyRef,
    texts: str | Path | Frame,
    *,
    rows: int = 100,
    options: ReadOptions | None = None,
    device: str = "auto",
) -> "pd.DataFrame":
    """The rows of a file or a table that are most worth labelling, with `suggested_label` and `doubt`."""
    opened = open_study(study)

    import pandas as pd

    from ..shipping.serving.worth_labelling import worth_labelling

    with as_file(texts, "texts") as file:
        return pd.DataFrame(worth_labelling(opened, Path(file).expanduser(), options, rows, device))


def ship(
    study: StudyRef,
    out: str | Path,
    *,
    model: str | None = None,
    margin: float | None = None,
    max_ms: float | None = None,
    max_mb: float | None = None,
    positive: str | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
) -> str:
    """Writes a folder that predicts without torch or worthit, and says in a few sentences what it holds.

    `model` is a key of the ladder, such as "cascade". By default it is the one recommended on these terms.
    """
    goal = Goal(positive=positive, min_precision=min_precision, min_recall=min_recall)
    decision = Decision(open_study(study), Terms(margin, budget=Limits.checked(max_ms, max_mb), goal=goal))

    from ..shipping.delivery import folder

    return folder.ship(decision, Path(out).expanduser().resolve(), model).summary


def evaluate(
    model: str | Path,
    data: str | Path | Frame,
    *,
    against: str | Path | None = None,
    min_score: float | None = None,
    score: ScoreName | None = None,
    options: ReadOptions | None = None,
) -> Evaluation:
    """Scores a shipped folder on labelled rows. It fails under `min_score`, or if shown worse than `against`."""
    shipped = open_shipped(Path(model).expanduser())
    other = None if against is None else open_shipped(Path(against).expanduser())
    with as_file(data, "data") as file:
        return gate.evaluate(
            shipped, Path(file).expanduser(), options or ReadOptions(), other, min_score, score
        )


def measure(study: StudyRef) -> Report:
    """Times each model's shipped form on this machine, in place of any earlier costs."""
    opened = open_study(study)

    from ..shipping.serving.footprints import measure_again

    measure_again(opened)
    return report(opened.path)


def diagnose(study: StudyRef, data: str | Path = "diagnostic", *, device: str = "auto") -> Report:
    """Scores the GLUE diagnostic set with an MNLI study's saved models, and stores the result in the study."""
    opened = open_study(study)

    from ..models.nn.device import pick_device
    from ..shipping.serving.diagnose import run_diagnostic

    run_diagnostic(opened, data, pick_device(device))
    return report(opened.path)
