"""The state of the built-in graphs."""

from typing import Any

from langgraph.graph import StateGraph

from agent_tui_agents.harness import Harness
from agent_tui_agents.state import Shared


class Given(Shared, total=False):
    """What a graph starts from. It hands back `Shared`; all else is private to it."""

    member: str  # its name in the team that delegated to it; empty when it runs alone
    files: list[str]
    test: str
    max_attempts: int


Builder = StateGraph[Any, Harness, Any, Any]


def new_graph(state: type[Given]) -> Builder:
    return StateGraph(state, context_schema=Harness, input_schema=Given, output_schema=Shared)
