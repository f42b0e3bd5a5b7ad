"""One folder a graph: graph.py shows the pattern, and its helpers lie beside it."""
