"""The format of a team file."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agent_tui_agents.order_guide import KINDS
from agent_tui_agents.roles import CHANGING, OUTSIDE, READING
from agent_tui_agents.settings.schema import Section

FINISH = "FINISH"
ROUTER = "supervisor"
RESERVED = {"supervisor", "intake", "answer", "finish", "user", "assistant", "note", "task"}
TOOLS = (
    *READING,
    *CHANGING,
    *OUTSIDE,
    "write_todos",
    "task",
    "subagent",
    "remember",
    "compact",
    "ask_user",
    "skill",
)
# What a member takes when its team file names a built-in graph and no kinds.
KINDS_OF_GRAPH = {
    "researcher": ("question",),
    "coder": ("edit", "add", "remove", "rename", "add_test", "run_tests", "command", "other"),
    "repair": ("fix_tests",),
    "reflection": ("write", "append", "revise", "save"),
    "tree": ("math", "puzzle"),
}
PLACEHOLDER = re.compile(r"\{([\w-]+)\}")


def _tidy(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _pattern(cue: str) -> str:
    try:
        re.compile(cue)
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from None
    return cue


Name = Annotated[str, BeforeValidator(_tidy)]


def _kind(name: str) -> str:
    if name not in KINDS:
        raise ValueError(f"there is no kind {name}; choose from {', '.join(KINDS)}")
    return name


class Member(Section):
    description: str = ""  # what routing goes by
    examples: tuple[str, ...] = ()  # requests that belong to it
    kinds: tuple[Annotated[Name, AfterValidator(_kind)], ...] = ()  # of job that it takes
    cues: tuple[Annotated[str, AfterValidator(_pattern)], ...] = ()  # see sorting.py
    instructions: str = ""
    tools: list[Name] | None = None
    model: str = ""
    graph: Name = ""
    then: Name = ""
    handoffs: list[Name] | None = None
    input: str = ""  # when set, it sees only this text and not the shared transcript
    _below: tuple["Member", ...] = ()  # when it is a team

    def leading(self, members: Iterable["Member"]) -> Self:
        led = self.model_copy()
        led._below = tuple(members)
        return led

    @property
    def takes(self) -> tuple[str, ...]:
        """Empty if only its description says what it is for, or if that holds for any member below it."""
        if self.kinds or not self._below:
            return self.kinds or KINDS_OF_GRAPH.get(self.graph, ())
        below = [member.takes for member in self._below]
        return tuple(kind for kinds in below for kind in kinds) if all(below) else ()

    def cues_in(self, text: str) -> int:
        """A team with no cues of its own has as many as its best member."""
        if self.cues:
            return sum(bool(re.search(cue, text, re.IGNORECASE)) for cue in self.cues)
        return max((member.cues_in(text) for member in self._below), default=0)


class Team(Section):
    description: str = ""
    shape: Annotated[Literal["supervisor", "network", "workflow"], BeforeValidator(_tidy)] = "supervisor"
    start: Name = ""
    members: dict[Name, Member] = Field(min_length=1, max_length=50)

    @property
    def has_checklist(self) -> bool:
        """Whether the kind of a job alone can say who does it."""
        wired = self.start or any(m.then or m.handoffs is not None for m in self.members.values())
        return (
            self.shape != "workflow" and not wired and all(member.takes for member in self.members.values())
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._known("start", self.start)
        for name, member in self.members.items():
            key = f"members.{name}"
            if name in RESERVED or not re.fullmatch(r"[^\W_][\w-]*", name):
                raise ValueError(f"{key}: use letters, digits, - and _, and none of {sorted(RESERVED)}")
            if member.graph and (member.instructions or member.tools is not None):
                raise ValueError(f"{key}: a member with a graph takes no instructions or tools")
            if member.then and member.handoffs is not None:
                raise ValueError(f"{key}: give then or handoffs, not both")
            if self.shape == "supervisor" and (member.then or member.handoffs is not None or self.start):
                raise ValueError(f'{key}: start, then and handoffs need shape = "network" or "workflow"')
            for tool in member.tools or []:
                if tool not in TOOLS and not tool.startswith("mcp_"):
                    raise ValueError(f"{key}.tools: there is no tool {tool}; choose from {', '.join(TOOLS)}")
            self._known(f"{key}.then", member.then)
            for peer in member.handoffs or []:
                self._known(f"{key}.handoffs", peer)
            for source in PLACEHOLDER.findall(member.input):
                self._known(f"{key}.input", "" if source == "task" else source.lower())
            self._ends(name)
        return self

    def _known(self, key: str, name: str) -> None:
        if name and name not in self.members:
            raise ValueError(f"{key}: there is no member {name}; choose from {', '.join(self.members)}")

    def _ends(self, name: str) -> None:
        chain = [name]
        while following := self.members[chain[-1]].then:
            if following in chain:
                circle = " → ".join([*chain, following])
                raise ValueError(f"members.{name}.then: {circle} never ends; make one step a handoff")
            chain.append(following)
