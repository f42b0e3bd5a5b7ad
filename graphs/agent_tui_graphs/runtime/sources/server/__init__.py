"""Graphs that run on a LangGraph server, reached through its official SDK."""
