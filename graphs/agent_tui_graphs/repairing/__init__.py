"""The parts of the repair graph: reading failures, finding code, proposing and trying changes."""
