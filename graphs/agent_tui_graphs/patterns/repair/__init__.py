"""Changes code until a command passes."""
