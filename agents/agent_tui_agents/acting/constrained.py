"""Chooses steps under a schema that holds only what is legal now. This works on any model."""

import re

from agent_tui_agents.acting import passages
from agent_tui_agents.acting.turn import Choice, Turn
from agent_tui_agents.context.prompt import Message, in_their_language, stack
from agent_tui_agents.errors import Stop
from agent_tui_agents.gate.arguments import signature
from agent_tui_agents.models.chat import LONGEST_REPLY, decide, write
from agent_tui_agents.models.schemas import Schema, one_of, record
from agent_tui_agents.state import ToolCall
from agent_tui_agents.tools.base import Args, Param, Tool

ANSWER = "answer"


def prompt(turn: Turn, *closing: str) -> list[Message]:
    tools = "\n".join(f"- {signature(tool)}: {tool.description}" for tool in turn.tools.values())
    files = ", ".join(turn.state.get("nearby", [])) or "none"
    opening = (
        f"{turn.role.instructions}\nFiles: {files}\nTools:\n{tools}\n"
        f"- {ANSWER}(): Reply to me, when you are done or need no tool.\n"
        "Call one tool at a time, as JSON."
    )
    return turn.prompt(opening, *closing)


async def choose(turn: Turn) -> Choice:
    task, role = turn.state["task"][:400], turn.role.name
    options = [option for tool in turn.tools.values() for option in _options(tool, turn)]
    if options:
        schema = {"anyOf": [*options, record(tool=one_of([ANSWER]))]}
        question = f"My request: {task}\nIf it is done, choose {ANSWER}. If not, call the next tool."
        args = await decide(role, prompt(turn, question), schema, limit=LONGEST_REPLY // 2)
        if (name := args.pop("tool")) != ANSWER:
            return [ToolCall(tool=name, args=await _with_long_text(turn, turn.tools[name], args))]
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
        # A small model fills in every option that it is given, and `unsandboxed` is no default.
        if not _written_apart(tool, param) and not (param.type == "boolean" and turn.model.small):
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


async def _rewrite(turn: Turn, path: str, line: str) -> Args:
    old = new = passages.passage_around(path, line, turn.state["sources"])
    request = (
        f"Here is part of {path}:\n```\n{old}\n```\n{turn.state['task'][:400]}\n"
        "Reply with this part, changed as I asked, in a code block."
    )
    for temperature in (0, 0.7, 1):
        reply = await write(
            turn.role.name,
            stack(turn.state, request),  # without its steps, which a small model would copy from
            limit=len(old) + 400,
            temperature=temperature,
            enough=lambda text: text.count("```") > 1,
        )
        if not reply.cut and (new := passages.fitted(old, unfenced(reply.text))) != old:
            break
    return {"path": path, "old": old, "new": new}


def _written_apart(tool: Tool, param: Param) -> bool:
    return param.long and sum(other.long for other in tool.params.values()) == 1


async def _with_long_text(turn: Turn, tool: Tool, args: Args) -> Args:
    """A file's content comes out better as plain text than inside a JSON string."""
    if tool.name == "edit_file" and turn.model.small:
        return await _rewrite(turn, args["path"], args["old"])
    for name, param in tool.params.items():
        if _written_apart(tool, param):
            target = " ".join(map(str, args.values())) or tool.name
            request = (
                f"My request: {turn.state['task'][:400]}\n"
                f"Write the whole {name} of {target} in one fenced code block, and nothing else."
            )
            reply = await write(turn.role.name, prompt(turn, request))
            if reply.cut:
                raise Stop(f"The {name} of {target} was cut off, so it was not used. Ask for less at a time.")
            args = args | {name: unfenced(reply.text)}
    return args


def unfenced(text: str) -> str:
    """What the reply's code block holds. A Markdown file may itself hold blocks, so the last fence closes."""
    opening = re.search(r"^(`{3,})([\w+#.-]*)[ \t]*\n", text, re.MULTILINE)
    if not opening:
        return text.strip() + "\n"
    body = text[opening.end() :]
    closings = list(re.finditer(rf"^{opening[1]}[ \t]*$", body, re.MULTILINE))
    if not closings:
        return body.rstrip("`\n") + "\n"
    return body[: closings[-1 if opening[2] in ("", "md", "markdown") else 0].start()]
