"""One agent's view of its work so far."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated, Any, NotRequired

from agent_tui_agents.context.prompt import stack, turns, visible
from agent_tui_agents.models.call import Reply
from agent_tui_agents.models.model import Model
from agent_tui_agents.roles import Role
from agent_tui_agents.state import Entry, Message, Shared, ToolCall, append_new
from agent_tui_agents.tools.base import Tool

WRITING = ("edit_file", "write_file", "rename")


class Step(Entry):
    """A tool call's result, or a note."""

    ok: NotRequired[bool]
    changed: NotRequired[bool]
    refused: NotRequired[bool]
    touched: NotRequired[list[str]]  # the files that it changed


def add_steps(steps: list[Any], update: list[Any] | None) -> list[Any]:
    return [] if update is None else append_new(steps, update)


class Working(Shared, total=False):
    """Private to the agent: only its answer joins the transcript."""

    steps: Annotated[list[Step], add_steps]
    pending: Annotated[list[ToolCall], lambda _, newest: newest]  # parallel subagents all clear it
    seen: dict[str, str]
    sources: dict[str, str]
    nearby: list[str]  # files worth offering to the model


@dataclass
class Turn:
    role: Role
    model: Model
    tools: dict[str, Tool]
    state: Working

    @property
    def calls(self) -> list[Step]:
        return [step for step in self.state.get("steps", []) if "call" in step]

    @property
    def writes(self) -> list[Step]:
        return [step for step in self.calls if step["call"]["tool"] in WRITING]

    @property
    def touched(self) -> list[str]:
        return list(dict.fromkeys(path for step in self.calls for path in step.get("touched", [])))

    def prompt(self, opening: str, *closing: str | Message, native: bool = False) -> list[Message]:
        steps = self.state.get("steps", [])
        steering = {step["id"] for step in visible(steps)}
        transcript = [item for item in self.state["transcript"] if item["id"] not in steering]
        return stack({"transcript": transcript}, opening, *turns(steps, native), *closing, native=native)


Choice = list[ToolCall] | Reply


def allowed(role: Role, tools: dict[str, Tool]) -> dict[str, Tool]:
    if role.tools is None:
        return tools
    return {name: tool for name, tool in tools.items() if any(fnmatchcase(name, p) for p in role.tools)}
