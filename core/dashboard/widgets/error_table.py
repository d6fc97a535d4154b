"""The examples that a model gets wrong, as a table that sorts by any column."""

import pandas as pd
import streamlit as st

from ...analysis.browse import View
from ...analysis.export import apart_from, example_columns
from ...scoring import Array
from ...slices.column import column_names

MOST_ROWS = 2000
_MOST_COLUMNS = 8  # of the file's own
_WIDEST = 160  # pixels


def show(view: View, chosen: Array) -> None:
    study, shown = view.study, chosen[:MOST_ROWS]
    found = example_columns(view, shown)

    def named(key: str) -> list[str]:
        return found.get(f"{key}_name", found[key])

    texts = {name.capitalize(): found[name] for name in ("text", "text_b", "span") if name in found}
    columns = {"#": found["example"], **texts, "Gold": named("label"), "Wrong": view.misses[shown].tolist()}
    config = {
        "Text": st.column_config.TextColumn(width=340),
        "Wrong": st.column_config.NumberColumn(help="How many of these models get it wrong."),
    }
    for key in view.judges:
        name, wrong = study.contender(key).name, view.outcomes[key].wrong[shown]
        columns[name] = [str(said) if missed else "✓" for said, missed in zip(named(key), wrong, strict=True)]
        # Left alone, the grid would size it by its first rows, which may all be right.
        longest = max(map(len, (name, *columns[name])))
        config[name] = st.column_config.TextColumn(width=min(_WIDEST, 20 + 7 * longest))
        if sure := found.get(f"{key}_confidence"):
            columns[f"{name} is sure"] = sure
            config[f"{name} is sure"] = st.column_config.NumberColumn("Sure", format="percent", step=0.01)
    own = {name: found[name] for name in column_names(study)[:_MOST_COLUMNS] if name in found}
    frame = pd.DataFrame(columns | apart_from(own, columns))
    st.dataframe(frame, hide_index=True, column_config=config, height=520, row_height=30)
    if len(chosen) > MOST_ROWS:
        st.caption(f"These are the first {MOST_ROWS:,}. The download has all {len(chosen):,}.")
