"""The shape of a compiled graph, and that shape as Mermaid text."""

from collections.abc import Iterator
from typing import Any

from agent_tui_graphs.protocol.events import Edge, Topology

NESTING = 8
START, END = "__start__", "__end__"


def empty() -> Topology:
    return {"nodes": [START, END], "edges": [], "subgraphs": {}}


def topology(graph: Any, depth: int = NESTING) -> Topology:
    drawn = graph.get_graph()
    edges: list[Edge] = [
        {"source": edge.source, "target": edge.target, "conditional": edge.conditional}
        for edge in drawn.edges
    ]
    # A remote graph stays a plain node, because drawing it would mean asking its server.
    local = {name: sub for name, sub in graph.get_subgraphs() if hasattr(sub, "get_subgraphs")}
    inner = {name: topology(sub, depth - 1) for name, sub in local.items()} if depth else {}
    return {"nodes": list(drawn.nodes), "edges": edges, "subgraphs": inner}


def mermaid(shape: Topology) -> str:
    return "\n".join(["flowchart TD", *_level(shape, "n", "    ")]) + "\n"


def _level(shape: Topology, prefix: str, indent: str) -> Iterator[str]:
    # Names go in labels only: Mermaid takes a node called `end` or `graph` for a keyword.
    ids = {node: f"{prefix}{number}" for number, node in enumerate(shape["nodes"])}
    for node, key in ids.items():
        label = "".join(char if char.isalnum() or char in " _-." else f"#{ord(char)};" for char in node)
        if node in shape["subgraphs"]:
            yield f'{indent}subgraph {key} ["{label}"]'
            yield from _level(shape["subgraphs"][node], f"{key}_", indent + "    ")
            yield f"{indent}end"
        elif node in (START, END):
            yield f'{indent}{key}(["{node.strip("_")}"])'
        else:
            yield f'{indent}{key}["{label}"]'
    for edge in shape["edges"]:
        arrow = "-.->" if edge["conditional"] else "-->"
        yield f"{indent}{ids[edge['source']]} {arrow} {ids[edge['target']]}"
