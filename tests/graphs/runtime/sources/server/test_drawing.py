import pytest
from langgraph.graph import START, MessagesState, StateGraph

from agent_tui_graphs import build_graph
from agent_tui_graphs.runtime.sources.server.drawing import nested
from agent_tui_graphs.runtime.sources.topology import topology


def as_served(graph):
    return nested(graph.get_graph().to_json(), graph.get_graph(xray=True).to_json())


def outline(shape):
    edges = {(edge["source"], edge["target"]) for edge in shape["edges"]}
    return set(shape["nodes"]), edges, {name: outline(inner) for name, inner in shape["subgraphs"].items()}


@pytest.mark.parametrize("name", ["reflection", "supervisor", "hierarchy"])
def test_a_served_graph_has_the_shape_that_it_has_here(name):
    graph = build_graph(name)
    assert outline(as_served(graph)) == outline(topology(graph))


def test_a_subgraph_that_leads_to_itself_keeps_that_edge():
    inner = (
        StateGraph(MessagesState)
        .add_sequence([(name, lambda state: {}) for name in "ab"])
        .add_edge(START, "a")
        .compile()
    )
    graph = StateGraph(MessagesState).add_node("team", inner).add_edge(START, "team")
    graph.add_conditional_edges("team", lambda state: "team", ["team", "__end__"])
    assert {"source": "team", "target": "team", "conditional": True} in as_served(graph.compile())["edges"]
