"""Text files as a model sees them, and the way back to bytes."""

import re
import stat
from codecs import BOM_UTF8
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from agent_tui_agents.backends.diffs import hunks, split_lines
from agent_tui_agents.backends.listing import is_utf8
from agent_tui_agents.errors import ToolError

MAX_BYTES = 10_000_000
LINE_END = re.compile(r"\r\n?|\n")


def content_hash(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


@dataclass(frozen=True)
class Document:
    name: str
    data: bytes

    @classmethod
    def read(cls, path: Path, name: str = "") -> "Document":
        name, status = name or path.name, path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ToolError(f"{name} is not a regular file.")
        if status.st_size > MAX_BYTES:
            raise ToolError(f"{name} is over {MAX_BYTES // 10**6} MB. Use execute with head or grep.")
        data = path.read_bytes()
        if b"\0" in data:
            raise ToolError(f"{name} is binary, or text in UTF-16. Only UTF-8 text can be read and edited.")
        return cls(name, data)

    @cached_property
    def text(self) -> str:
        """With no byte order mark, and `\\n` at each line's end."""
        return plain_line_ends(self.data.decode("utf-8-sig", "replace"))

    @cached_property
    def hash(self) -> str:
        return content_hash(self.data)

    def rewritten(self, text: str) -> bytes:
        """The bytes for a new `text`. Unchanged lines keep theirs; new ones end like their neighbours."""
        stored = self.data.decode("utf-8-sig", "surrogateescape")
        lines, foreign = split_lines(stored), not is_utf8(stored)
        wanted = split_lines(plain_line_ends(text))
        parts, done = [], 0
        for start, end, new in hunks(split_lines(self.text), wanted):
            added = "".join(new)
            if not is_utf8(added):
                raise ToolError("The new text holds an invalid character. Write it again.")
            if foreign and not added.isascii():
                raise ToolError(f"{self.name} is not UTF-8, so only its plain ASCII lines can be changed.")
            replaced = "".join(lines[start:end])
            endings = LINE_END.findall(replaced) or LINE_END.findall(
                "".join(lines[max(start - 1, 0) : end + 1])
            )
            parts += lines[done:start]
            for number, line in enumerate(new):
                parts.append(line.replace("\n", endings[min(number, len(endings) - 1)] if endings else "\n"))
            done = end
        mark = BOM_UTF8 if self.data.startswith(BOM_UTF8) else b""
        return mark + "".join(parts + lines[done:]).encode("utf-8", "surrogateescape")
