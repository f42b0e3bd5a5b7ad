"""What agents know before any task: the AGENTS.md files and the names of the skills."""

import re
from pathlib import Path

from agent_tui_agents.backends.secrecy import TOKEN, URL_PASSWORD
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.context.skills import find_skills, read_note
from agent_tui_agents.order_guide import guide
from agent_tui_agents.records import MemoryFile
from agent_tui_agents.settings.folders import config_dir

INTRODUCTION = (
    "You are a careful assistant working in the user's project folder. Answer in the user's language."
)
LONGEST_MEMORY = 4000  # characters of each file, so that a 4k window keeps room for the task

_CREDENTIAL = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY"
    r"|(?i:(passw(or)?d|passphrase|secret|token|api[ _-]?key|비밀번호|密码)\w*"
    r"\s*(\bis\b|[:=：]|\s(?=\S*\d))\s*\S{4,})"
    r"|\b(?=\w*\d)(?=\w*[A-Za-z])\w{32,}"
)


def memory_files(root: Path) -> list[MemoryFile]:
    files = []
    for scope, folder in (("user", config_dir()), ("project", root)):
        path = next(folder.glob("[Aa][Gg][Ee][Nn][Tt][Ss].[Mm][Dd]"), folder / "AGENTS.md")
        text = read_note(path, Workspace(root), of_project=scope == "project")
        files.append(MemoryFile(scope=scope, path=str(path), text=text))
    return files


def header(root: Path, with_guide: bool) -> str:
    """What every project shares comes first, so that the server keeps it from one session to the next."""
    parts = [guide(), INTRODUCTION] if with_guide else [INTRODUCTION]
    for file in memory_files(root):
        if text := file["text"].strip():
            if len(text) > LONGEST_MEMORY:
                text = f"{text[:LONGEST_MEMORY]}\n[AGENTS.md goes on; the rest is not shown.]"
            parts.append(f"Standing instructions from the {file['scope']}'s AGENTS.md:\n{text}")
    if skills := find_skills(root):
        listed = "\n".join(f"- {name}: {skill.description}" for name, skill in skills.items())
        parts.append(f"Skills that the skill tool can load:\n{listed}")
    return "\n\n".join(parts)


def unread_memory(root: Path) -> list[str]:
    """A warning for each file whose end no agent will see."""
    return [
        f"Agents read only the first {LONGEST_MEMORY:,} characters of {file['path']}. "
        "Put what matters first, or move the rest into a skill."
        for file in memory_files(root)
        if len(file["text"].strip()) > LONGEST_MEMORY
    ]


def holds_credential(text: str) -> bool:
    return any(shape.search(text) for shape in (_CREDENTIAL, TOKEN, URL_PASSWORD))
