import difflib

from hypothesis import given
from hypothesis import strategies as st

from agent_tui.ui.render.diff import parse, tally
from agent_tui.ui.render.document import document

LINES = st.lists(
    st.sampled_from(["a", "", "-- comment", "++ b/x", "@@ -1 +1 @@", "index 1", " b"]), max_size=12
)


@given(LINES, LINES)
def test_every_line_is_shown_with_its_number(old, new):
    diff = "\n".join(difflib.unified_diff(old, new, "a/f", "b/f", lineterm="", n=99)) + "\n"
    rows = list(parse(diff))
    if old != new:
        assert [row.text for row in rows if row.kind in ("-", " ")] == old
        assert [(row.number, row.text) for row in rows if row.kind in ("+", " ")] == list(enumerate(new, 1))


def test_a_new_file_is_named_and_counted():
    diff = "--- /dev/null\n+++ b/x.py\n@@ -0,0 +1,2 @@\n+a = 1\n+b = '\x1b'\n"
    shown = [row.text.rstrip() for part in document(diff, "diff") for row in part(40)]
    assert shown == ["x.py (new)", "1 + a = 1", "2 + b = '␛'"]
    assert tally(diff) == "+2 −0"
