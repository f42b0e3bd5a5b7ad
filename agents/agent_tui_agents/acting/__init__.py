"""How an agent chooses its next step and accounts for its answer."""
