"""Members who hand work to each other."""
