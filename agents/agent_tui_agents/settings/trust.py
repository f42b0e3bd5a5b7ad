"""A project's own files count only once the user has accepted them, exactly as they are."""

import os
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path

from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.folders import data_dir, private
from agent_tui_agents.settings.toml import read_bytes

PROJECT_FILE = ".agent-tui.toml"
PROJECT_FOLDER = ".agent-tui"
MAX_FILES = 200


@dataclass(frozen=True)
class Project:
    """The files are read once, so that what is checked is what is used."""

    root: Path
    files: dict[str, bytes]

    @classmethod
    def read(cls, root: Path) -> "Project":
        inside = sorted(islice((root / PROJECT_FOLDER).glob("*/*"), MAX_FILES + 1))
        if len(inside) > MAX_FILES:
            raise UsageError(f"{root / PROJECT_FOLDER} holds more than {MAX_FILES} files. Remove some.")
        paths = [path for path in (root / PROJECT_FILE, *inside) if path.is_file()]
        return cls(root, {path.relative_to(root).as_posix(): read_bytes(path) for path in paths})

    @property
    def text(self) -> str:
        """What the user is asked to accept."""
        return "\n\n".join(
            f"# {name}\n{content.decode('utf-8-sig', 'replace').strip()}"
            for name, content in self.files.items()
        )

    def is_trusted(self) -> bool:
        return self._record.is_file() and self._record.read_text() == self._digest

    def trust(self) -> None:
        private(data_dir())
        private(self._record.parent)
        self._record.write_text(self._digest)

    @property
    def _record(self) -> Path:
        return data_dir() / "trust" / sha256(os.fsencode(self.root)).hexdigest()

    @property
    def _digest(self) -> str:
        return sha256(ascii(self.files).encode()).hexdigest()
