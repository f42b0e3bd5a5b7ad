"""Chooses steps under a schema that holds only what is legal now. This works on any model."""

from agent_tui_agents.acting import guided, passages
from agent_tui_agents.acting.turn import Choice, Turn
from agent_tui_agents.context.prompt import in_their_language, stack
from agent_tui_agents.errors import Stop
from agent_tui_agents.gate.arguments import signature
from agent_tui_agents.models.chat import LONGEST_REPLY, VERBATIM, decide, write
from agent_tui_agents.models.schemas import Schema, one_of, record
from agent_tui_agents.state import Message, ToolCall
from agent_tui_agents.tools.base import Args, Param, Tool

ANSWER = "answer"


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
    choice = (await guided.choose(turn) if turn.model.small else None) or await _choose_freely(turn)
    if isinstance(choice, list):
        choice[0]["args"] = await _with_long_text(turn, turn.tools[choice[0]["tool"]], choice[0]["args"])
    return choice


async def _choose_freely(turn: Turn) -> Choice:
    task, role = turn.state["task"][:400], turn.role.name
    options = [option for tool in turn.tools.values() for option in _options(tool, turn)]
    if options:
        schema = {"anyOf": [*options, record(tool=one_of([ANSWER]))]}
        question = f"My request: {task}\nIf it is done, choose {ANSWER}. If not, call the next tool."
        args = await decide(role, prompt(turn, question), schema, limit=LONGEST_REPLY // 2)
        if (name := args.pop("tool")) != ANSWER:
            return [ToolCall(tool=name, args=args)]
    return await write(role, prompt(turn, closing_request(task)), shown=True)


def closing_request(task: str) -> str:
    return f"Now reply to me in plain words, with no JSON.{in_their_language(task)} My request: {task}"


def _options(tool: Tool, turn: Turn) -> list[Schema]:
    if tool.name == "edit_file" and turn.model.small:
        offered = passages.lines_to_offer(turn.state["task"], turn.state.get("sources", {}))
        return [
            record(tool=one_of([tool.name]), path=one_of([path]), old=one_of(lines))
            for path, lines in offered.items()
        ]
    properties = {"tool": one_of([tool.name])}
    for name, param in tool.params.items():
        # A small model fills in every option that it is given: it leaves the sandbox, or reads one line.
        risky = turn.model.small and not param.required and (param.type == "boolean" or name == "limit")
        if not _written_apart(tool, param) and not risky:
            properties[name] = _value(param, turn)
    if {"enum": []} in properties.values():
        return []
    required = [name for name in properties if name == "tool" or tool.params[name].required]
    return [{"type": "object", "properties": properties, "required": required}]


def _value(param: Param, turn: Turn) -> Schema:
    if param.is_file and turn.model.small:
        found = (source.rpartition(":")[0] for source in turn.state.get("sources", {}) if "://" not in source)
        known = [*turn.state.get("nearby", []), *turn.state.get("seen", {}), *turn.state.get("scratch", {})]
        return one_of(dict.fromkeys([*known, *found]))
    return {"type": param.type}


def _written_apart(tool: Tool, param: Param) -> bool:
    return param.long and sum(other.long for other in tool.params.values()) == 1


async def _with_long_text(turn: Turn, tool: Tool, args: Args) -> Args:
    """A file's content comes out better as plain text than inside a JSON string."""
    if tool.name == "edit_file" and turn.model.small:
        return await guided.rewrite(turn, args["path"], args["old"])
    for name, param in tool.params.items():
        if _written_apart(tool, param):
            target = " ".join(map(str, args.values())) or tool.name
            request = (
                f"My request: {turn.state['task'][:400]}\n"
                f"Write the whole {name} of {target} in one fenced code block, and nothing else."
            )
            reply = await write(
                turn.role.name,
                prompt(turn, request) if turn.calls else stack(turn.state, request),
                options=VERBATIM,
            )
            if reply.cut:
                raise Stop(f"The {name} of {target} was cut off, so it was not used. Ask for less at a time.")
            args = args | {name: passages.unfenced(reply.text)}
    return args
