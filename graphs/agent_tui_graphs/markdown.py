"""Quotes outside text in Markdown."""

import re


def fenced(text: str, language: str) -> str:
    """The fence is longer than any run of backticks inside, so the text cannot close it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"
