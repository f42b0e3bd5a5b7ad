"""The patterns as ordinary LangGraph graphs, for a script, another graph or a server."""
