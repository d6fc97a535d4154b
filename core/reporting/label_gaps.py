"""Which labels need an encoder, as a sentence and a table."""

from ..analysis.decision import Decision
from ..data.wording import counted, listed
from .markup import Cell, Table
from .tables import change_cell


def finding(decision: Decision) -> str:
    assert decision.pair is not None
    gaps, (contextual, cheap) = (
        decision.label_gaps,
        (decision.study.contender(key).name for key in decision.pair),
    )
    yes, no, unclear = (
        [gap.label for gap in gaps if gap.needs_context == each] for each in ("yes", "no", "unclear")
    )
    sentences = (
        f"{contextual} leads by more than the margin on {listed(yes)}."
        if yes
        else f"No label is shown to need {contextual}.",
        no and f"{cheap} will do for {listed(no)}.",
        unclear and f"For {counted(len(unclear), 'label')} of {len(gaps)}, the tested rows cannot tell.",
    )
    return " ".join(each for each in sentences if each)


def table(decision: Decision) -> Table:
    assert decision.pair is not None
    rows: list[list[str | Cell]] = [
        [
            gap.label,
            f"{gap.support:,}",
            f"{gap.contextual_f1:.1f}",
            f"{gap.cheap_f1:.1f}",
            change_cell(gap.lead),
            Cell(gap.needs_context, strong=gap.needs_context == "yes"),
        ]
        for gap in decision.label_gaps
    ]
    names = (f"{decision.study.contender(key).name} F1" for key in decision.pair)
    return Table(["Label", "Tested", *names, "Lead", "Needs it"], rows)
