"""Puts the settings together: flags beat the environment, then the project's file, then the user's."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.folders import config_dir
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.settings.toml import parse, read_bytes, validate
from agent_tui_agents.settings.trust import PROJECT_FILE, Project

VARIABLES = {"OLLAMA_HOST": "host", "OLLAMA_MODEL": "model"}


@dataclass(frozen=True)
class Loaded:
    settings: Settings
    untrusted: str | None  # the text of the project's files, while they are ignored
    origins: dict[str, str]  # where each dotted key was set; defaults are left out


def load_settings(launch: Mapping[str, Any]) -> Loaded:
    """`launch["trust"]` accepts the project's files as they are now, and is remembered."""
    workspace = Path(os.path.realpath(os.path.expanduser(launch.get("workspace", "."))))
    if not os.path.isdir(workspace):
        raise UsageError(f"The workspace {workspace} is not a folder. Name an existing one with -C.")
    project = Project.read(workspace)
    accepting = bool(project.files and launch.get("trust"))
    trusted = accepting or project.is_trusted()

    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for source, layer in _layers(project if trusted else None, launch.get("flags", {})):
        checked = _check(layer, source)
        values = merge(values, checked)
        origins |= dict.fromkeys(flatten(checked), source)
    if accepting:
        project.trust()
    settings = Settings(**values, workspace=workspace, trusted=trusted)
    return Loaded(settings, None if trusted else project.text or None, origins)


def user_file() -> Path:
    return config_dir() / "config.toml"


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Tables merge key by key; any other value is replaced."""
    merged = dict(base)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = merge(base[key], value) if both_tables else value
    return merged


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def _layers(project: Project | None, flags: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if (path := user_file()).exists():
        yield str(path), parse(read_bytes(path), path)
    if project and PROJECT_FILE in project.files:
        path = project.root / PROJECT_FILE
        yield str(path), parse(project.files[PROJECT_FILE], path)
    for variable, key in VARIABLES.items():
        if key not in flags and (value := os.environ.get(variable, "").strip()):
            yield variable, {key: value}
    yield "command line", flags


def _check(layer: Mapping[str, Any], source: str) -> dict[str, Any]:
    for key, field in Settings.model_fields.items():
        if field.frozen and key in layer:
            raise UsageError(
                f"{source}: {key} is not a setting. Use -C for the workspace and --trust for trust."
            )
    return validate(layer, Settings, source).model_dump(exclude_unset=True)
