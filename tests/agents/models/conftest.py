from types import SimpleNamespace

import pytest
from langgraph.graph import START, StateGraph

from agent_tui_agents.harness import Harness
from agent_tui_agents.models import asking
from agent_tui_agents.settings.schema import Settings


class Node:
    """Awaits calls inside a graph's node, all on one harness, and keeps their events."""

    def __init__(self, settings):
        self.settings, self.events = settings, []
        self.harness = Harness(settings, SimpleNamespace(record_call=lambda visit, call: None))

    async def __call__(self, call):
        results = []

        async def node(state):
            results.append(await call)

        graph = StateGraph(dict).add_node(node).add_edge(START, "node").compile()
        async for event in graph.astream({}, context=self.harness, stream_mode="custom"):
            self.events.append(event)
        return results[0]

    def streamed(self, kind):
        return "".join(e["text"] for e in self.events if e["type"] == "model_text" and e["kind"] == kind)

    def outcomes(self):
        return [event["outcome"] for event in self.events if event["type"] == "model_finished"]


@pytest.fixture
async def node(ollama, workspace, monkeypatch):
    monkeypatch.setattr(asking, "BACKOFF_SECONDS", 0)
    node = Node(Settings(workspace=workspace, host=ollama.url, model="tiny"))
    async with node.harness.cleanup:
        yield node
