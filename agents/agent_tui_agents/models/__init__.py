"""Access to Ollama."""
