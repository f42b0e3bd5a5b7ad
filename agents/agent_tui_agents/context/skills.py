"""Skills: SKILL.md files whose names are always known and whose text is loaded on demand."""

import re
from dataclasses import dataclass
from pathlib import Path

from agent_tui_agents.backends.workspace import is_secret
from agent_tui_agents.settings.folders import config_dir

MOST_SKILLS = 40
LONGEST_NOTE = 200_000


@dataclass(frozen=True)
class Skill:
    description: str
    text: str


def read_note(path: Path, within: Path | None) -> str:
    """A project's note goes to the model unasked, so it cannot be a link to a secret or to the outside."""
    real = path.resolve()
    if not real.is_file() or (within and (not real.is_relative_to(within) or is_secret(real.name))):
        return ""
    with real.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(LONGEST_NOTE)


def find_skills(root: Path) -> dict[str, Skill]:
    skills = {}
    for folder, within in ((config_dir(), None), (root / ".agents", root), (root / ".agent-tui", root)):
        for path in sorted(folder.glob("skills/*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"))[:MOST_SKILLS]:
            if text := read_note(path, within).strip():
                skills[path.parent.name] = _parse(text)
    return skills


def _parse(text: str) -> Skill:
    front = re.match(r"---\s*\n(.*?)\n---\s*", text, re.DOTALL)
    body = text[front.end() :] if front else text
    field = front and re.search(r"^description:\s*[>|]?-?(.*(?:\n[ \t].*)*)", front[1], re.MULTILINE | re.I)
    description = field[1] if field else body.partition("\n")[0]
    return Skill(" ".join(description.split()).strip("\"'# ")[:160], body)
