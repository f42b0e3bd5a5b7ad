"""Running one graph: steps, approvals, the debugger."""
