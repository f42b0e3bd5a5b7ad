"""A session's past: its timeline, and the state at each checkpoint."""
