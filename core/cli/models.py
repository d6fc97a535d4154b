"""The commands that run a study's saved models."""

import re
from json import loads
from os.path import isfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import api, errors
from ..analysis.decision import Decision, Terms
from ..analysis.ladder import CASCADE
from ..data.options import ReadOptions
from ..data.wording import counted
from ..scoring import SCORES
from ..shipping.serving.files import FreshScores
from ..shipping.serving.saved import with_models
from ..store.library import open_study
from ..store.read import Study
from . import terminal, terminal_report
from .budget import Margin, MaxMb, MaxMs, MinPrecision, MinRecall, Positive
from .flags import KNOWN_TO_A_MODEL, Device, Json, StudyName, reading_flags

_FILE_NAME = re.compile(r"\S+\.(txt|csv|tsv|xlsx?|ods|zip|jsonl?|parquet)(\.gz)?")


def ship(
    study: StudyName,
    out: Annotated[Path, Option(help="A new folder for the model.", show_default=False)],
    model: Annotated[
        str | None,
        Option(metavar="KEY", help="A key of the ladder, such as cascade. By default, the recommended one."),
    ] = None,
    margin: Margin = None,
    max_ms: MaxMs = None,
    max_mb: MaxMb = None,
    positive: Positive = None,
    min_precision: MinPrecision = None,
    min_recall: MinRecall = None,
    json: Json = False,
) -> None:
    """Write a model as a folder that predicts without torch or worthit."""
    summary = api.ship(
        study,
        out,
        model=model,
        margin=margin,
        max_ms=max_ms,
        max_mb=max_mb,
        positive=positive,
        min_precision=min_precision,
        min_recall=min_recall,
    )
    if json:
        terminal.print_json(
            loads((out.expanduser() / "model.json").read_bytes())["card"] | {"summary": summary}
        )
    else:
        terminal.print_line(f"Shipped {summary}\nIts card says how to run it: {out / 'README.md'}")


@reading_flags(*KNOWN_TO_A_MODEL)
def predict(
    options: ReadOptions,
    study: StudyName,
    texts: Annotated[list[str], Argument(help="Texts, two by two for pairs, or one file of them.")],
    embeddings: Annotated[
        str, Option(help="The contenders to ask. By default, all but the lesser rungs.", show_default=False)
    ] = "",
    out: Annotated[Path | None, Option(help="Write a CSV: the file's own columns, then the answers.")] = None,
    json: Json = False,
    device: Device = "auto",
) -> None:
    """Label new text with a study's full-size models, and score them where a file has labels."""
    opened = open_study(study)
    step = opened.task.texts_per_row
    # A mistyped file name must not be labelled as text. os.path, because pathlib raises on a long text.
    is_file = len(texts) == 1 and (isfile(texts[0]) or _FILE_NAME.fullmatch(texts[0]))  # noqa: PTH113
    keys, fresh = [key.strip() for key in embeddings.split(",") if key.strip()], None
    if is_file:
        answered = api.predict_file(study, Path(texts[0]), out, keys, options, device)
        found, fresh = answered.predictions, answered.fresh
    elif out:
        raise errors.DataError(
            "needs a file to answer.", "Give one in place of the texts.", what=errors.Option("out")
        )
    else:
        inputs = [texts[at : at + step] for at in range(0, len(texts), step)]
        found = api.predict(study, inputs, embeddings=keys, device=device)
    cascade = [Decision(opened, Terms()).ladder.contenders[CASCADE]] if CASCADE in keys else []
    models = opened.view([*with_models(opened).values(), *cascade])
    if json:
        terminal.print_json(found)
    elif out:
        terminal.print_line(f"Wrote {counted(len(found), 'row')} to {out}")
    else:
        terminal.print_predictions(models, found)
    if fresh:
        terminal.console(stderr=json).print(_scores(models, fresh), soft_wrap=True)


def _scores(models: Study, fresh: FreshScores) -> str:
    title = SCORES[models.dataset.score].title
    lines = [f"{title} on the {counted(fresh.rows, 'row')} labelled in {fresh.column}, with 95% intervals:"]
    for key, score in fresh.scores.items():
        lines.append(
            f"  {models.contender(key).name}: {score.value:.1f} ({score.low:.1f} to {score.high:.1f})"
        )
    if fresh.unknown_rows:
        lines.append(f"Left out {counted(fresh.unknown_rows, 'row')} with a label that the study lacks.")
    return "\n".join(lines)


def measure(study: StudyName) -> None:
    """Time a study's models on this machine. `run` does so too, when it ends."""
    terminal_report.print_measured(api.measure(study))


def diagnose(
    study: StudyName,
    data: Annotated[str, Argument(help="The diagnostic set's file.")] = "diagnostic",
    device: Device = "auto",
) -> None:
    """Score the GLUE diagnostic set with an MNLI study's models."""
    terminal_report.print_report(api.diagnose(study, data, device=device))
