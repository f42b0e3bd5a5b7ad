"""The one way to a side effect."""
