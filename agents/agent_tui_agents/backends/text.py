"""Files as a model sees them, and the way back to bytes."""

import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from agent_tui_agents.backends.diffs import hunks, split_lines
from agent_tui_agents.backends.documents import document_text, is_document
from agent_tui_agents.backends.encoding import MARK, decoded, encoding_of, plain_line_ends
from agent_tui_agents.backends.notebooks import is_notebook, notebook_text, with_text
from agent_tui_agents.errors import ToolError

MAX_BYTES = 10_000_000
MAX_CONVERTED_BYTES = 50_000_000  # most of such a file is pictures
LINE_END = re.compile(r"\r\n?|\n")
# Text under such a name would be a file that its own program cannot open.
NEVER_TEXT = (
    *(".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".hwp", ".hwpx"),
    *(".png", ".jpg", ".jpeg", ".webp", ".gif"),
)


def content_hash(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


def is_converted(path: str) -> bool:
    """Whether its text is drawn out of another format."""
    return is_document(path) or is_notebook(path)


def file_bytes(path: Path, name: str, limit: int) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{name} is not a regular file.")
    if status.st_size > limit:
        raise ToolError(f"{name} is over {limit // 10**6} MB. Use a smaller copy, or a command such as grep.")
    return path.read_bytes()


def size_limit(name: str) -> int:
    return MAX_CONVERTED_BYTES if is_converted(name) else MAX_BYTES


def scanned_text(name: str, data: bytes) -> str:
    """A `Document`'s text, for a pass over every file: to tell an encoding takes longer than a search."""
    if b"\0" not in data and not is_converted(name):
        with suppress(UnicodeDecodeError):
            return plain_line_ends(data.decode("utf-8-sig"))
    return Document.of(name, data).text


def require_text_name(name: str) -> None:
    if name.lower().endswith(NEVER_TEXT):
        raise ToolError(f"{name} is not a text file, so it cannot be written. Save the text as .md or .txt.")


def bytes_for(path: Path, text: str) -> bytes:
    """`text` with the encoding and line ends that the file has, if there is one."""
    return Document.read(path).rewritten(text) if path.exists() else text.encode()


@dataclass(frozen=True)
class Document:
    name: str
    data: bytes
    text: str  # with no byte order mark, and `\n` at each line's end
    encoding: str = "utf-8"

    @classmethod
    def read(cls, path: Path, name: str = "") -> "Document":
        name = name or path.name
        return cls.of(name, file_bytes(path, name, size_limit(name)))

    @classmethod
    def of(cls, name: str, data: bytes) -> "Document":
        if is_document(name):
            return cls(name, data, document_text(name, data))
        if not (encoding := encoding_of(data)):
            raise ToolError(f"{name} is binary. Export it as text, CSV, PDF or .docx.")
        return cls._decoded(name, data, encoding)

    @classmethod
    def _decoded(cls, name: str, data: bytes, encoding: str) -> "Document":
        text = decoded(data, encoding)
        return cls(name, data, notebook_text(name, text) if is_notebook(name) and text else text, encoding)

    @classmethod
    def new(cls, name: str, text: str) -> "Document":
        require_text_name(name)
        return cls._decoded(name, text.encode(), "utf-8")

    @cached_property
    def hash(self) -> str:
        return content_hash(self.data)

    def edited(self, text: str) -> "Document":
        return self._decoded(self.name, self.rewritten(text), self.encoding)

    def rewritten(self, text: str) -> bytes:
        """The bytes for a new `text`. Unchanged lines keep theirs; new ones end like their neighbours."""
        require_text_name(self.name)
        stored, text = decoded(self.data, self.encoding), plain_line_ends(text)
        if is_notebook(self.name) and stored:
            text = with_text(self.name, stored, text)
        mark, lines = self._stored_lines()
        parts, done = [mark], 0
        for start, end, new in hunks(split_lines(stored), split_lines(text)):
            if any("\ufffd" in line for line in new) and self._is_damaged(lines[start:end]):
                raise ToolError(f"Line {start + 1} of {self.name} has damaged bytes, which would be lost.")
            endings = self._endings(lines[start:end]) or self._endings(lines[max(start - 1, 0) : end + 1])
            parts += lines[done:start]
            for number, line in enumerate(new):
                ending = endings[min(number, len(endings) - 1)] if endings else "\n"
                parts.append(self._encoded(line.replace("\n", ending)))
            done = end
        return b"".join(parts + lines[done:])

    def _stored_lines(self) -> tuple[bytes, list[bytes]]:
        """The byte order mark, and each line's own bytes: Shift-JIS has two spellings of some characters."""
        mark = MARK.encode(self.encoding) if self.encoding.startswith("utf") else b""
        mark = mark if self.data.startswith(mark) else b""
        body = self.data.removeprefix(mark)
        if not self.encoding.startswith("utf-16"):
            return mark, body.splitlines(keepends=True)
        if self._is_damaged([body]):
            raise ToolError(f"{self.name} has damaged bytes, which an edit would lose. Save it again first.")
        return mark, [line.encode(self.encoding) for line in split_lines(body.decode(self.encoding))]

    def _is_damaged(self, lines: list[bytes]) -> bool:
        try:
            b"".join(lines).decode(self.encoding)
        except UnicodeDecodeError:
            return True
        return False

    def _endings(self, lines: list[bytes]) -> list[str]:
        return LINE_END.findall(b"".join(lines).decode(self.encoding, "replace"))

    def _encoded(self, line: str) -> bytes:
        try:
            return line.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise ToolError(
                f"{self.name} is saved as {self.encoding}, which cannot hold {line[error.start]!r}, so it "
                "was not changed. Leave that character out, or convert the file to UTF-8 first."
            ) from error
