"""What the tools share: finding the file that a model means, and fitting results to its window."""

import asyncio
import os
import re
import unicodedata
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_tui_agents.backends.encoding import plain_line_ends
from agent_tui_agents.backends.scratch import is_scratch, scratch_key
from agent_tui_agents.backends.text import Document, require_text_name
from agent_tui_agents.english import plural
from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.base import Action, Args, Caller, Result

PARTLY = "partly:"  # in `seen`, before a hash and the lines read so far: "partly:5d41:0-40,90-95"


@dataclass(frozen=True)
class Target:
    """A scratch file has no `path`."""

    name: str
    path: Path | None
    caller: Caller

    @property
    def secret(self) -> bool:
        return self.path is not None and self.caller.harness.workspace.is_secret(self.name)

    @property
    def seen(self) -> str:
        return str(self.caller.state.get("seen", {}).get(self.name, ""))

    def unread(self, document: Document) -> list[int]:
        """The lines of this version, counted from 0, that the agent has not been shown."""
        if self.seen == document.hash:
            return []
        lines = set(range(len(lines_of(document))))
        if self.seen.startswith(PARTLY + document.hash):
            for start, end in re.findall(r"(\d+)-(\d+)", self.seen):
                lines.difference_update(range(int(start), int(end)))
        return sorted(lines)

    def seen_after(self, document: Document, shown: Sequence[range]) -> str:
        """Its entry in `seen` once these lines have been shown too."""
        if not set(self.unread(document)).difference(*shown):
            return document.hash
        mark = f"{PARTLY}{document.hash}:"
        earlier = self.seen.removeprefix(mark).split(",") if self.seen.startswith(mark) else []
        return mark + ",".join(dict.fromkeys([*earlier, *(f"{part.start}-{part.stop}" for part in shown)]))

    def exists(self) -> bool:
        return os.path.exists(self.path) if self.path else self.name in scratch_files(self.caller)

    def missing(self) -> ToolError:
        workspace = self.caller.harness.workspace
        near = workspace.nearest(self.name) if self.path else [*scratch_files(self.caller)][-3:]
        advice = f"Did you mean {' or '.join(near)}?" if near else "Use ls or glob to see what exists."
        return ToolError(f"{self.name} does not exist. {advice}")

    def read(self) -> Document:
        if not self.exists():
            raise self.missing()
        if not self.path:
            return scratch_document(self.name, scratch_files(self.caller)[self.name])
        if self.path.is_dir():
            raise ToolError(f"{self.name} is a folder. Use ls to see its files.")
        return Document.read(self.path, self.name)


def lines_of(document: Document) -> list[str]:
    return document.text.removesuffix("\n").split("\n")


def scratch_files(caller: Caller) -> dict[str, str]:
    return dict(caller.state.get("scratch", {}))


def scratch_document(name: str, text: str) -> Document:
    """Plain text, whatever its name."""
    return Document(name, text.encode(errors="replace"), plain_line_ends(text))


def locate(path: str, caller: Caller, write: bool = False) -> Target:
    """Forgives spaces and quotes around a path, and accents composed another way."""
    if is_scratch(path.strip()):
        return Target(scratch_key(path.strip()), None, caller)
    workspace = caller.harness.workspace
    if not (path and os.path.lexists(workspace.root / path)):
        path = re.sub(r"""^(["'`])(.*)\1$""", r"\2", path.strip())
    real = workspace.resolve(path, write)
    if not path.isascii() and not os.path.lexists(real):
        real = workspace.resolve(as_stored(real), write)
    if write:
        require_text_name(workspace.relative(real))
    return Target(workspace.relative(real), real, caller)


def as_stored(path: Path) -> Path:
    """The path with each name's accents composed as they are on the disk."""
    if os.path.lexists(path):
        return path
    folder, wanted = as_stored(path.parent), unicodedata.normalize("NFC", path.name)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return folder / next((name for name in names if unicodedata.normalize("NFC", name) == wanted), path.name)


def reading(title: str) -> Callable[[Args, Caller], Action]:
    """The `prepare` of a tool that only looks."""
    return lambda args, caller: {"effect": "read", "title": title}


def threaded(work: Callable[[Args, Caller], Result]) -> Callable[[Args, Caller], Awaitable[Result]]:
    return lambda args, caller: asyncio.to_thread(work, args, caller)


def fitting(lines: Sequence[str], room: int) -> Sequence[str]:
    """The first lines, at least one, that leave room for a heading and a closing note."""
    room -= 150
    for count, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return lines[: count or 1]
    return lines


def listed(lines: Sequence[str], room: int, advice: str) -> str:
    shown = fitting(lines, room)
    rest = [f"[{len(lines) - len(shown):,} more. {advice}]"] if len(shown) < len(lines) else []
    return "\n".join([*shown, *rest])


def quoted(sources: dict[str, str], room: int, noun: str) -> Result:
    """Search results under their source IDs. Only those that fit count as read."""
    shown = fitting([f"[{source}]\n{text}\n" for source, text in sources.items()], room)
    return {
        "text": "\n".join(shown).rstrip() or "Nothing found. Try other words.",
        "summary": plural(len(shown), noun),
        "sources": dict([*sources.items()][: len(shown)]),
    }
