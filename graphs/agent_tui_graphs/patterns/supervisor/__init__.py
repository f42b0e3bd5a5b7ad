"""A supervisor over members."""
