"""A task, or the material for one, on standard input."""

import os
import select
import sys
import time

from agent_tui.cli.terminal import DIM, YELLOW, tell
from agent_tui_agents.backends.encoding import decoded, encoding_of
from agent_tui_agents.context import piped
from agent_tui_agents.errors import Stop, UsageError

MAX_BYTES = 1024 * 1024
PATIENCE_SECONDS = 2


def task_with_input(words: list[str], timeout: float | None) -> str:
    """A last word `-` waits for the input, however late it starts."""
    wanted = words[-1:] == ["-"]
    task = " ".join(words[:-1] if wanted else words).strip()
    if not wanted and (not task or sys.stdin.isatty()):
        return task
    # Many programs leave a pipe open to what they start, and never write to it.
    if not wanted and not _has_data(PATIENCE_SECONDS):
        tell("Nothing came on standard input, so the task goes alone. To wait, put - after it.", YELLOW)
        return task
    text = _text(_read_to_end(timeout))
    return piped.joined(task, text.strip("\n")) if task and text.strip() else task or text.strip()


def _has_data(seconds: float | None) -> bool:
    return bool(select.select([sys.stdin], [], [], seconds)[0])


def _read_to_end(timeout: float | None) -> bytes:
    """A part of the input would give a wrong answer, so a pause does not end it."""
    data, began, told = bytearray(), time.monotonic(), sys.stdin.isatty()
    while len(data) <= MAX_BYTES:
        left = timeout - (time.monotonic() - began) if timeout else float("inf")
        if left <= 0:
            raise Stop(f"Standard input did not end in {timeout:g} seconds (--timeout). Close the pipe.")
        if _has_data(min(left, PATIENCE_SECONDS)):
            if not (more := os.read(sys.stdin.fileno(), 65536)):
                return bytes(data)
            data += more
        elif not told:
            tell("Waiting for the end of standard input.", DIM)
            told = True
    raise UsageError("Standard input is larger than 1 MB. Put it in a file, and name that in the task.")


def _text(data: bytes) -> str:
    if not data:
        return ""
    if not (encoding := encoding_of(data)):
        raise UsageError("Standard input is not text. Put it in a file, and name that in the task.")
    return decoded(data, encoding)
