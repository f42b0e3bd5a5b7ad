"""Leads a small model through the commonest jobs, where a free choice of tool mostly goes wrong.

The request's wording says which job it is. When it says nothing, the model chooses from every tool.
"""

from contextlib import suppress

from agent_tui_agents.acting import intent, passages
from agent_tui_agents.acting.turn import Choice, Turn
from agent_tui_agents.context.mentions import FILE_NAME
from agent_tui_agents.context.prompt import in_their_language, stack
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import current
from agent_tui_agents.models.call import Reply
from agent_tui_agents.models.chat import VERBATIM, write
from agent_tui_agents.state import ToolCall
from agent_tui_agents.tools.base import Args, Caller

MOST_TRIES = 2
PROSE = (".txt", ".md", ".rst", ".csv", ".tsv")  # asked for a code block, a model writes a program


async def choose(turn: Turn) -> Choice | None:
    """None leaves the choice to the model."""
    task, writes = turn.state["task"][:400], turn.writes
    if any(step["role"] == "user" for step in turn.state.get("steps", [])):
        return None  # steering has changed the job
    if not writes or (
        len(writes) < MOST_TRIES and not writes[-1].get("ok") and not writes[-1].get("refused")
    ):
        if change := _change(turn, task):
            return [change]
    elif _all_written(turn, task) and not intent.wants_run(task):
        # The diff has been shown. Asked to sum it up, a small model parrots it or claims more than it did.
        return Reply(call="", text="Done.", ending="stop")
    if (command := intent.command(task)) and "execute" in turn.tools:
        return await _run(turn, task, command)
    if turn.state.get("sources") and intent.asks(task) and not (writes or intent.wants_run(task)):
        found = "\n\n".join(step["text"] for step in turn.calls)
        request = f"{found}\n\nFrom the text above, answer briefly: {task}{in_their_language(task)}"
        return await _reply(turn, request)
    return None


def _all_written(turn: Turn, task: str) -> bool:
    """A request for a new file names others only to draw on them."""
    new = intent.new_files(task, turn.state.get("nearby", [])) if not intent.wants_change(task) else []
    return bool(turn.writes[-1].get("ok")) and len(new or FILE_NAME.findall(task)) <= len(turn.writes)


async def _run(turn: Turn, task: str, command: str) -> Choice | None:
    """The user's own command runs once, after any change that they asked for."""
    if intent.wants_change(task) and not (turn.writes and _all_written(turn, task.replace(command, ""))):
        return None
    ran = next((step for step in turn.calls if step["call"]["tool"] == "execute"), None)
    if not ran:
        return [ToolCall(tool="execute", args={"command": command})]
    request = f"`{command}` gave:\n{ran['text']}\n\nSay briefly what that shows.{in_their_language(task)}"
    return await _reply(turn, request)


async def _reply(turn: Turn, request: str) -> Choice:
    return await write(
        turn.role.name, stack(turn.state, request), shown=True, temperature=0, options=VERBATIM
    )


def _change(turn: Turn, task: str) -> ToolCall | None:
    if "write_file" in turn.tools and (new := intent.new_files(task, turn.state.get("nearby", []))):
        return ToolCall(tool="write_file", args={"path": new[0]})
    if "edit_file" not in turn.tools or not intent.wants_change(task):
        return None
    if not (offered := passages.lines_to_offer(intent.subject(task), turn.state.get("sources", {}))):
        return None
    path, lines = next(iter(offered.items()))
    return ToolCall(tool="edit_file", args={"path": path, "old": lines[0]})


async def rewrite(turn: Turn, path: str, line: str) -> Args:
    """A rewrite that changes nothing, breaks the file's syntax or is a script is asked for again."""
    old = passages.passage_around(path, line, turn.state["sources"])
    tag = "text" * path.lower().endswith(PROSE)
    form = "between ```text and ```" if tag else "in a code block"
    request = (
        f"Here is part of {path}:\n```{tag}\n{old}\n```\n{turn.state['task'][:400]}\n"
        f"Reply with this {tag or 'part'}, changed as I asked, {form}."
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
            if not (reply.cut or "warning" in action or passages.is_script(path, old, args["new"])):
                return args
    return {"path": path, "old": old, "new": old}
