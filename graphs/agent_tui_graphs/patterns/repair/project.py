"""The project's files as the repair sees them: what is on disk, under the changes kept so far."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from agent_tui_agents.backends.diffs import unified_diff
from agent_tui_agents.backends.text import Document, bytes_for
from agent_tui_agents.backends.workspace import Workspace, fold
from agent_tui_agents.context.outline import TEST_FILE
from agent_tui_agents.errors import ToolError, UsageError
from agent_tui_graphs.patterns.repair.regions import Region, split

Edits = dict[str, str]  # path to the file's whole new text

LARGEST_FILE = 1_000_000
SOURCE = re.compile(
    r"\.(py|[cm]?[jt]sx?|rs|go|rb|java|kt|scala|c|h|cc|cpp|hpp|cs|swift|php|lua|pl|sh|exs?|hs|ml|dart|zig|r|jl)$",
    re.IGNORECASE,
)
INLINE_TEST = re.compile(r"( *(#|//|@).*\n)*? *(#\[(\w+::)?test\b|@Test\b|assert\b|(async )?def test_)")


def named_files(workspace: Workspace, names: Sequence[str]) -> list[str]:
    """The user's file names as relative paths. A folder stands for the source in it, without its tests."""
    paths = []
    for name in filter(None, map(str.strip, names)):
        try:
            real = workspace.resolve(name, write=True)
            path = workspace.relative(real)
            if real.is_dir():
                inside = (file for file in workspace.files() if (workspace.root / file).is_relative_to(real))
                paths += [file for file in inside if SOURCE.search(file) and not TEST_FILE.search(file)]
            elif real.exists():
                Document.read(real)
                paths.append(path)
            else:
                alike = workspace.nearest(path)
                same = [file for file in alike if f"/{fold(file)}".endswith(f"/{fold(path)}")]
                if len(same) != 1 and (typos := [file for file in alike if not TEST_FILE.search(file)]):
                    raise ToolError(f"There is no file {name}. Did you mean {' or '.join(typos)}?")
                paths.append(same[0] if len(same) == 1 else path)
        except (ToolError, OSError) as error:
            raise UsageError(f"--files: {error}") from error
    return list(dict.fromkeys(paths))


class Project:
    """Each file is read once, so that an attempt works on one version of it."""

    def __init__(self, workspace: Workspace, named: Sequence[str], kept: Mapping[str, str]) -> None:
        self.workspace, self.named, self.kept = workspace, named, kept
        self._on_disk: dict[str, tuple[str | None, str]] = {}
        self._regions: dict[str, list[Region]] = {}

    @cached_property
    def sources(self) -> list[str]:
        return [path for path in self.workspace.readable_files() if SOURCE.search(path)]

    @cached_property
    def tests(self) -> list[str]:
        return [path for path in self.sources if TEST_FILE.search(path)]

    def editable(self, command: str) -> list[str]:
        """A script that the command names is its check, so it is no more editable than a test."""
        runs = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)}
        found = [path for path in self.sources if not TEST_FILE.search(path)]
        return list(self.named) or [path for path in found if path not in runs] or found

    def text(self, path: str) -> str:
        return self.kept[path] if path in self.kept else self._read(path)[0] or ""

    def regions(self, path: str) -> list[Region]:
        if path not in self._regions:
            self._regions[path] = split(self.text(path))
        return self._regions[path]

    def inline_tests(self, path: str) -> list[Region]:
        """Tests that live in a source file, as Rust's do."""
        text, regions = self.text(path), [] if TEST_FILE.search(path) else self.regions(path)
        return [region for region in regions if INLINE_TEST.match(text, region.start, region.end)]

    def region_at(self, path: str, offset: int) -> Region | None:
        return next((region for region in self.regions(path) if region.end >= offset), None)

    def hash(self, path: str) -> str:
        """Of the file on disk; empty if there is none."""
        return self._read(path)[1]

    def can_hold(self, path: str, text: str) -> bool:
        """False where the file's encoding lacks a character."""
        try:
            bytes_for(self.workspace.root / path, text)
        except ToolError:
            return False
        return True

    def diff(self, edits: Mapping[str, str]) -> str:
        return "".join(unified_diff(path, self._read(path)[0], text) for path, text in edits.items())

    def _read(self, path: str) -> tuple[str | None, str]:
        if path not in self._on_disk:
            self._on_disk[path] = None, ""
            try:
                real = self.workspace.resolve(path)
                if real.stat().st_size <= LARGEST_FILE or path in self.named:
                    document = Document.read(real)
                    self._on_disk[path] = document.text, document.hash
            except (ToolError, OSError):
                pass  # absent, binary or outside the workspace: there is no code to find in it
        return self._on_disk[path]
