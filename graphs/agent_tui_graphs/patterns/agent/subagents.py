"""Tools that hand work to another agent, which has its own context and at most its parent's tools."""

from collections.abc import Callable, Sequence
from typing import Any

from agent_tui_agents.errors import Stop, ToolError
from agent_tui_agents.gate.ask import stable_id
from agent_tui_agents.roles import CHANGING, OUTSIDE, READING, Role
from agent_tui_agents.state import entry
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool

INHERITED = (*READING, *CHANGING, *OUTSIDE, "skill", "mcp_*")  # no `task`, so nesting stops here
ACTIONS = ("check", "wait", "update", "cancel")


def tools(parent: Role, build: Callable[[Sequence[str]], Any]) -> dict[str, Tool]:
    async def start(args: Args, caller: Caller) -> Result:
        mine = INHERITED if parent.tools is None else parent.tools
        names = tuple(name for name in mine if name in INHERITED or name.startswith("mcp_"))
        graph = build(names)
        name, task = f"subagent-{stable_id(args)[:4]}", args["description"]
        state = {"transcript": [entry("user", task)], "task": task, "member": name, "isolated": True}
        session = caller.harness.session
        if args.get("background"):
            if name not in session.subagents():
                session.launch(name, graph, state | {"background": name, "tools": list(names)})
            return Result(text=f"Started {name}. Use the subagent tool to wait for it.", summary=name)
        try:
            result = await graph.ainvoke(state)
        except Stop as error:
            raise ToolError(f"{name} stopped: {error}") from error
        return Result(text=result["answer"], summary=f"{name} reported", ok=not result["failed"])

    starting = {"description": Param(), "background": Param("boolean", required=False)}
    managing = {
        "action": Param(description=", ".join(ACTIONS)),
        "name": Param(),
        "text": Param(required=False),
    }
    return {
        "task": Tool("task", "Hand a separate job to a subagent.", starting, _prepare_start, start),
        "subagent": Tool("subagent", "Manage a background task.", managing, _prepare_manage, _manage),
    }


def _prepare_start(args: Args, caller: Caller) -> Action:
    title = "start a background subagent" if args.get("background") else "start a subagent"
    return Action(effect="subagent", title=title, preview=args["description"], editable="description")


def _prepare_manage(args: Args, caller: Caller) -> Action:
    action, name, known = args["action"], args["name"], caller.harness.session.subagents()
    if action not in ACTIONS or (action == "update" and not args.get("text")):
        raise ToolError("The action must be check, wait, cancel, or update with a text.")
    if name not in known:
        raise ToolError(f"There is no such subagent. Started so far: {', '.join(known) or 'none'}.")
    if action in ("check", "wait"):
        return Action(effect="read", title=f"{action} {name}")
    return Action(effect="subagent", title=f"{action} {name}", preview=args.get("text", ""))


async def _manage(args: Args, caller: Caller) -> Result:
    session, name = caller.harness.session, args["name"]
    match args["action"]:
        case "update":
            session.tell(name, args["text"])
        case "cancel":
            session.cancel(name)
            await session.wait(name)
        case "wait":
            await session.wait(name)
    status, answer = session.subagents()[name]
    return Result(text=f"{name}: {status}\n{answer}".strip(), summary=status)
