"""What the tree graph knows about reasoning."""
