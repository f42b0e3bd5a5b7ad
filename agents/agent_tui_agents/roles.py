"""The jobs that one tool-using agent can be given."""

from dataclasses import dataclass

READING = ("read_file", "grep", "search", "glob", "ls", "calculate")
CHANGING = ("edit_file", "write_file", "rename", "execute")
OUTSIDE = ("web_search", "fetch_url")


@dataclass(frozen=True)
class Role:
    name: str
    instructions: str = ""
    tools: tuple[str, ...] | None = None  # names or patterns such as `github_*`; None allows all
    cites: bool = False  # every claim in its answer needs a source
    guided: bool = False  # code leads it through a job before it chooses tools for itself


AGENT = Role("agent", "Do what I asked, using tools where they help.", guided=True)
RESEARCHER = Role(
    "researcher",
    "You are the researcher. Find the answer in the project's files.",
    (*READING, *OUTSIDE, "skill"),
    cites=True,
    guided=True,
)
CODER = Role(
    "coder",
    "You are the coder. Make the change, or run the command, that I asked for.",
    (*READING, *CHANGING, "skill", "remember", "ask_user", "task", "subagent", "write_todos", "mcp_*"),
    guided=True,
)
EXECUTOR = Role(
    "executor", "Carry out the step.", (*READING, *CHANGING, *OUTSIDE, "skill", "mcp_*"), guided=True
)
ROLES = {role.name: role for role in (RESEARCHER, CODER)}
