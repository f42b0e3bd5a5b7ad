"""Searches a tree of thoughts."""
