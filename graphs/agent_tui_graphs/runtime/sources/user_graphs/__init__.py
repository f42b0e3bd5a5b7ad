"""The user's own graph: finding it, loading it and following it."""
