"""What does the work: files, processes, the web."""
