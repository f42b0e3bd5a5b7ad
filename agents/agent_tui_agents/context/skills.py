"""Skills: SKILL.md files whose names are always known and whose text is loaded on demand."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from agent_tui_agents.backends.text import Document
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import ToolError
from agent_tui_agents.settings.folders import config_dir

MOST_SKILLS = 40


@dataclass(frozen=True)
class Skill:
    description: str
    text: str


def read_note(path: Path, workspace: Workspace, *, of_project: bool) -> str:
    """A note goes to the model unasked, so it cannot link to a secret, nor a project's to the outside."""
    try:
        real = workspace.resolve(path) if of_project else path
    except ToolError:
        return ""
    if not os.path.isfile(real) or (path != path.resolve() and workspace.is_secret(path)):
        return ""
    try:
        return Document.read(real).text
    except ToolError:
        return ""  # it is binary, or huge


def find_skills(root: Path) -> dict[str, Skill]:
    skills, workspace = {}, Workspace(root)
    for folder in (config_dir(), root / ".agents", root / ".agent-tui"):
        for path in sorted(folder.glob("skills/*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"))[:MOST_SKILLS]:
            if text := read_note(path, workspace, of_project=folder != config_dir()).strip():
                skills[path.parent.name] = _parse(text)
    return skills


def _parse(text: str) -> Skill:
    front = re.match(r"---\s*\n(.*?)\n---\s*", text, re.DOTALL)
    body = text[front.end() :] if front else text
    field = front and re.search(r"^description:\s*[>|]?-?(.*(?:\n[ \t].*)*)", front[1], re.MULTILINE | re.I)
    description = field[1] if field else body.partition("\n")[0]
    return Skill(" ".join(description.split()).strip("\"'# ")[:160], body)
