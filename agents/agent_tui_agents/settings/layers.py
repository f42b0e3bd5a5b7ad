"""The sources of settings. Flags beat the environment, then the project's file, then the user's."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.folders import config_dir
from agent_tui_agents.settings.toml import parse, read_bytes
from agent_tui_agents.settings.trust import PROJECT_FILE, Project

VARIABLES = {"OLLAMA_HOST": "host", "OLLAMA_MODEL": "model"}

Layer = tuple[str, Mapping[str, Any]]  # a source's name, and what it sets


def user_file() -> Path:
    return config_dir() / "config.toml"


class Layers:
    """Unvalidated, weakest first. Loads no pydantic, so a launch can look at them cheaply."""

    def __init__(self, launch: Mapping[str, Any]) -> None:
        workspace = Path(os.path.realpath(os.path.expanduser(launch.get("workspace", "."))))
        if not os.path.isdir(workspace):
            raise UsageError(f"The workspace {workspace} is not a folder. Name an existing one with -C.")
        self.project = Project.read(workspace)
        self.accepting = bool(self.project.files and launch.get("trust"))
        self.trusted = self.accepting or self.project.is_trusted()
        self._flags: Mapping[str, Any] = launch.get("flags", {})
        self._source: str = launch.get("source", "command line")  # of the flags

    def __iter__(self) -> Iterator[Layer]:
        if (path := user_file()).exists():
            yield str(path), parse(read_bytes(path), path)
        if self.trusted and PROJECT_FILE in self.project.files:
            path = self.project.root / PROJECT_FILE
            yield str(path), parse(self.project.files[PROJECT_FILE], path)
        for variable, key in VARIABLES.items():
            if key not in self._flags and (value := os.environ.get(variable, "").strip()):
                yield variable, {key: value}
        yield self._source, self._flags

    def top_level(self) -> dict[str, Any]:
        return {key: value for _, layer in self for key, value in layer.items()}
