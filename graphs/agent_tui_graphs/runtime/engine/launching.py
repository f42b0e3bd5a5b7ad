"""From a `Launch` to its settings and graph. Light, because it decides which interpreter loads the rest."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent_tui_agents.settings.load import load_settings, merge
from agent_tui_agents.settings.schema import Settings
from agent_tui_graphs.protocol.commands import Command, Launch
from agent_tui_graphs.protocol.queries import SessionInfo
from agent_tui_graphs.runtime.sources.user_graphs.source import Source, find_source


class Restart(Exception):
    """The engine must go on in a new process, under `python`."""

    def __init__(self, launch: Launch, python: str) -> None:
        self.launch, self.python = launch, python
        self.commands: list[Command] = []  # not yet carried out


@dataclass(frozen=True)
class Setup:
    launch: Launch
    settings: Settings
    untrusted: str | None
    source: Source | None  # of a user's graph


def anchored(launch: Launch) -> Launch:
    """With its paths made absolute, because a user's graph moves the process to its own folder."""
    launch = {**launch, "workspace": str(Path(launch["workspace"]).expanduser().resolve())}
    if os.path.exists(python := os.path.expanduser(launch.get("python", ""))):
        launch["python"] = os.path.abspath(python)
    return launch


def set_up(launch: Launch) -> Setup:
    loaded = load_settings(launch)
    launch = launch.copy()
    launch.pop("trust", None)  # it covers the files as they were when it was given
    source = find_source(loaded.settings, launch.get("python", ""))
    return Setup(launch, loaded.settings, loaded.untrusted, source)


def with_flags(launch: Launch, flags: dict[str, Any]) -> Launch:
    return {**launch, "flags": merge(launch["flags"], flags)}


def for_session(launch: Launch, info: SessionInfo, flags_win: bool) -> Launch:
    """A session goes on in its own folder, with its own graph and model."""
    its = {key: value for key, value in (("graph", info["graph"]), ("model", info["model"])) if value}
    flags = merge(its, launch["flags"]) if flags_win else merge(launch["flags"], its)
    moved: Launch = launch | {"workspace": info["workspace"] or launch["workspace"], "flags": flags}
    if "python" in info:
        moved.setdefault("python", info["python"])
    if moved["workspace"] != launch["workspace"]:
        moved.pop("trust", None)
    return moved
