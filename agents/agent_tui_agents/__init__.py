"""What one agent can do."""
