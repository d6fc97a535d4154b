"""Making a slice on the Examples page. Its conditions are the `where` of the URL."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from ...errors import DataError
from ...paths import read_only
from ...reporting.wording import plain
from ...slices.column import sliced_columns
from ...slices.conditions import LABEL, TEXT, WORDS, Condition, choices_for, parse, subjects
from ...slices.saved import save_slice
from ...store.notes import saved_slices, store_slice
from ...store.read import Study
from ...tasks.units import Units
from . import buttons, notices, url

_PATTERN = f"{TEXT} ~ "
_TITLES = {LABEL: "The label", WORDS: "The number of words"}


def _ask(where: Sequence[str]) -> None:
    url.update(where=list(dict.fromkeys(where)), slice=None)


def pick(study: Study) -> list[str]:
    """The conditions in force, and the ways to add one."""
    saved = saved_slices(study)
    where = st.query_params.get_all("where") or [*saved.get(st.query_params.get("slice", ""), ())]
    if saved:
        bound = url.bound("slice", _name_of(study, where), clears=["where"])
        st.selectbox("Your slices", ["", *saved], format_func=lambda name: name or "None", **bound)
    own = next((each for each in where if each.startswith(_PATTERN)), "")

    def match(typed: str) -> None:
        _ask([*(each for each in where if each != own), *([_PATTERN + typed] if typed else [])])

    bound = url.bound("pattern", own.removeprefix(_PATTERN), then=match)
    st.text_input("Text matches", placeholder="a pattern, like refund|charged?", **bound)
    _builder(study, where)
    return where


def _name_of(study: Study, where: Sequence[str]) -> str:
    return next((name for name, own in saved_slices(study).items() if list(own) == where), "")


def _builder(study: Study, where: Sequence[str]) -> None:
    """A condition on the label, the length or a column of the file."""
    named = dict.fromkeys([*sliced_columns(study), *subjects(study)])
    offered = [name for name in named if name != TEXT]
    subject = st.selectbox("Narrow by", offered, format_func=lambda name: _TITLES.get(name, name))
    values, is_ordered = choices_for(study, subject)
    key, signs = f"condition:{subject}", (">=", "<=") if is_ordered else ("=",)

    def add() -> None:
        new = list[Condition]()
        for sign in signs:
            given = st.session_state[f"{key}:{sign}"]
            new.extend(
                Condition(subject, sign, each) for each in ([given.strip()] if is_ordered else given) if each
            )
        _ask([*where, *map(str, new)])

    with st.form(key, border=False, clear_on_submit=True):
        if is_ordered:
            with st.container(horizontal=True):
                st.text_input("From", key=f"{key}:>=", placeholder=values[0], width=130)
                st.text_input("To", key=f"{key}:<=", placeholder=values[-1], width=130)
        else:
            st.multiselect("Is one of", values, key=f"{key}:=", accept_new_options=True)
        st.form_submit_button("Add", on_click=add, icon=":material/add:")


def chips(study: Study, units: Units, where: Sequence[str]) -> None:
    """Each condition with a way to remove it, and a way to save them all."""
    for condition in dict.fromkeys(where):
        title = condition
        with suppress(DataError):
            title = parse(study, condition).title
        others = [each for each in where if each != condition]
        buttons.press(title[:80], "close", key=f"where:{condition}", on_click=_ask, args=(others,))
    if not where or read_only():
        return
    if name := _name_of(study, where):
        if buttons.press(f"Forget “{name}”", "bookmark_remove", type="tertiary"):
            store_slice(study, name, ())
            _ask(where)
            st.rerun()
        return
    with st.popover("Save as a slice", icon=":material/bookmark_add:"), st.form("save slice", border=False):
        typed = st.text_input("Name")
        save = st.form_submit_button("Save", type="primary")
        taken = saved_slices(study).get(" ".join(typed.split()))
        if taken:
            st.warning(plain(f"There is already a slice of that name: {' and '.join(taken)}"))
        if st.form_submit_button("Replace it") if taken else save:
            with notices.shown_errors():
                url.update(slice=save_slice(study, units, typed, where), where=None)
                st.rerun()
