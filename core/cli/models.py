"""The commands that run a study's saved models."""

import re
from collections.abc import Mapping
from json import loads
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from .. import api, errors
from ..analysis.decision import Decision, Terms
from ..analysis.export import as_csv
from ..analysis.intervals import Estimate
from ..corpus import ScoreName
from ..data.wording import counted
from ..reporting import evaluation
from ..scoring import SCORES
from ..shipping.serving.files import FreshScores
from ..shipping.serving.saved import with_models
from ..store.library import open_study
from ..store.outputs import checked_output, names_a_file
from . import terminal, terminal_report
from .flags import KNOWN_TO_A_MODEL, Json, StudyName, flag, flags_of

_FILE_NAME = re.compile(r"\S+\.(txt|csv|tsv|xlsx?|ods|zip|jsonl?|parquet)(\.gz)?")


@flags_of(
    api.ship,
    model=flag(str, "A key of the ladder, such as cascade. By default, the recommended one.", metavar="KEY"),
)
def ship(
    study: StudyName,
    out: Annotated[Path, Option(help="A new folder for the model.", show_default=False)],
    json: Json = False,
    **flags: Any,
) -> None:
    """Write a model as a folder that predicts without torch or worthit."""
    summary = api.ship(study, out, **flags)
    if json:
        card = loads((out.expanduser() / "model.json").read_bytes())["card"]
        terminal.print_json(card | {"summary": summary})
    else:
        terminal.print_line(f"Shipped {summary}\nIts card says how to run it: {out / 'README.md'}")


@flags_of(
    api.evaluate,
    KNOWN_TO_A_MODEL,
    against=flag(Path, "Fail where it is shown to be worse than this folder.", metavar="MODEL"),
    min_score=flag(float, "Fail under this score.", metavar="POINTS"),
    score=flag(ScoreName, "By default, the one on its card."),
)
def evaluate(
    model: Annotated[Path, Argument(help="A folder that `ship` wrote.")],
    file: Annotated[Path, Argument(help="Labelled rows that it did not learn from.")],
    json: Json = False,
    **flags: Any,
) -> None:
    """Score a shipped folder on a labelled file. Exits 1 where it falls short."""
    found = api.evaluate(model, file, **flags)
    if json:
        terminal.print_json(found)
    else:
        terminal.print_line("\n".join([found.name, *evaluation.sentences(found)]))
        terminal.print_table(evaluation.class_title(found), *evaluation.class_table(found))
        if flags["against"] or flags["min_score"] is not None:
            terminal.print_line("\nPassed." if found.passed else f"\nFailed: {' '.join(found.failures)}")
    raise Exit(0 if found.passed else 1)


@flags_of(api.predict, KNOWN_TO_A_MODEL)
def predict(
    study: StudyName,
    texts: Annotated[list[str], Argument(help="Texts, two by two for pairs, or one file of them.")],
    embeddings: Annotated[
        str,
        Option(
            help="The contenders to ask. By default, the best and the recommended ones.", show_default=False
        ),
    ] = "",
    out: Annotated[Path | None, Option(help="Write a CSV: the file's own columns, then the answers.")] = None,
    json: Json = False,
    **flags: Any,
) -> None:
    """Label new text with a study's full-size models, and score them where a file has labels."""
    opened = open_study(study)
    step = opened.task.texts_per_row
    # A mistyped file name must not be labelled as text.
    is_file = len(texts) == 1 and (names_a_file(texts[0]) or _FILE_NAME.fullmatch(texts[0]))
    keys, fresh = [key.strip() for key in embeddings.split(",") if key.strip()], None
    if is_file:
        answered = api.predict_file(opened, Path(texts[0]), out, keys, **flags)
        found, fresh = answered.predictions, answered.fresh
    elif out:
        raise errors.DataError(
            "needs a file to answer.", "Give one in place of the texts.", what=errors.Option("out")
        )
    else:
        inputs = [texts[at : at + step] for at in range(0, len(texts), step)]
        found = api.predict(opened, inputs, embeddings=keys, **flags)
    decision = Decision(opened, Terms())
    names = {key: each.name for key, each in (decision.ladder.contenders | with_models(opened)).items()}
    if advised := decision.recommendation.embedding:
        names[advised] += " (recommended)"
    if json:
        terminal.print_json(found)
    elif out:
        terminal.print_line(f"Wrote {counted(len(found), 'row')} to {out}")
    else:
        terminal.print_predictions(opened, names, found)
    if fresh:
        terminal.console(stderr=json).print(_scores(names, fresh), soft_wrap=True)


def _scores(names: Mapping[str, str], fresh: FreshScores) -> str:
    def shown(score: Estimate) -> str:
        return f"{score.value:.1f} ({score.low:.1f} to {score.high:.1f})"

    rows = counted(fresh.rows, "row")
    title = f"{SCORES[fresh.score].title} on the {rows} labelled in {fresh.column}, with 95% intervals:"
    lines = [title] if fresh.rows else []
    for key, score in fresh.scores.items():
        targets = (f", at {shown(each.found)} {each.name.lower()}" for each in fresh.targets[key])
        lines.append(f"  {names[key]}: {shown(score)}{''.join(targets)}")
    if fresh.own_rows:
        own = counted(fresh.own_rows, "row")
        lines.append(f"Did not score {own} of the study's own, as its models may have learned from them.")
    if fresh.unknown_rows:
        lines.append(f"Left out {counted(fresh.unknown_rows, 'row')} with a label that the study lacks.")
    return "\n".join(lines)


@flags_of(api.label_next, (*KNOWN_TO_A_MODEL, "label"), rows=flag(int, "How many to choose."))
def next_(
    study: StudyName,
    file: Annotated[Path, Argument(help="Texts without labels.")],
    out: Annotated[Path, Option(help="The CSV file to write.", show_default=False)],
    **flags: Any,
) -> None:
    """List the rows of a file that are most worth labelling next."""
    output = checked_output(out, "next", file)
    chosen = api.label_next(study, file, **flags)
    output.write(as_csv({str(name): cells.tolist() for name, cells in chosen.items()}))
    terminal.print_line(f"Wrote {counted(len(chosen), 'row')} to {out}")


def measure(study: StudyName) -> None:
    """Time a study's models on this machine. `run` does so too, when it ends."""
    terminal_report.print_sections(api.measure(study), "ladder")


@flags_of(api.diagnose)
def diagnose(
    study: StudyName,
    data: Annotated[str, Argument(help="The diagnostic set's file.")] = "diagnostic",
    **flags: Any,
) -> None:
    """Score the GLUE diagnostic set with an MNLI study's models."""
    terminal_report.print_report(api.diagnose(study, data, **flags))
