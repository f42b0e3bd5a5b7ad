"""The user's "always" answers for one workspace. They are kept outside it, where no agent can add to them."""

import json
import shlex
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from typing_extensions import TypedDict

from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.backends.workspace import folder_key
from agent_tui_agents.events import Effect
from agent_tui_agents.gate.commands import family, plain_words
from agent_tui_agents.settings.folders import data_dir


class Rule(TypedDict):
    id: str
    description: str


def needed(tool: str, effect: Effect, subjects: Sequence[str]) -> list[tuple[str, str]]:
    """The rules that together cover an action, each as a verb and its object. Empty if none is safe."""
    if effect == "edit":
        return [("edits to", path) for path in subjects]
    if effect == "secret":
        return [("reading", path) for path in subjects]
    if effect != "command":
        return [(f"{tool} for", subject) for subject in subjects] or [("the tool", tool)]
    rules = []
    for command in subjects:
        if prefix := family(command):
            rules.append(("commands that start with", f"`{prefix}`"))
        elif words := plain_words(command):
            # Quoting `A=b` turns an assignment into a program's name, so there the spelling matters.
            rules.append(("exactly", f"`{command.strip() if '=' in words[0] else shlex.join(words)}`"))
        else:
            return []
    return rules


def rule_id(rule: tuple[str, str]) -> str:
    return sha256(json.dumps(rule).encode()).hexdigest()[:24]


class Rules:
    """One small file a rule, so that sessions running side by side never lose each other's changes."""

    def __init__(self, root: Path) -> None:
        self._folder = data_dir() / "rules" / folder_key(root)

    def scope(self, tool: str, effect: Effect, subjects: Sequence[str]) -> str | None:
        """What "always" would allow, spelled out."""
        rules = needed(tool, effect, subjects)
        return f"always allow {rules[0][0]} {', '.join(target for _, target in rules)}" if rules else None

    def add(self, tool: str, effect: Effect, subjects: Sequence[str]) -> None:
        for rule in needed(tool, effect, subjects):
            write_atomically(self._folder / rule_id(rule), f"always allow {' '.join(rule)}".encode(), 0o600)

    def allows(self, tool: str, effect: Effect, subjects: Sequence[str]) -> bool:
        rules = needed(tool, effect, subjects)
        return bool(rules) and all((self._folder / rule_id(rule)).exists() for rule in rules)

    def listed(self) -> list[Rule]:
        found = sorted((path.read_text("utf-8", "replace"), path.name) for path in self._folder.glob("[!.]*"))
        return [{"id": name, "description": description} for description, name in found]

    def revoke(self, id: str) -> None:
        if any(rule["id"] == id for rule in self.listed()):
            (self._folder / id).unlink(missing_ok=True)
