"""The file that tells the workers what to serve. It lies in the cluster's folder, where they run."""

import json
from pathlib import Path
from typing import Any, TypedDict

from agent_tui_agents.backends.disk import write_atomically

FILE = "aegra.json"


class Config(TypedDict):
    graphs: dict[str, str]  # Aegra reads this key, and we read the others
    workspace: str
    flags: dict[str, Any]
    token: str
    variables: dict[str, str]  # Aegra's settings


def write(folder: Path, config: Config) -> None:
    write_atomically(folder / FILE, json.dumps(config, indent=2).encode(), 0o600)


def read() -> Config:
    config: Config = json.loads(Path(FILE).read_bytes())
    return config
