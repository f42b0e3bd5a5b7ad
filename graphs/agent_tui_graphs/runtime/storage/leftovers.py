"""What is kept for a session outside its own folder."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.backends.mirror import Mirror, purge_old_caches
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.settings.folders import data_dir


def delete_caches(session_folder: Path, workspace: str) -> None:
    """The workspace's copy, search index and plans. Its other sessions make them again."""
    purge_old_caches()
    Mirror(Workspace(Path(workspace)), owner=session_folder / "history").discard()


def forget_prompts(messages: Iterable[str]) -> None:
    """Takes them out of what the arrow keys recall."""
    file, sent = data_dir() / "history.jsonl", {message.strip() for message in messages}

    def was_sent(line: bytes) -> bool:
        with suppress(ValueError):
            return str(json.loads(line)).strip() in sent
        return False

    lines = file.read_bytes().splitlines(keepends=True) if file.exists() else []
    if len(left := [line for line in lines if not was_sent(line)]) < len(lines):
        write_atomically(file, b"".join(left))
