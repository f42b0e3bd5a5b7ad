"""How agents are wired and run."""
