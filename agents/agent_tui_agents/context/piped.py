"""Piped input travels at the end of the task's message, so that any graph gets it."""

from collections.abc import Mapping
from typing import Any

START, END = "\n\n<stdin>\n", "\n</stdin>"
TABLE = "scratch:stdin.csv"  # where piped input that is a table is kept whole


def joined(task: str, piped: str) -> str:
    return f"{task}{START}{piped}{END}" if piped else task


def split(message: str) -> tuple[str, str]:
    """The task, and the input."""
    task, _, rest = message.partition(START)
    return (task, rest.removesuffix(END)) if rest.endswith(END) else (message, "")


def given(state: Mapping[str, Any]) -> str:
    """The input of a message that is not yet answered, if one has any."""
    for item in reversed(state.get("transcript", [])):
        if item["role"] == "assistant":
            break
        if item["role"] == "user" and (text := split(item["text"])[1]):
            return text
    return ""


def tables(state: Mapping[str, Any]) -> dict[str, str]:
    """The piped table's text by its path, if there is one."""
    scratch = state.get("scratch", {})
    return {TABLE: scratch[TABLE]} if TABLE in scratch and given(state) else {}
