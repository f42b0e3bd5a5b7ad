"""How agents are wired and run. The graphs named here take and return `messages`; see docs/library.md."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent_tui_graphs.plain.graph import PlainGraph, build_graph

    agent: PlainGraph
    hierarchy: PlainGraph
    network: PlainGraph
    plan: PlainGraph
    reflection: PlainGraph
    repair: PlainGraph
    supervisor: PlainGraph
    tree: PlainGraph

__all__ = [
    "agent",
    "build_graph",
    "hierarchy",
    "network",
    "plan",
    "reflection",
    "repair",
    "supervisor",
    "tree",
]


def __getattr__(name: str) -> Any:
    """Builds a graph when it is first named, so that importing `protocol` does not load LangChain."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from agent_tui_graphs.plain.graph import build_graph

    globals()[name] = build_graph if name == "build_graph" else build_graph(name)
    return globals()[name]
