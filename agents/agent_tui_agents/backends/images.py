"""Images for a model to look at. A session keeps its own copy, so the conversation outlasts the file."""

import re
from pathlib import Path, PurePath

from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.backends.text import content_hash, file_bytes
from agent_tui_agents.errors import ToolError

MAX_BYTES = 20_000_000
ENDINGS = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".heic", ".avif")
_SERVER_TAKES = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)


def is_image(path: str) -> bool:
    return path.lower().endswith(ENDINGS)


def keep(path: Path, name: str, session_folder: Path) -> str:
    """Returns the name of the copy."""
    data = file_bytes(path, name, MAX_BYTES)
    if not _SERVER_TAKES.match(data):
        raise ToolError(f"{name} is not a PNG, JPEG or WebP image. Convert it to one of those.")
    copy = f"{content_hash(data)}-{short_name(name)}"
    write_atomically(stored_at(copy, session_folder), data, 0o600)
    return copy


def stored_at(copy: str, session_folder: Path) -> Path:
    return session_folder / "images" / PurePath(copy).name  # a caller's state can hold any text as `copy`


def short_name(path: str) -> str:
    return PurePath(path).name[-50:]


def original_name(copy: str) -> str:
    return PurePath(copy).name.partition("-")[2]
