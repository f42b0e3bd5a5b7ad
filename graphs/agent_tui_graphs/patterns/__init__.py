"""One module a graph."""
