"""Work that the user orders directly: `/compact` and `/save`."""

from langgraph.graph import START, StateGraph

from agent_tui_agents.context.compaction import compact
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.harness import Harness
from agent_tui_agents.state import Update
from agent_tui_graphs.patterns.reflection.assignment import to_save
from agent_tui_graphs.patterns.reflection.files import save
from agent_tui_graphs.patterns.state import Builder, Given


class State(Given, total=False):
    chore: str
    path: str


async def chore(state: State) -> Update:
    if state["chore"] == "compact":
        update = await compact("assistant", state, stack(state))
        return update | {
            "answer": "Compacted." if update else "Nothing to compact.",
            "failed": False,
            "parts": [],
        }
    text = to_save(state)
    outcome, path = await save("writer", state["path"], text), state["path"]
    note = f"Saved to {path}." if outcome["ok"] else f"Not saved to {path}. {outcome['text']}"
    return {"answer": note, "failed": not outcome["ok"], "parts": []}


def build() -> Builder:
    graph: Builder = StateGraph(State, context_schema=Harness)
    return graph.add_node(chore).add_edge(START, "chore")
