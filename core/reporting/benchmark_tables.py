"""Our measurements beside the paper's. Its figures stand only in shaded columns, under its name."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

from ..analysis import quantities
from ..paper import published
from ..paper.depths import Depths
from ..paper.profiles import EmbeddingCosts, Outline, Profile
from ..paper.published import METRIC_ORDER, RIVALS, Rival
from ..paper.reproduction import Tally, shortfalls
from ..scoring import SCORES
from ..store.library import bundled_name
from ..study import Contender
from .benchmark_charts import LANGUAGE_AXES
from .benchmark_words import RIVAL_NAMES, claim
from .markup import Band, Cell, Rows, Table
from .tables import change_cell
from .wording import figure, ratio_text, rel_text, signed

_OURS, _THEIRS = "Measured by worthit", "Published by Arora et al."
_MODELS = ["BERT", "Random", "GloVe"]


def _task(profile: Outline | Depths, page: str, aside: str = "", **params: str) -> Cell:
    address = urlencode({"study": bundled_name(profile.name), **params})
    return Cell(profile.title, aside, link=f"{page}?{address}")


def table_1(profiles: Mapping[str, Profile]) -> Table:
    rows, missed = Rows(), shortfalls(profiles)
    for name, profile in profiles.items():
        bert, theirs = profile.final("bert"), published.TABLE_1.get(name)
        cap = f" of {profile.capped_from:,}" if profile.capped_from else ""
        row: list[str | Cell] = [
            _task(profile, "verdict", f"{SCORES[profile.score].title} · {profile.n_train:,}{cap} rows"),
            Cell(f"{'▾ ' * (name in missed)}{bert.score:.1f}", f"dev {bert.dev_score:.1f}"),
            *(change_cell(-profile.standings[rival].gap) for rival in RIVALS),
            *(ratio_text(profile.standings[rival].sample_complexity_ratio) for rival in RIVALS),
        ]
        given = theirs and [figure(theirs.bert), *map(signed, theirs.gaps), *map(ratio_text, theirs.ratios)]
        rows.append([*row, *(given or "–" * 5)])
    columns = [*_MODELS, "R/B", "G/B"]
    ratio = "The largest n for which BERT on 1/n of the rows beats {} on all of them: the sample-complexity ratio."
    tips = {name: f"{name}'s score less BERT's." for name in ("Random", "GloVe")}
    tips |= {"R/B": ratio.format("random vectors"), "G/B": ratio.format("GloVe")}
    return _side_by_side("Task", columns, columns, rows, tips, (f"{_OURS}, on test", f"{_THEIRS}, on dev"))


def depths_table(found: Sequence[Depths]) -> Table:
    def scored(each: Depths, rung: Contender) -> Cell:
        return Cell(f"{each.scores[rung]:.1f}", rung.name)

    rows: Rows = [
        [
            _task(each, "verdict", SCORES[each.score].title),
            scored(each, each.without_context),
            scored(each, max(each.scores, key=each.scores.__getitem__)),
            signed(each.gain),
            str(each.layers_needed or "none"),
        ]
        for each in found
    ]
    return Table(["Dataset", "Best without context", "Best", "Gain", "Layers needed"], rows, left=3)


def claims_table(tallies: Sequence[Tally]) -> Table:
    rows: Rows = [
        [
            claim(each),
            Cell(f"{each.holds} of {each.cases}", strong=True),
            Cell(f"{each.share.value:.0f}%", f"({each.share.low:.0f} to {each.share.high:.0f})"),
            str(each.clearly_holds),
            str(each.clearly_fails),
            f"{each.same_sign} of {each.cases}",
            f"{each.paper_holds} of {each.paper_cases}",
        ]
        for each in tallies
    ]
    tips = {
        "Share": "With an exact 95% interval, which takes the cases as independent.",
        "Clearly holds": "Cases whose own 95% interval lies above zero.",
        "Clearly fails": "Cases whose own 95% interval lies below zero.",
        "Same sign": "Cases where our change has the sign of the paper's.",
    }
    ours = ["Holds in", *tips]
    return _side_by_side("BERT's lead grows", ours, ["Holds in"], rows, tips, (_OURS, "Published"))


def slices_table(profiles: Mapping[str, Profile], rival: Rival) -> Table:
    rows: Rows = []
    for name, theirs in published.SLICES[rival].items():
        if (profile := profiles.get(name)) is None:
            continue
        row: list[str | Cell] = [_task(profile, "slices", against=rival)]
        for metric in METRIC_ORDER:
            found = profile.contrasts[metric].get(rival)
            if found is None:
                row += ["cannot be split", ""]
            else:
                row += [change_cell(found.abs), Cell(rel_text(found.rel), "unstable" * found.rel_unstable)]
        rows.append([*row, *(Cell(signed(change), rel_text(rel)) for change, rel in theirs)])
    metrics = [metric.capitalize() for metric in METRIC_ORDER]
    ours = [title for metric in metrics for title in (metric, "Rel")]
    change = f"Abs: BERT's lead over {RIVAL_NAMES[rival]} on the high half, less that on the low half."
    tips = dict.fromkeys(metrics, change)
    tips["Rel"] = "The one lead over the other. Unstable when the low half's interval includes zero."
    titles = (f"{_OURS}, on test", f"{_THEIRS}: Abs, then Rel")
    return _side_by_side("Task", ours, metrics, rows, tips, titles)


def table_3(profile: Profile) -> Table:
    keys, ours = ("bert", *RIVALS), {(s.category, s.embedding): s for s in profile.diagnostic}

    def cell(category: str, key: str) -> Cell:
        found = ours[category, key]
        bounds = f"({figure(found.mcc_low, 0)} to {figure(found.mcc_high, 0)})"
        return Cell(figure(found.mcc), f"{bounds} · {found.accuracy:.0f}% right")

    rows: Rows = [
        [category, *(cell(category, key) for key in keys), *(f"{theirs[key]:g}" for key in keys)]
        for category, theirs in published.DIAGNOSTIC.items()
    ]
    return _side_by_side("MCC × 100", _MODELS, _MODELS, rows, {}, (_OURS, _THEIRS))


def peers_table(own: Outline, others: Sequence[Profile], rival: str) -> Table:
    rows: Rows = [
        [
            Cell(each.title, strong=True) if each is own else _task(each, "verdict"),
            SCORES[each.score].title,
            f"{each.n_train:,}",
            *(f"{each.language[metric]:.3f}" for metric in METRIC_ORDER),
            change_cell(each.standings[rival].gap) if rival in each.standings else "",
        ]
        for each in (own, *others)
    ]
    headers = ["Nearest in language first", "Score", "Training rows", *LANGUAGE_AXES[own.family].values()]
    bands = [Band("", 3), Band("Language of the test rows", 3), Band("Lead over", 1)]
    return Table([*headers, own.names[rival]], rows, left=2, bands=bands)


def costs_table(costs: EmbeddingCosts) -> Table:
    rows: Rows = [
        [
            row.title,
            "" if row.milliseconds is None else quantities.milliseconds(row.milliseconds),
            Cell(quantities.size(row.memory_bytes), row.memory_holds),
            *published.COSTS[row.key],
        ]
        for row in costs.rows
    ]
    columns = ["Time for a sentence", "Memory"]
    return _side_by_side("Embedding", columns, columns, rows, {}, (_OURS, _THEIRS))


def _side_by_side(
    first: str, ours: list[str], theirs: list[str], rows: Rows, tips: dict[str, str], titles: tuple[str, str]
) -> Table:
    bands = [Band("", 1), Band(titles[0], len(ours)), Band(titles[1], len(theirs), shaded=True)]
    return Table([first, *ours, *theirs], rows, tips=tips, bands=bands)
