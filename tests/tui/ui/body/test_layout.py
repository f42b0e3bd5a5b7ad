import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui.ui.state.arrangement import Arrangement
from support.ui import OPENED, READY, RecordingLink, running

DRAFT = {"type": "draft", "round": 1, "text": "A first draft."}
THOUGHT = {"type": "thought", "id": "0", "parent": None, "text": "Where?", "status": "current"}


def visible(ui):
    return [name for name in ("conversation", *ui.body.panes) if ui.body.view(name).display]


@given(st.integers(20, 400), st.integers(8, 120), st.booleans())
def test_the_slots_fill_the_screen_without_overlapping(width, height, maximised):
    slots = Arrangement(["graph", "a", "b", "c"], maximised=maximised).slots(width, height, below=0)
    cells = [(x + i, y + j) for (x, y, w, h), _, _ in slots for i in range(w) for j in range(h)]
    assert len(cells) == len(set(cells)) == width * (height - 2)


@pytest.mark.parametrize(
    ("size", "panes"),
    [
        ((80, 24), ["conversation"]),
        ((120, 35), ["conversation", "graph", "reflection"]),
        ((200, 60), ["conversation", "graph", "reflection", "tree"]),
    ],
)
async def test_wider_terminals_show_more_panes(size, panes):
    async with running(RecordingLink(READY | {"graph": "supervisor"}, OPENED), size) as ui:
        assert visible(ui) == panes


async def test_tabs_at_80_columns_keep_the_prompt_and_escape_comes_home():
    async with running(size=(80, 24)) as ui:
        await ui.press("tab", "tab")
        assert (visible(ui), ui.body.focused_view) == (["graph"], "graph")
        assert "Give a task" in ui.text
        await ui.press("escape")
        assert (visible(ui), ui.app.focused, ui.link.sent) == (["conversation"], ui.body.prompt, [])


async def test_the_lower_pane_follows_the_run_unless_pinned():
    async with running() as ui:
        await ui.emit(THOUGHT)
        assert visible(ui)[-1] == "tree"
        await ui.press("f4")
        await ui.emit(DRAFT)
        assert visible(ui)[-1] == "tree"
        assert "pinned" in ui.text


async def test_any_pane_can_be_maximised():
    async with running() as ui:
        await ui.send("/pane plan")
        await ui.press("f2")
        assert (visible(ui), ui.body.panes["plan"].region.width) == (["plan"], 120)
        await ui.press("f2")
        assert visible(ui) == ["conversation", "graph", "plan"]
