"""Leads a small model through the commonest jobs, where a free choice of tool mostly goes wrong.

The request's wording says which job it is. When it says nothing, the model chooses from every tool.
"""

import re
from contextlib import suppress
from difflib import ndiff

from agent_tui_agents.acting import passages
from agent_tui_agents.acting.turn import Choice, Turn
from agent_tui_agents.context.mentions import FILE_NAME
from agent_tui_agents.context.prompt import in_their_language, stack
from agent_tui_agents.context.wording import stems
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import VERBATIM, write
from agent_tui_agents.state import ToolCall
from agent_tui_agents.tools.base import Args, Caller

_ASKED = r"(?:^|[,.:;] |\b(?:please|you|and|then) )(?:{})\b"
_CREATES = re.compile(_ASKED.format("create|write|make|add|put|save") + "|만들|创建", re.I)
_CHANGES = re.compile(
    _ASKED.format(
        "add|change|set|edit|update|fix|make|rename|replace|raise|lower|increase|reduce|bump|remove"
    )
    + "|바꿔|변경|수정|추가|修改|改成",
    re.I,
)
_RUNS = re.compile(_ASKED.format("run|execute") + "|실행|运行", re.I)
QUESTION = re.compile(r"[?？]\s*$|^(what|which|where|how|why|explain|describe)\b", re.I)
MOST_TRIES = 2


def wants_change(task: str) -> bool:
    return _CHANGES.search(task) is not None


def subject(task: str) -> str:
    """The words that say where to look. In "set X to 5" and "add 5 to X", the 5 is not there yet."""
    text = FILE_NAME.sub("", task)
    if verb := _CHANGES.search(text):
        what, *where = re.split(r"\b(?:to|after|before)\b", text[verb.end() :], maxsplit=1)
        text = text[: verb.start()] + (where[0] if where and verb[0].lower().endswith("add") else what)
    return re.sub(r"\S+ instead of", "", text) if stems(text) else task


async def choose(turn: Turn) -> Choice | None:
    """None leaves the choice to the model."""
    task = turn.state["task"][:400]
    if any(step["role"] == "user" for step in turn.state.get("steps", [])):
        return None  # steering has changed the job
    writes = turn.writes
    if not writes or (
        len(writes) < MOST_TRIES and not writes[-1].get("ok") and not writes[-1].get("refused")
    ):
        if change := _change(turn, task):
            return [change]
    elif writes[-1].get("ok") and not _RUNS.search(task) and len(FILE_NAME.findall(task)) <= len(writes):
        changed = _changed_lines(writes[-1]["call"]["args"])
        request = f"{changed}\nThat is done. Confirm it in one short sentence.{in_their_language(task)}"
        return await _reply(turn, request)
    if turn.state.get("sources") and QUESTION.search(task) and not (writes or _RUNS.search(task)):
        found = "\n\n".join(step["text"] for step in turn.calls)
        request = f"{found}\n\nFrom the text above, answer briefly: {task}{in_their_language(task)}"
        return await _reply(turn, request)
    return None


async def _reply(turn: Turn, request: str) -> Choice:
    return await write(
        turn.role.name, stack(turn.state, request), shown=True, temperature=0, options=VERBATIM
    )


def _changed_lines(edit: Args) -> str:
    lines = ndiff(edit.get("old", "").split("\n"), edit.get("new", "").split("\n"))
    return "\n".join(
        f"{'Before' if row[0] == '-' else 'Now'}: {row[1:].strip()}" for row in lines if row[0] in "+-"
    )


def _change(turn: Turn, task: str) -> ToolCall | None:
    known = {name for path in turn.state.get("nearby", []) for name in (path, path.rpartition("/")[2])}
    named = FILE_NAME.findall(task)
    if "write_file" in turn.tools and _CREATES.search(task) and len(named) == 1 and named[0] not in known:
        return ToolCall(tool="write_file", args={"path": named[0]})
    if "edit_file" not in turn.tools or not wants_change(task):
        return None
    if not (offered := passages.lines_to_offer(subject(task), turn.state.get("sources", {}))):
        return None
    path, lines = next(iter(offered.items()))
    return ToolCall(tool="edit_file", args={"path": path, "old": lines[0]})


async def rewrite(turn: Turn, path: str, line: str) -> Args:
    """A rewrite that changes nothing, or breaks the file's syntax, is asked for again."""
    old = passages.passage_around(path, line, turn.state["sources"])
    request = (
        f"Here is part of {path}:\n```\n{old}\n```\n{turn.state['task'][:400]}\n"
        "Reply with this part, changed as I asked, in a code block."
    )
    for temperature in (0, 0.7, 1):
        reply = await write(
            turn.role.name,
            stack(turn.state, request),  # without its steps, which a small model would copy from
            limit=len(old) + 400,
            temperature=temperature + 0.3 * any(not step.get("ok") for step in turn.calls),
            options=VERBATIM,
            enough=lambda text: text.count("```") > 1,
        )
        args = {
            "path": path,
            "old": old,
            "new": passages.fitted(old, passages.unfenced(reply.text), turn.state["task"]),
        }
        with suppress(ToolError):
            action = turn.tools["edit_file"].prepare(args, Caller(current(), turn.role.name, turn.state))
            if not reply.cut and "warning" not in action:
                return args
    return {"path": path, "old": old, "new": old}
