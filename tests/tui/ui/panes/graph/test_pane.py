from contextlib import asynccontextmanager

from agent_tui_agents.errors import Stop
from support.panes import TEAM, finished, ladder, ran, run_ended, started, topology
from support.ui import OPENED, READY, RecordingLink, running

CALL = {
    "model": "tiny",
    "messages": [{"role": "user", "content": "Who is [/next]?"}],
    "reply": '{"to": "coder"}',
}
IN_CODER = [*ran("supervisor"), started("coder"), started("coder/model")]


@asynccontextmanager
async def graph_pane(shape=TEAM, size=(120, 35), **results):
    link = RecordingLink(READY | {"graph": "team", "topology": shape}, OPENED, **results)
    async with running(link, size) as ui:
        ui.body.go_to("graph")
        await ui.see("start")
        yield ui


async def test_it_follows_the_run_into_a_subgraph_and_out_again():
    async with graph_pane() as ui:
        await ui.emit(*IN_CODER)
        await ui.see("team › coder")
        assert "● model" in ui.text
        await ui.emit(finished("coder/model"), finished("coder"), started("supervisor"))
        await ui.see("✓ coder")
        assert "● supervisor" in ui.text
        assert "1× 1.5s" in ui.text


async def test_a_served_pattern_is_shown_without_the_node_around_it():
    async with graph_pane(topology("START>team team>END", team=TEAM)) as ui:
        assert "researcher" in ui.text
        await ui.emit(started("team"), started("team/coder"), started("team/coder/model"))
        await ui.see("Graph · team › coder")
        await ui.emit(finished("team/coder/model"), finished("team/coder"), finished("team"), run_ended())
        await ui.see("✓ coder")


async def test_once_the_user_moves_it_stays_until_told_to_follow():
    async with graph_pane() as ui:
        await ui.emit(*IN_CODER)
        await ui.press("backspace")
        await ui.emit(finished("coder/model"), started("coder/tools"))
        assert "● coder" in ui.text
        await ui.press("f")
        await ui.see("● tools")


async def test_a_breakpoint_is_set_inside_a_subgraph_and_taken_off():
    async with graph_pane() as ui:
        await ui.press("down", "space", "b")
        assert ui.link.sent == [{"type": "breakpoints", "nodes": [["thinker", "model"]]}]
        assert "◉" in ui.text
        await ui.press("b")
        assert ui.link.sent[-1]["nodes"] == []
        assert "◉" not in ui.text


async def test_the_inspector_shows_each_visit_with_its_prompt_and_raw_reply():
    def visit(visit):
        return {"input": {"task": f"task of {visit}"}, "output": {"next": "coder"}, "calls": [CALL]}

    async with graph_pane(visit=visit) as ui:
        for id in ("first", "second"):
            await ui.emit(started("supervisor", id), finished("supervisor", id))
        await ui.press("enter")
        await ui.see("task of second")
        assert all(text in ui.text for text in ("Who is [/next]?", '{"to": "coder"}', "next: coder"))
        await ui.press("left")
        await ui.see("task of first")


async def test_a_failed_node_shows_its_traceback_and_can_be_retried():
    async with graph_pane(visit=Stop("That visit was not kept.")) as ui:
        failure = finished("supervisor", outcome="error", traceback="KeyError: 'route'")
        await ui.emit(started("supervisor"), failure, run_ended("failed"))
        await ui.see("✗ supervisor")
        await ui.press("enter")
        await ui.see("That visit was not kept.")
        assert "KeyError: 'route'" in ui.text
        await ui.press("escape", "r")
        assert ui.link.sent == [{"type": "continue"}]


async def test_a_long_graph_scrolls_to_the_active_node():
    async with graph_pane(ladder(50), size=(80, 24)) as ui:
        assert "n48" not in ui.text
        await ui.emit(*ran("n0", *(f"n{number}" for number in range(1, 48))), started("n48"))
        await ui.see("● n48")


async def test_a_fan_out_shows_how_many_are_done():
    async with graph_pane() as ui:
        await ui.emit(*(started("answer", id) for id in "abc"), finished("answer", "a"))
        await ui.see("⇉ 1 of 3")
