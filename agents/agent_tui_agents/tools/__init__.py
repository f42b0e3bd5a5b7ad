"""What the model sees of the backends."""
