"""Turns text into styled terminal lines."""
