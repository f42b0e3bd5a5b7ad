"""The calls that code makes for a small model before its first step."""

from contextlib import suppress

from agent_tui_agents.acting.intent import subject, wants_change
from agent_tui_agents.acting.turn import Turn
from agent_tui_agents.backends import index
from agent_tui_agents.backends.text import Document
from agent_tui_agents.backends.workspace import is_secret
from agent_tui_agents.context.compaction import output_room
from agent_tui_agents.context.mentions import FILE_NAME
from agent_tui_agents.context.wording import closest_lines, stems
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import current
from agent_tui_agents.state import ToolCall

LINES_BEFORE = 10


def first_calls(turn: Turn, named: list[str]) -> list[ToolCall]:
    """Reads the files that the task names, or else searches, if the task is about the project."""
    task = turn.state["task"][:400]
    if named or (FILE_NAME.search(task) and not turn.role.cites):
        return [_read(path, task, output_room(turn.model)) for path in named[:2]]
    wanted = turn.role.cites or wants_change(task) or _in_the_project(task)
    return [ToolCall(tool="search", args={"query": subject(task).strip()})] if wanted and stems(task) else []


def _in_the_project(task: str) -> bool:
    """Whether one passage of the project holds half of the task's words."""
    if len(words := stems(task)) < 2:
        return False
    found = index.search(current().workspace, task, 4, 600, lambda progress: None)
    return any(len(words & stems(f"{hit.path} {hit.text}")) >= max(2, len(words) / 2) for hit in found)


def _read(path: str, task: str, room: int) -> ToolCall:
    """A long file is opened where it has most in common with the task."""
    call = ToolCall(tool="read_file", args={"path": path})
    with suppress(ToolError, OSError):  # the call itself reports these
        real = current().workspace.resolve(path)
        text = "" if is_secret(path) or is_secret(real.name) else Document.read(real).text
        if len(text) > room and (close := closest_lines(subject(task), text.split("\n"))):
            call["args"] |= {"offset": max(1, close[0] + 1 - LINES_BEFORE), "limit": 3 * LINES_BEFORE}
    return call
