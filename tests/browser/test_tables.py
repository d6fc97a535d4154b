"""Tables under the pages' style sheet, with no server."""

from core.analysis.decision import Decision, Terms
from core.reporting import ladder
from core.reporting.markup import STYLE
from core.store.library import open_study


def test_a_phone_has_room_for_the_ladders_names(page):
    table = ladder.table(Decision(open_study("banking77"), Terms())).html()
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(f"<style>{STYLE.read_text(encoding='utf-8')} body {{ margin: 32px }}</style>{table}")
    name = page.get_by_role("cell", name="Fine-tuned MiniLM cut to 4 layers")
    assert name.bounding_box()["width"] >= 110
