"""A server's drawing of a graph, as a topology."""

from typing import Any

from agent_tui_graphs.protocol.events import Edge, Topology
from agent_tui_graphs.runtime.sources.topology import END, NESTING, START


def nested(outline: Any, flattened: Any) -> Topology:
    """`flattened` has the subgraphs spliced in, with IDs such as `team:coder`. Only `outline` keeps the
    top level exact: once spliced, a subgraph's edge to itself looks like one of its own.
    """
    top = _level(outline, "", depth=0)
    return top | {"subgraphs": _subgraphs(flattened, "", top["nodes"], NESTING)}


def _subgraphs(drawing: Any, prefix: str, names: list[str], depth: int) -> dict[str, Topology]:
    ids = [str(node["id"]) for node in drawing["nodes"]]
    return {
        name: _level(drawing, f"{prefix}{name}:", depth - 1)
        for name in names
        if depth and any(each.startswith(f"{prefix}{name}:") for each in ids)
    }


def _level(drawing: Any, prefix: str, depth: int) -> Topology:
    def name(node: object, outside: str) -> str:
        return str(node).removeprefix(prefix).partition(":")[0] if str(node).startswith(prefix) else outside

    named = dict.fromkeys(name(node["id"], START) for node in drawing["nodes"])
    nodes = [START, *(each for each in named if each not in (START, END)), END]
    edges: dict[tuple[str, str], Edge] = {}
    for edge in drawing["edges"]:
        source, target = name(edge["source"], START), name(edge["target"], END)
        inside = [str(edge[end]).startswith(prefix) for end in ("source", "target")]
        within_a_subgraph = source == target and edge["source"] != prefix + source
        if any(inside) and not within_a_subgraph and target != START and source != END:
            conditional = all(inside) and bool(edge.get("conditional"))
            edges[source, target] = {"source": source, "target": target, "conditional": conditional}
    return {
        "nodes": nodes,
        "edges": [*edges.values()],
        "subgraphs": _subgraphs(drawing, prefix, nodes, depth),
    }
