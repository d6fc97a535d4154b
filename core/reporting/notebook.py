"""A study's results as a notebook wants them. pandas and Altair load when they are first asked for."""

from typing import TYPE_CHECKING, Literal, get_args

from pydantic_core import to_jsonable_python

from ..analysis.browse import default_view
from ..analysis.curves import curve_points
from ..analysis.export import all_row_columns, example_columns
from ..analysis.report import Results, decision_of
from ..analysis.slices import slicings
from ..errors import WorthitError
from ..store import parts
from ..store.read import Study

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd

TableName = Literal[
    "ladder", "curves", "slices", "groups", "own_slices", "found_slices", "classes", "examples", "rows"
]
_WIDTH = 640


class Report(Results):
    def __repr__(self) -> str:
        runs = f"{self.runs_finished} of {self.runs_planned} runs"
        return f"<Report of {self.path.name}, {runs}: {self.recommendation.action}>"

    def __fspath__(self) -> str:
        """So that it can stand for its study in any call."""
        return str(self.path)

    def _repr_html_(self) -> str:
        from . import decision_words, ladder, markup

        decision = decision_of(self)
        table = ladder.table(decision).html() if self.ladder else ""
        return str(markup.html.banner(decision_words.banner(decision)) + table)

    def to_pandas(self, table: TableName = "ladder") -> "pd.DataFrame":
        """A list of the report, with `gap.low` as `gap_low`; the tested `examples`; or all `rows`, as in their CSVs."""
        import pandas as pd

        if table not in (tables := get_args(TableName)):
            raise WorthitError(f"A report has no table {table!r}.", f"Use one of: {', '.join(tables)}.")
        if table == "rows":
            return pd.DataFrame(all_row_columns(Study(self.path)))
        if table == "examples":
            view = default_view(parts.main(Study(self.path)))
            return pd.DataFrame(example_columns(view, view.everything))
        return pd.json_normalize(to_jsonable_python(getattr(self, table)), sep="_")

    def charts(self) -> dict[str, "alt.LayerChart"]:
        """Those that the study has the results for: `ladder`, `cost`, `depth`, `curves`, and one for each metric."""
        from . import charts, ladder_charts, wording

        decision, found = decision_of(self), {}
        if not decision.ladder.rungs:
            return {}
        found["ladder"] = ladder_charts.leaderboard(decision)
        if ladder_charts.has_costs(decision.ladder):
            found["cost"] = ladder_charts.score_against_cost(decision, "latency")
        if ladder_charts.by_depth(decision.ladder):
            found["depth"] = ladder_charts.score_against_depth(decision)
        main = parts.main(decision.study.whole)
        study = main.view(map(main.contender, decision.few_that_matter(main)))
        title, points = wording.score_title(study, decision.score), curve_points(study, decision.score)
        found["curves"] = charts.learning_curves(study, points, title, legend=True)
        cuts = slicings(study, parts.finished_fractions(study)[-1])
        found |= {cut.metric.key: charts.half_errors(study, cut, cuts) for cut in cuts if cut.split.possible}
        return {name: chart.properties(width=_WIDTH) for name, chart in found.items()}
