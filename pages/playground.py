"""What does each model make of a text of your own?"""

import streamlit as st

from core.display import live_cards, markup, wording
from core.paths import is_bundled
from core.serving import live
from core.store.library import bundled_name
from core.ui import controls, playground_controls, url
from core.ui.shell import current_study

study = current_study()
question = f"{study.dataset.title} · What do the models make of your text?"
keys = [key for key in live.available(study) if study.contender(key).family != "majority"]
if not keys and is_bundled(study.path):
    lede = "Try the sample, or train this study here with the command below."
    st.html(markup.headline(question, "The reference studies are bundled without their models.", lede))
    st.page_link(
        controls.page_file("playground"),
        label="Play with the sample",
        icon=":material/arrow_forward:",
        query_params={"study": bundled_name("sample")},
    )
    st.code(study.manifest.commands[0], language="bash", wrap_lines=True)
    st.stop()
study.require_text()
if not keys:
    st.html(
        markup.headline(
            question, "This study has no full-size model yet.", "Finish it, or extend it to all the rows."
        )
    )
    st.stop()

top = st.empty()
top.html(
    markup.headline(
        question, "Type a text, or change this test example.", "The models load when you first ask."
    )
)
number = min(url.number("example") or 1, study.dataset.rows["test"])
original = playground_controls.stored_example(study, number)
example = playground_controls.pick_example(study, original)

if example is not None:
    found = {}
    for key in keys:
        with st.spinner(wording.plain(f"Asking {study.contender(key).name}. Its first answer loads it.")):
            found[key] = playground_controls.explain(study, key, example)
    heading, wrong = "Your text", dict[str, bool]()
    if example is original:
        gold, wrong = live.judge(study, number - 1, example, found)
        heading = (
            f"Test example #{number} · Gold: {live_cards.answer_text(study, gold)} · A filled square is wrong"
        )
    top.html(markup.headline(question, live_cards.live_finding(study, found)))
    st.html(live_cards.live_card(study, example, found, wrong, heading))
    st.html(markup.note(live_cards.live_note(study, found)))
