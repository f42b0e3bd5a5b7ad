"""What the plan graph knows about plans."""
