"""All that depends on the model server. `exchange` is what any adapter speaks; Ollama's is the only one."""

from agent_tui_agents.models.server.ollama import Server

__all__ = ["Server"]
