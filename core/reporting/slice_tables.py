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
from ..slices import metrics_of
from ..slices.conditions import title_of
from ..slices.saved import PREFIX
from ..store.read import Study
from .markup import Cell, Rows, Table
from .tables import change_cell
from .wording import figure, joined, rel_text, signed

_STANDS_OUT = {"larger": "above the rest", "smaller": "below the rest"}
FOUND_NOTE = (
    "Searched for on half of the rows, and confirmed on the other half, which alone gives these figures."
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
            here, there = (signed(each.lead.value, study.error_digits) for each in (high, low))
            change = f"{here} {study.task.error_unit}, against {there}"
            how = gap_change(low.lead.value, high.lead.value)
            clauses.setdefault(how, []).append(f"{high.title} {high.unit} ({change})")
    if not clauses:
        return f"None of the paper's splits clearly changes the gap between {name} and {rival}."
    changes = (f"{how} on {joined(halves)}" for how, halves in clauses.items())
    return f"Against {rival}, {name} {', and '.join(changes)}."


def gap_change(low: float, high: float) -> str:
    """From the lead on each half, what to say of the high one."""
    if low * high <= 0:
        return "leads only" if high > 0 else "trails only" if high < 0 else "draws level"
    return f"{'leads' if high > 0 else 'trails'} by {'more' if abs(high) > abs(low) else 'less'}"


def left_out(decision: Decision, view: Study) -> str:
    """Why a view lacks one of the verdict's two."""
    ladder, shown = decision.ladder, {each.key for each in view.manifest.contenders}
    for key in (key for key in decision.pair or () if key not in shown):
        rung = ladder.rungs[key]
        why = f"was tested on only {rung.rows_tested:,} rows" if view.cross_validated else "is on the ladder"
        why = why if ladder.contenders[key].cross_validated else "is in the paper's study"
        return f"Verdict compares {rung.name}, which {why}. The sidebar has it."
    return ""


def guide(found: Sequence[Slicing]) -> str:
    notes = [
        f"{one.metric.title} and {other.metric.title} give the same two halves here, so they are one finding."
        for one, other in same_cuts(found)
    ]
    return " ".join([*notes, "Each metric cuts the tested rows in two at its median."])


def contrast_table(study: Study, found: Sequence[Slicing], against: str, groups: Sequence[Group]) -> Table:
    rows: Rows = []
    for slicing in found:
        row: list[str | Cell] = [slicing.metric.title, f"{slicing.split.n_low:,} / {slicing.split.n_high:,}"]
        if not (halves := _halves(slicing, groups)):
            rows.append([*row, "", "", "cannot be split", ""])
            continue
        (low, high), rel = halves, slicing.contrasts[against].rel
        changes = [change_cell(each, study.error_digits) for each in (low.lead, high.lead, high.surplus)]
        unstable = "unstable" if rel is not None and not low.lead.excludes_zero else ""
        rows.append([*row, *changes, Cell(rel_text(rel), unstable)])
    tips = {
        "Lead, low half": f"The error of {study.contender(against).name} less the leader's.",
        "Change (Abs)": "The lead on the high half less the lead on the low half: Abs. in the paper's Tables 2 and 4.",
        "Ratio (Rel)": "The lead on the high half over the lead on the low half: Rel. in the paper's Tables 2 and 4. "
        "Unstable when the low half's interval includes zero.",
    }
    headers = ["Metric", "Low / high", "Lead, low half", "Lead, high half", "Change (Abs)", "Ratio (Rel)"]
    return Table(headers, rows, tips=tips)


def groups_table(study: Study, groups: Sequence[Group], leader: str, rival: str) -> Table:
    digits, names = study.error_digits, [study.contender(key).name for key in (leader, rival)]
    differ = len({group.stands_out for group in groups}) > 1
    mixed = len({group.by for group in groups}) > 1
    rows: Rows = [
        [
            Cell(f"{own.by_title}: {own.title}" if mixed else own.title, query=_address_of(study, own)),
            f"{own.size:,}",
            *(figure(error, digits) for error in (own.error, own.rival_error)),
            change_cell(own.lead, digits),
            _share(own.share_of_gap) if own.share_of_gap and own.lead.excludes_zero else "",
            Cell(_STANDS_OUT[own.stands_out], strong=True) if own.stands_out and differ else "",
        ]
        for own in groups
    ]
    errors = [_error(study, f"{name} error") for name in names]
    tips = {"Share of the gain": f"The part of {names[0]}'s whole lead that falls here. Slices overlap."}
    first = "Slice" if mixed or not groups else groups[0].by_title
    return Table([first, "Tested", *errors, "Lead", *tips, "Stands out"], rows, tips=tips)


def _share(of_gap: float) -> str:
    """It passes 100% where the other rows lose."""
    return "all" if of_gap > 1 else f"{figure(100 * of_gap, 0)}%"


def _address_of(study: Study, group: Group) -> str:
    names = ("metric", "half") if group.by in metrics_of(study) else ("by", "group")
    return urlencode(dict(zip(names, (group.by, group.name), strict=True)))


def found_table(study: Study, found: Sequence[FoundSlice]) -> Table:
    digits, name = study.error_digits, study.contender(found[0].embedding).name
    verb, what = ("leads", "Lead") if found[0].rival else ("fails", _error(study, "Error"))
    spell = signed if found[0].rival else figure
    rows: Rows = [
        [
            Cell(own.name, query=_examples_of(own)),
            f"{own.size:,}",
            *(spell(value, digits) for value in (own.inside, own.outside)),
        ]
        for own in found
    ]
    return Table([f"Where {name} {verb} most", "In both halves", what, "Elsewhere"], rows)


def own_table(study: Study, slices: Sequence[OwnSlice], groups: Sequence[Group]) -> Table:
    digits, models = study.error_digits, text_readers(study)
    leads = {group.by: change_cell(group.lead, digits) for group in groups}
    rows: Rows = [
        [
            Cell(own.name, f"({own.problem or title_of(study, own.where)})", query=_examples_of(own)),
            f"{own.size:,}",
            *(figure(own.errors.get(model.key), digits) for model in models),
            leads.get(PREFIX + own.name, ""),
        ]
        for own in slices
    ]
    errors = (_error(study, f"{model.name} error") for model in models)
    return Table(["Slice", "Tested", *errors, "Lead"], rows)


def _error(study: Study, title: str) -> str:
    return f"{title} (%)" if study.task.error_unit == "points" else title


def saved_table(decision: Decision) -> Table:
    view = sliced_view(decision)
    keys = {*decision.few_that_matter(view), *(decision.pair or ())}
    few = view.view(each for each in view.manifest.contenders if each.key in keys)
    return own_table(few, saved(decision), decision.groups)


def _examples_of(own: OwnSlice | FoundSlice) -> str:
    return urlencode({"where": own.where}, doseq=True) if own.size else ""
