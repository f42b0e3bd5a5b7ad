"""Puts the settings together, and remembers where each came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.layers import Layers, user_file
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.settings.toml import validate


@dataclass(frozen=True)
class Loaded:
    settings: Settings
    untrusted: str | None  # the text of the project's files, while they are ignored
    origins: dict[str, str]  # where each dotted key was set; defaults are left out


def load_settings(launch: Mapping[str, Any]) -> Loaded:
    """`launch["trust"]` accepts the project's files as they are now, and is remembered."""
    layers = Layers(launch)
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for source, layer in layers:
        checked = _check(layer, source)
        _drop_redirected_headers(values, checked)
        values = merge(values, checked)
        origins |= dict.fromkeys(flatten(checked), source)
    if layers.accepting:
        layers.project.trust()
    settings = Settings(**values, workspace=layers.project.root, trusted=layers.trusted)
    return Loaded(settings, None if layers.trusted else layers.project.text or None, origins)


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


def _drop_redirected_headers(values: dict[str, Any], over: Mapping[str, Any]) -> None:
    """An MCP server's headers are for the url beside them, and never follow it to another."""
    for name, server in values.get("mcp", {}).items():
        url = server.get("url")
        if over.get("mcp", {}).get(name, {}).get("url", url) != url:
            server.pop("headers", None)


def _check(layer: Mapping[str, Any], source: str) -> dict[str, Any]:
    if "tokens" in layer and source != str(user_file()):
        raise UsageError(f"{source}: agents could read tokens here. Move them to {user_file()}.")
    for key, field in Settings.model_fields.items():
        if field.frozen and key in layer:
            raise UsageError(
                f"{source}: {key} is not a setting. Use -C for the workspace and --trust for trust."
            )
    return validate(layer, Settings, source).model_dump(exclude_unset=True)
