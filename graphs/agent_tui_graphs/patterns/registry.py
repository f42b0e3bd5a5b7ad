"""Finds a built-in graph, a team or one member of a team by name."""

from importlib import import_module
from pathlib import Path

from agent_tui_agents.errors import UsageError
from agent_tui_agents.roles import READING, ROLES, Role
from agent_tui_agents.settings.folders import config_dir
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.settings.toml import read_toml
from agent_tui_agents.settings.trust import PROJECT_FOLDER
from agent_tui_graphs.patterns import teams
from agent_tui_graphs.patterns.state import Builder
from agent_tui_graphs.patterns.teams.schema import Member, Team
from agent_tui_graphs.protocol.queries import GraphInfo

# Each is a folder of this package, whose graph.py has a `build()`.
PATTERNS = {
    "agent": "One agent with every tool",
    "reflection": "Drafts, critiques and revises a text",
    "tree": "Searches a tree of thoughts for the best line of reasoning",
    "repair": "Changes code until a command passes",
    "plan": "Plans steps, then carries them out",
}
BUILT_IN = Path(teams.__file__).with_name("builtin")
DEEPEST = 5


def find(name: str, settings: Settings) -> Builder:
    """`team/member` runs that member alone."""
    key = name.strip().lower()
    if builder := _build(key, settings, ()):
        return builder
    if key in _files_in(settings.workspace / PROJECT_FOLDER / "teams"):
        raise UsageError(f"The team {key} comes from this folder. Read its file, then pass --trust.")
    known = ", ".join(info["name"] for info in catalogue(settings))
    raise UsageError(f"No graph is called {name!r}. Choose from {known}, or give your own as file.py:object.")


def catalogue(settings: Settings) -> list[GraphInfo]:
    found = {
        name: GraphInfo(name=name, description=text, origin="built-in") for name, text in PATTERNS.items()
    }
    for name, path in _team_files(settings).items():
        try:
            description = read_toml(path, Team).description
        except UsageError as error:
            description = str(error)
        origin = "built-in" if path.parent == BUILT_IN else str(path)
        found.setdefault(name, GraphInfo(name=name, description=description, origin=origin))
    return [found.pop("supervisor"), *found.values()]


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.stem.lower(): path for path in sorted(folder.glob("*.[Tt][Oo][Mm][Ll]"))}


def _team_files(settings: Settings) -> dict[str, Path]:
    projects = _files_in(settings.workspace / PROJECT_FOLDER / "teams") if settings.trusted else {}
    return _files_in(BUILT_IN) | _files_in(config_dir() / "teams") | projects


def _build(name: str, settings: Settings, within: tuple[str, ...]) -> Builder | None:
    # Only here: these need compiled libraries, and the catalogue is also read in a user's older interpreter.
    from agent_tui_graphs.patterns.agent import graph as agent
    from agent_tui_graphs.patterns.network import graph as network
    from agent_tui_graphs.patterns.supervisor import graph as supervisor

    if name in PATTERNS:
        builder: Builder = import_module(f"{__package__}.{name}.graph").build()
        return builder
    if name in ROLES:
        return agent.build(ROLES[name])
    team_name, _, alone = name.partition("/")
    if not (path := _team_files(settings).get(team_name)):
        return None
    if name in within or len(within) > DEEPEST:
        chain = " → ".join([*within, name])
        raise UsageError(
            f"{path}: teams cannot contain themselves, or nest more than {DEEPEST} deep: {chain}."
        )
    team = read_toml(path, Team)
    if alone:
        if alone not in team.members:
            raise UsageError(f"{path} has no member {alone}. Choose from: {', '.join(team.members)}.")
        member = _described(team.members[alone], settings).model_copy(update={"then": "", "handoffs": None})
        team = Team(shape="workflow", members={alone: member.model_copy(update={"input": ""})})
    graphs = {}
    for member_name, member in team.members.items():
        team.members[member_name] = member = _described(member, settings)
        role = Role(
            member_name, member.instructions, tuple(READING if member.tools is None else member.tools)
        )
        graph = _build(member.graph, settings, (*within, name)) if member.graph else agent.build(role)
        if graph is None:
            known = ", ".join([*PATTERNS, *ROLES, *_team_files(settings)])
            raise UsageError(f"{path}: members.{member_name}.graph: no {member.graph}; choose from {known}.")
        graphs[member_name], team.members[member_name] = graph, _with_members(member, settings)
    return (supervisor.build if team.shape == "supervisor" else network.build)(team, graphs)


def _with_members(member: Member, settings: Settings) -> Member:
    """For a member whose graph has been built, and so is known not to contain itself."""
    path = None if member.graph in (*PATTERNS, *ROLES) else _team_files(settings).get(member.graph)
    below = read_toml(path, Team).members.values() if path else ()
    return member.leading(_with_members(_described(each, settings), settings) for each in below)


def _described(member: Member, settings: Settings) -> Member:
    """`graph = "team/member"` borrows that member's definition; keys given beside it win."""
    team_name, _, name = member.graph.partition("/")
    path = _team_files(settings).get(team_name)
    if not (name and path and (original := read_toml(path, Team).members.get(name))):
        return member
    own = member.model_dump(exclude_unset=True, exclude={"graph"})
    return original.model_copy(update={"then": "", "handoffs": None, "input": "", **own})
