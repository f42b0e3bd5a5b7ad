"""Renames an identifier across a workspace, and leaves alone whatever only shares its spelling.

It knows syntax and scopes, not types. Where only a type would tell two uses apart, it refuses.
"""

from collections.abc import Iterator, Sequence

from agent_tui_agents.backends.documents import is_document
from agent_tui_agents.backends.renaming.choice import Renaming
from agent_tui_agents.backends.renaming.uses import Spellings
from agent_tui_agents.backends.text import MAX_BYTES, file_bytes, scanned_text
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import ToolError


def renamed(workspace: Workspace, old: str, new: str, within: Sequence[str] = ()) -> dict[str, str]:
    """The whole new text of each file that changes. `within` holds files or folders."""
    for name in (old, new):
        if not name.isidentifier():
            raise ToolError(f"{name!r} is not an identifier. Give one bare name, such as unit_price.")
    if old == new:
        raise ToolError("The new name is the same as the old one.")
    files = [Spellings(path, text, old) for path, text in _texts_with(old, workspace, within)]
    renaming = Renaming(old, new, files, workspace.files())
    changes = {file.path: text for file in files if (text := renaming.apply(file)) != file.text}
    if not changes:
        raise ToolError(f"Nothing in {', '.join(within) or 'the project'} is named {old}. Find it with grep.")
    return changes


def _texts_with(name: str, workspace: Workspace, within: Sequence[str]) -> Iterator[tuple[str, str]]:
    tops = [workspace.resolve(path) for path in within]
    for path in workspace.readable_files():
        file = workspace.root / path
        if tops and not any(map(file.is_relative_to, tops)):
            continue
        try:
            text = "" if is_document(path) else scanned_text(path, file_bytes(file, path, MAX_BYTES))
            if name in text and workspace.resolve(path, write=True) == file:
                yield path, text
        except (ToolError, OSError):
            continue  # binary, huge, protected or gone
