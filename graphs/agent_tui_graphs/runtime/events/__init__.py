"""LangGraph's stream, turned into our events."""
