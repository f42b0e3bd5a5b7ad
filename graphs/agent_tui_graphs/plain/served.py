"""What a langgraph.json points at, since a server looks for its graphs in a file."""

from agent_tui_graphs import agent, hierarchy, network, plan, reflection, repair, supervisor, tree

__all__ = ["agent", "hierarchy", "network", "plan", "reflection", "repair", "supervisor", "tree"]
