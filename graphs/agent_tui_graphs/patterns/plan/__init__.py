"""Plans steps, then carries them out."""
