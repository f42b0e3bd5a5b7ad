"""Chooses steps under a schema that holds only what is legal now. This works on any model."""

from agent_tui_agents.acting.fences import code_in, prose_in
from agent_tui_agents.acting.readings import is_prose
from agent_tui_agents.acting.turn import Choice, Turn
from agent_tui_agents.context.prompt import in_their_language
from agent_tui_agents.errors import Stop
from agent_tui_agents.gate.arguments import signature
from agent_tui_agents.models.chat import LONGEST_REPLY, VERBATIM, decide, write
from agent_tui_agents.models.schemas import Schema, one_of, record
from agent_tui_agents.state import Message, ToolCall
from agent_tui_agents.tools.base import Args, Param, Tool

ANSWER = "answer"
SHORT_REQUEST = 600  # characters


def prompt(turn: Turn, *closing: str) -> list[Message]:
    if not turn.tools:
        return turn.prompt(turn.role.instructions, *closing)
    tools = "\n".join(f"- {signature(tool)}: {tool.description}" for tool in turn.tools.values())
    files = ", ".join(turn.state.get("nearby", [])) or "none"
    opening = (
        f"{turn.role.instructions}\nFiles: {files}\nTools:\n{tools}\n"
        f"- {ANSWER}(): Reply to me, when you are done or need no tool.\n"
        "Call one tool at a time, as JSON."
    )
    return turn.prompt(opening, *closing)


async def choose(turn: Turn) -> Choice:
    role = turn.role.name
    if options := [_option(tool, turn) for tool in turn.tools.values()]:
        schema = {"anyOf": [*options, record(tool=one_of([ANSWER]))]}
        question = f"If my request is done, choose {ANSWER}. If not, call the next tool."
        args = await decide(role, prompt(turn, _reminder(turn), question), schema, limit=LONGEST_REPLY // 2)
        if (name := args.pop("tool")) != ANSWER:
            return [ToolCall(tool=name, args=await _with_long_text(turn, turn.tools[name], args))]
    return await write(role, prompt(turn, closing_request(turn)), shown=True)


def closing_request(turn: Turn) -> str:
    return f"{_reminder(turn)}\nNow reply to me in plain words, with no JSON.{in_their_language(turn.state)}"


def _reminder(turn: Turn) -> str:
    """A long request stands whole above, and would cost too much to read again at each step."""
    task = turn.state["task"]
    return f"My request: {task}" if len(task) <= SHORT_REQUEST else "My request is above."


def _option(tool: Tool, turn: Turn) -> Schema:
    """A model fills in every option that it is given, so it may leave the sandbox only after a failure."""
    blocked = any(step["call"]["tool"] == "execute" and not step.get("ok") for step in turn.calls)
    properties = {"tool": one_of([tool.name])}
    for name, param in tool.params.items():
        if not _written_apart(tool, param) and (name != "unsandboxed" or blocked):
            properties[name] = param.schema
    required = [name for name in properties if name == "tool" or tool.params[name].required]
    return {"type": "object", "properties": properties, "required": required}


def _written_apart(tool: Tool, param: Param) -> bool:
    return param.long and sum(other.long for other in tool.params.values()) == 1


async def _with_long_text(turn: Turn, tool: Tool, args: Args) -> Args:
    """A file's content comes out better as plain text than inside a JSON string."""
    for name, param in tool.params.items():
        if _written_apart(tool, param):
            args = args | {name: await _long_text(turn, name, " ".join(map(str, args.values())) or tool.name)}
    return args


async def _long_text(turn: Turn, name: str, target: str) -> str:
    request = f"{_reminder(turn)}\nWrite the whole {name} of {target} in one code block, and nothing else."
    for temperature in (0, 0.7):
        reply = await write(turn.role.name, prompt(turn, request), temperature=temperature, options=VERBATIM)
        if reply.cut:
            raise Stop(f"The {name} of {target} was cut off, so it was not used. Ask for less at a time.")
        if text := (prose_in if is_prose(target) else code_in)(reply.text):
            return text
    raise Stop(f"The model gave no {name} for {target}, so nothing was written. Try again.")
