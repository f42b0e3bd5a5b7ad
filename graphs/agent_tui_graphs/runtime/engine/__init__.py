"""The engine's process, and the commands and queries that it answers."""
