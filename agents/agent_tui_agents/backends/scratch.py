"""Scratch files live in graph state. Their keys there include the prefix."""

PREFIX = "scratch:"


def is_scratch(path: str) -> bool:
    return path.lower().startswith(PREFIX)


def scratch_key(path: str) -> str:
    return PREFIX + path[len(PREFIX) :].lstrip("/ ")
