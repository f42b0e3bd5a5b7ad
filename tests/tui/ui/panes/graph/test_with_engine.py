"""The graph pane on a user's graph, run by the real engine."""

from agent_tui_graphs.protocol.child import ChildLink
from support.ui import running

GRAPH = """
import operator
from typing import Annotated, TypedDict
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

class State(TypedDict):
    topic: str
    found: Annotated[list, operator.add]

tries = []

def split(state): return {}
def search(state): return {"found": [state["topic"]]}
def gather(state): return Command(goto="report")
def report(state):
    tries.append(1)
    if len(tries) == 1:
        raise KeyError("first try")
    return {"topic": "all done"}

graph = StateGraph(State).add_node(split).add_node(search).add_node(gather).add_node(report)
graph.add_edge(START, "split").add_edge("search", "gather").add_edge("report", END)
graph.add_conditional_edges("split", lambda s: [Send("search", {"topic": t}) for t in "abc"], ["search"])
"""


async def test_a_breakpoint_a_fan_out_a_goto_and_a_retry(workspace, ollama):
    (workspace / "mine.py").write_text(GRAPH)
    link = ChildLink({"workspace": str(workspace), "flags": {"graph": f"{workspace}/mine.py:graph"}})
    async with running(link) as ui:
        await ui.see("○ split")
        ui.body.go_to("graph")
        await ui.press("b")
        link.send({"type": "send", "text": "tides"})
        await ui.see("‖ split")
        await ui.press("f5")
        await ui.see("✗ report")
        assert "⇉3" in ui.text
        assert ("gather", "report") in ui.body.panes["graph"].level.lit
        await ui.press("enter")
        await ui.see("KeyError: 'first try'")
        await ui.press("escape")
        await ui.until(lambda: not ui.app.main_screen.activity.running)
        await ui.press("r")
        await ui.see("✓ report")
        await ui.see("topic: all done")
