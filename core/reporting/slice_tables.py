"""The sentences and tables on slices. Every interval here is one of `compare_groups`, as on the Verdict page."""

from collections.abc import Sequence
from urllib.parse import urlencode

from ..analysis.curves import reference_of, text_readers
from ..analysis.decision import Decision
from ..analysis.found_slices import FoundSlice
from ..analysis.groups import Group
from ..analysis.own_slices import OwnSlice
from ..analysis.report import saved, sliced_view
from ..analysis.slices import Slicing, same_cuts
from ..slices.conditions import title_of
from ..slices.saved import PREFIX
from ..store.read import Study
from .markup import Cell, Table
from .tables import change_cell
from .wording import joined, rel_text, signed

FOUND_NOTE = (
    "Searched for on half of the rows. The figures are from the other half, which confirmed each one."
)


def _halves(slicing: Slicing, groups: Sequence[Group]) -> list[Group]:
    """Low, then high. Empty where the metric cannot be split."""
    return [group for group in groups if group.by == slicing.metric.key]


def finding(study: Study, found: Sequence[Slicing], against: str | None, groups: Sequence[Group]) -> str:
    if against is None:
        return f"{reference_of(study).name} is the only model shown. These are its errors on each half."
    name, rival = study.contender(found[0].leader).name, study.contender(against).name
    clauses: dict[str, list[str]] = {}
    for low, high in filter(None, (_halves(slicing, groups) for slicing in found)):
        if high.stands_out:
            change = f"{signed(high.surplus.value, study.error_digits)} {study.task.error_unit}"
            how = gap_change(low.lead.value, high.lead.value)
            clauses.setdefault(how, []).append(f"{high.title} {high.unit} ({change})")
    if not clauses:
        return f"None of the paper's splits clearly changes the gap between {name} and {rival}."
    return (
        f"Against {rival}, {name} {', and '.join(f'{how} on {joined(on)}' for how, on in clauses.items())}."
    )


def gap_change(low: float, high: float) -> str:
    """From the lead on each half, what to say of the high one."""
    if low * high <= 0:
        return "leads only" if high > 0 else "trails only" if high < 0 else "draws level"
    return f"{'leads' if high > 0 else 'trails'} by {'more' if abs(high) > abs(low) else 'less'}"


def guide(found: Sequence[Slicing]) -> str:
    notes = [
        f"{one.metric.title} and {other.metric.title} give the same two halves here, so they are one finding."
        for one, other in same_cuts(found)
    ]
    return " ".join([*notes, "Each metric cuts the tested rows in two at its median."])


def contrast_table(study: Study, found: Sequence[Slicing], against: str, groups: Sequence[Group]) -> Table:
    rows: list[list[str | Cell]] = []
    for slicing in found:
        row: list[str | Cell] = [slicing.metric.title, f"{slicing.split.n_low:,} / {slicing.split.n_high:,}"]
        if not (halves := _halves(slicing, groups)):
            rows.append([*row, "", "", "cannot be split", ""])
            continue
        (low, high), rel = halves, slicing.contrasts[against].rel
        changes = [change_cell(each, study.error_digits) for each in (low.lead, high.lead, high.surplus)]
        unstable = "unstable" if rel is not None and not low.lead.excludes_zero else ""
        rows.append([*row, *changes, Cell(rel_text(rel, False), unstable)])
    tips = {
        "Lead, low half": f"The error of {study.contender(against).name} less the leader's.",
        "Change (Abs)": "The lead on the high half less the lead on the low half: Abs. in the paper's Tables 2 and 4.",
        "Ratio (Rel)": "The lead on the high half over the lead on the low half: Rel. in the paper's Tables 2 and 4. "
        "Unstable when the low half's interval includes zero.",
    }
    headers = ["Metric", "Low / high", "Lead, low half", "Lead, high half", "Change (Abs)", "Ratio (Rel)"]
    return Table(headers, rows, tips=tips)


def found_title(study: Study, key: str, rival: str | None) -> str:
    name = study.contender(key).name
    return f"Where {name} leads most" if rival else f"Where {name} fails most"


def found_table(study: Study, found: Sequence[FoundSlice]) -> Table:
    digits, is_lead = study.error_digits, found[0].rival is not None
    rows: list[list[str | Cell]] = [
        [
            Cell(each.name, query=_examples_of(each.where)),
            f"{each.size:,}",
            *(
                signed(value, digits) if is_lead else f"{value:.{digits}f}"
                for value in (each.inside, each.outside)
            ),
        ]
        for each in found
    ]
    what = "Lead" if is_lead else _error(study, "Error")
    return Table([found_title(study, found[0].embedding, found[0].rival), "Tested", what, "Elsewhere"], rows)


def own_table(study: Study, own: Sequence[OwnSlice], groups: Sequence[Group]) -> Table:
    leads, models = {group.by: group.lead for group in groups}, text_readers(study)
    rows: list[list[str | Cell]] = []
    for each in own:
        lead = leads.get(PREFIX + each.name)
        query = _examples_of(each.where) if each.size else ""
        rows.append(
            [
                Cell(each.name, each.problem or title_of(study, each.where), query=query),
                f"{each.size:,}",
                *(
                    f"{each.errors[model.key]:.{study.error_digits}f}" if each.errors else ""
                    for model in models
                ),
                *([change_cell(lead, study.error_digits) if lead else ""] if groups else []),
            ]
        )
    errors = [_error(study, f"{model.name} error") for model in models]
    return Table(["Slice", "Tested", *errors, *(["Lead"] if groups else [])], rows)


def _error(study: Study, title: str) -> str:
    return f"{title} (%)" if study.task.error_unit == "points" else title


def saved_table(decision: Decision) -> Table:
    view = sliced_view(decision)
    keys = {*decision.few_that_matter(view), *(decision.pair or ())}
    few = view.view(each for each in view.manifest.contenders if each.key in keys)
    return own_table(few, saved(decision), decision.groups)


def _examples_of(where: Sequence[str]) -> str:
    return urlencode({"where": where}, doseq=True)
