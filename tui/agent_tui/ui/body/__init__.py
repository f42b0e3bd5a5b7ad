"""The parts of the main screen, and their places."""
