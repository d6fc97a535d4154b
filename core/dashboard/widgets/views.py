"""Choosing which of a study's models a page shows, and so on which rows."""

import streamlit as st

from ...store import parts
from ...store.read import Study
from . import terms, url

_NAMING_A_MODEL = ("right", "wrong", "model", "leader", "against")
_OF_ONE_VIEW = (*_NAMING_A_MODEL, "models", "fraction", "seed", "example", "predicted", "by", "group")


def offered(study: Study) -> dict[str, tuple[str, Study]]:
    """By their value in the URL, the default first."""
    first, folds, tested = parts.look(study), parts.training_folds(study), parts.on_test(study)
    views = {}
    if first:
        views["look"] = ("The ladder", parts.of_rungs(study, parts.rungs(study)))
    if folds:
        views["folds"] = ("Its training rows", folds)
    if tested is not first and (parts.given(study) or not tested.cross_validated):
        views["test"] = ("Test rows" if tested.cross_validated else "Paper's study", tested)
    return views


def address_of(study: Study) -> dict[str, str]:
    """What leads a link to the rows of this view."""
    views, rows = offered(study.whole), (study.scope, study.cross_validated)
    own = (key for key, (_, view) in views.items() if (view.scope, view.cross_validated) == rows)
    return {"rows": next(own, "test")} if len(views) > 1 else {}


def pick(study: Study) -> Study:
    """Of many rungs, it starts with the few that matter."""
    views = offered(study)
    titles = {key: title for key, (title, _) in views.items()}
    chooser = url.select if len(views) > 2 else url.segments  # three do not fit the sidebar side by side
    # A link that names a model leads to a view that has it, and any other to one with the recommended model.
    wanted = _named() or {*st.query_params.get_all("models")} or {*terms.decision(study).chosen[-1:]}
    having = (key for key, (_, view) in views.items() if wanted <= {c.key for c in view.manifest.contenders})
    view = views[chooser("rows", "Models", titles, clears=_OF_ONE_VIEW, default=next(having, None))][1]
    if not view.cross_validated:
        return view
    names = {each.key: each.name for each in view.manifest.contenders}
    chosen = _chosen(view)
    with st.popover(f"{len(chosen)} of {len(names)} models", icon=":material/stairs:", width="stretch"):
        url.several("models", "Show", names, chosen)
    return view.view(map(view.contender, chosen))


def _chosen(view: Study) -> list[str]:
    """They settle the rows too, as a fine-tuned model may have answered only some folds."""
    keys, asked = [each.key for each in view.manifest.contenders], {*st.query_params.get_all("models")}
    if asked.isdisjoint(each.key for each in view.manifest.trained):
        rungs, few = (decision := terms.decision(view)).ladder.rungs, decision.few_that_matter(view)
        fewest = min((rungs[key].rows_tested for key in few if key in rungs), default=0)
        asked = {*few, *_named(), *(key for key in decision.pair or () if rungs[key].rows_tested >= fewest)}
        if all(view.contender(key).by_fold for key in asked.intersection(keys)):  # which have no curves
            linear = [key for key in decision.ladder.real if key in keys and not view.contender(key).by_fold]
            asked |= {decision.ladder.comparison.best(linear)} if linear else set()
    return [key for key in keys if key in asked]


def _named() -> set[str]:
    return {key for param in _NAMING_A_MODEL for key in st.query_params.get_all(param)}
