"""A session's log, events and checkpoints on disk."""
