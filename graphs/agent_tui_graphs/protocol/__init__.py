"""Commands in, events out. Imports nothing heavy, so front ends start quickly."""
