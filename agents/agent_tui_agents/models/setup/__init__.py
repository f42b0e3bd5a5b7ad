"""Getting a server and a model onto this machine."""
