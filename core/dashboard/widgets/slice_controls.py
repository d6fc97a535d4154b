"""Making a slice on the Examples page. Its conditions are the `where` of the URL."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from ...errors import DataError
from ...paths import read_only
from ...reporting.wording import plain
from ...slices.column import sliced_columns
from ...slices.conditions import LABEL, TEXT, WORDS, Condition, choices_for, matching, parse, subjects
from ...slices.saved import save_slice
from ...store.notes import saved_slices, store_slice
from ...store.read import Study
from ...tasks.base import Units
from . import url

_PATTERN = f"{TEXT} ~ "
_TITLES = {LABEL: "The label", WORDS: "The number of words"}


def asked(study: Study) -> list[str]:
    """A saved slice may also be named by `slice`."""
    return st.query_params.get_all("where") or [
        *saved_slices(study).get(st.query_params.get("slice", ""), ())
    ]


def _ask(where: Sequence[str]) -> None:
    url.update(where=list(dict.fromkeys(where)), slice=None)


def pattern_box(where: Sequence[str]) -> None:
    key, own = "url:pattern", next((each for each in where if each.startswith(_PATTERN)), "")
    st.session_state[key] = own.removeprefix(_PATTERN)

    def changed() -> None:
        typed = st.session_state[key]
        _ask([*(each for each in where if each != own), *([_PATTERN + typed] if typed else [])])

    st.text_input("Text matches", key=key, on_change=changed, placeholder="a pattern, like refund|charged?")


def usable(study: Study, units: Units, where: Sequence[str]) -> bool:
    """Says why not."""
    try:
        matching(study, units, where)
    except DataError as error:
        st.error(plain(str(error)), icon=":material/error:")
        return False
    return True


def builder(study: Study, where: Sequence[str]) -> None:
    """A condition on the label, the length or a column of the file."""
    named = dict.fromkeys([*sliced_columns(study), *subjects(study)])
    offered = [name for name in named if name != TEXT]
    subject = st.selectbox("Narrow by", offered, format_func=lambda name: _TITLES.get(name, name))
    values, is_ordered = choices_for(study, subject)
    with st.form(f"condition:{subject}", border=False, clear_on_submit=True):
        key = f"condition:{subject}"
        if is_ordered:
            with st.container(horizontal=True):
                st.text_input("From", key=f"{key}:>=", placeholder=values[0], width=130)
                st.text_input("To", key=f"{key}:<=", placeholder=values[-1], width=130)
        else:
            st.multiselect("Is one of", values, key=f"{key}:=", accept_new_options=True)

        def add() -> None:
            signs = (">=", "<=") if is_ordered else ("=",)
            given = {sign: st.session_state[f"{key}:{sign}"] for sign in signs}
            new = (
                Condition(subject, sign, value)
                for sign, own in given.items()
                for value in (filter(None, [own.strip()]) if is_ordered else own)
            )
            _ask([*where, *map(str, new)])

        st.form_submit_button("Add", on_click=add, icon=":material/add:")


def pick_saved(study: Study, where: Sequence[str]) -> None:
    if saved := saved_slices(study):
        current = next((name for name, own in saved.items() if list(own) == where), "")
        st.session_state["url:slice"] = current
        st.selectbox(
            "Your slices",
            ["", *saved],
            format_func=lambda name: name or "None",
            key="url:slice",
            on_change=lambda: url.update(slice=st.session_state["url:slice"], where=None),
        )


def chips(study: Study, units: Units, where: Sequence[str]) -> None:
    """Each condition with a way to remove it, and a way to save them all."""
    for condition in dict.fromkeys(where):
        title = condition
        with suppress(DataError):
            title = parse(study, condition).title
        others = [each for each in where if each != condition]
        st.button(
            plain(title[:80]), f"where:{condition}", icon=":material/close:", on_click=_ask, args=(others,)
        )
    if not where or read_only():
        return
    name = next((name for name, own in saved_slices(study).items() if list(own) == where), None)
    if name is not None:
        if st.button(plain(f"Forget “{name}”"), icon=":material/bookmark_remove:", type="tertiary"):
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
            try:
                url.update(slice=save_slice(study, units, typed, where), where=None)
            except DataError as error:
                st.error(plain(str(error)))
            else:
                st.rerun()
