"""What the reflection graph knows about writing."""
