"""Starts Aegra, a LangGraph server, with our graphs on it. Aegra does all the queueing and taking over."""
