"""One tool-using agent, and its subagents."""
