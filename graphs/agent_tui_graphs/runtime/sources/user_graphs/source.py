"""Finds a user's graph and the interpreter that it needs, without running any of it."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.schema import Settings
from agent_tui_graphs.protocol.queries import GraphInfo

CONFIG = "langgraph.json"
PROBE = """
import importlib.metadata, sys
found = importlib.metadata.distributions(name="langgraph")
print(*sys.version_info[:2], *(package.version.split(".")[0] for package in found))
"""


@dataclass(frozen=True)
class Source:
    name: str  # as `-g` takes it
    module: Path | str  # a file, or a dotted name
    attribute: str
    root: Path
    python: str  # empty where the project has no environment of its own
    config: dict[str, Any] = field(default_factory=dict)  # its langgraph.json


def _config(folder: Path) -> dict[str, Any]:
    path = folder / CONFIG
    try:
        config = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {"graphs": {}}
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read: {error}") from error
    graphs = config.get("graphs") if isinstance(config, dict) else None
    if not isinstance(graphs, dict):
        raise UsageError(f'{path} needs "graphs": a table from names to "file.py:object".')
    config["graphs"] = {
        name: spec if isinstance(spec, dict) else {"path": spec} for name, spec in graphs.items()
    }
    return dict(config)


def catalogue(workspace: Path, taken: set[str]) -> list[GraphInfo]:
    return [
        {
            "name": f"{CONFIG}:{name}" if name.casefold() in taken else name,
            "description": str(spec.get("description") or spec.get("path")),
            "origin": CONFIG,
        }
        for name, spec in _config(workspace)["graphs"].items()
    ]


def find_source(settings: Settings, python: str) -> Source | None:
    """None for a built-in graph or a team. Those win over a name in langgraph.json."""
    name, workspace = settings.graph.strip(), settings.workspace
    place, _, attribute = (part.strip() for part in name.rpartition(":"))
    if Path(place).name == CONFIG:
        return _from_config(name, _existing(workspace, place).parent, attribute, python)
    if name.endswith(".py"):
        raise UsageError(f"Say which object in {name} is the graph, as in -g {name}:graph.")
    if place:
        module = _existing(workspace, place) if place.endswith(".py") else place
        folders = list(module.parents) if isinstance(module, Path) else [workspace]
        markers = (CONFIG, "pyproject.toml", ".venv")
        near = [
            folder for folder in folders if folder == workspace or any((folder / m).exists() for m in markers)
        ]
        root = (near or folders)[0]
        return Source(name, module, attribute, root, _interpreter(python, root), _config(root))
    if not (workspace / CONFIG).exists() or _is_ours(name, settings):
        return None
    return _from_config(name, workspace, name, python)


def _is_ours(name: str, settings: Settings) -> bool:
    from agent_tui_graphs.patterns import registry

    return any(info["name"].casefold() == name.casefold() for info in registry.catalogue(settings))


def _existing(folder: Path, file: str) -> Path:
    path = (folder / os.path.expanduser(file)).resolve()
    if not path.is_file():
        raise UsageError(f"The graph's file {path} does not exist. Its path starts from {folder}.")
    return path


def _from_config(name: str, root: Path, key: str, python: str) -> Source:
    config = _config(root)
    graphs = config["graphs"]
    spec = graphs.get(key) or {known.casefold(): spec for known, spec in graphs.items()}.get(key.casefold())
    if spec is None:
        known = f"{root / CONFIG} has: {', '.join(graphs)}"
        raise UsageError(f"No graph is called {key!r}. {known}. `agent-tui graphs` lists all.")
    place, _, attribute = str(spec.get("path")).rpartition(":")
    if not place:
        raise UsageError(f'In {root / CONFIG}, the graph {key!r} must be given as "file.py:object".')
    module = _existing(root, place) if place.endswith(".py") else place
    return Source(name, module, attribute, root, _interpreter(python, root), config)


def _interpreter(given: str, root: Path) -> str:
    """Links stay unresolved: an environment's `python` is a link out of it."""
    if given:
        path = Path(given)
        found = shutil.which(path / "bin" / "python" if path.is_dir() else path)
        if not found:
            raise UsageError(f"--python {given}: there is no such program or environment.")
        return os.path.abspath(found)
    # Above the project, only a folder that is itself a project counts: a workspace of several packages.
    for folder in (root, *(above for above in root.parents if (above / "pyproject.toml").exists())):
        for environment in (".venv", "venv"):
            if (folder / environment / "pyvenv.cfg").exists():
                return str(folder / environment / "bin" / "python")
    return ""


def check_interpreter(python: str) -> None:
    """Before the engine moves there, from where it could no longer explain itself."""
    other = "Or name another interpreter with --python."
    try:
        probe = subprocess.run(
            [python, "-I", "-c", PROBE], capture_output=True, text=True, timeout=30, check=True
        )
        major, minor, *langgraph = map(int, probe.stdout.split())
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        raise UsageError(f"{python} does not run as Python 3.11 or later. Repair it. {other}") from error
    if (major, minor) < (3, 11):
        raise UsageError(
            f"{python} is Python {major}.{minor}, and 3.11 or later is needed. Upgrade it. {other}"
        )
    if not langgraph or langgraph[0] < 1:
        raise UsageError(
            f"{python} lacks langgraph 1.0 or later. Install the project's dependencies. {other}"
        )
