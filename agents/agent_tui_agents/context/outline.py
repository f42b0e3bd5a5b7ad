"""The project as places, such as a function or a passage, ranked by what a request shares with each."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import PurePath
from typing import Literal

from typing_extensions import TypedDict

from agent_tui_agents.backends import index
from agent_tui_agents.backends.definitions import Definition, definitions, is_code
from agent_tui_agents.backends.tables import is_table
from agent_tui_agents.backends.text import Document
from agent_tui_agents.backends.workspace import Workspace, fold
from agent_tui_agents.context import syntax
from agent_tui_agents.context.wording import terms
from agent_tui_agents.errors import ToolError

MOST_FILES = 150  # a larger project is narrowed by the search index first
LONG_NAME = 8  # letters, from which a word that matches a name is seldom chance
PASSAGE = 700  # characters
TABLE_SAMPLE = 8  # rows that a table is found by
TEST_FILE = re.compile(
    r"(^|/)((?i:tests?|specs?|__tests__)/|(?i:test[_-][^/]*|tests?\.\w+|conftest\.py)$)"
    r"|(?i:[._-](tests?|spec))\.\w+$|[a-z]Tests?\.\w+$"
)
IN_TITLE, IN_PATH = 3.0, 1.5  # against 1 for a word in the body
SPELLED_OUT, PLAIN_WORD, OWNER_NAMED, FILE_NAMED, RECENT = 20.0, 4.0, 6.0, 5.0, 3.0
_IMPORT = re.compile(r"\s*(import|from|use|using|package|#include)\b|.*\brequire\(")


class Place(TypedDict):
    """Lines count from 0, and `end` is the first line after it."""

    path: str
    start: int
    end: int
    title: str  # `Shelf.put`; empty for what defines nothing
    kind: Literal["function", "class", "value", "passage", "table", "file"]


class Outline:
    """`changed` holds texts that stand in for files on the disk. Each file is read once."""

    def __init__(self, workspace: Workspace, changed: Mapping[str, str]) -> None:
        self.workspace, self.changed = workspace, changed
        self._documents: dict[str, Document | None] = {}

    def document(self, path: str) -> Document | None:
        """None if it is absent, binary, too large or a link to the outside."""
        if path not in self._documents:
            self._documents[path] = None
            with suppress(ToolError, OSError):
                self._documents[path] = Document.read(self.workspace.resolve(path), path)
        return self._documents[path]

    def text(self, path: str) -> str:
        if path in self.changed:
            return self.changed[path]
        document = self.document(path)
        return document.text if document else ""

    def lines(self, place: Place) -> list[str]:
        return self.text(place["path"]).removesuffix("\n").split("\n")[place["start"] : place["end"]]

    def source(self, place: Place) -> str:
        return "\n".join(self.lines(place))

    def definitions(self, path: str) -> list[Definition]:
        return definitions(path, self.text(path))

    def definition(self, place: Place) -> Definition | None:
        found = (each for each in self.definitions(place["path"]) if each.title == place["title"])
        return next((each for each in found if each.start == place["start"]), None)

    def whole(self, path: str) -> Place:
        end = self.text(path).removesuffix("\n").count("\n") + 1
        return Place(path=path, start=0, end=end, title="", kind="table" if is_table(path) else "file")

    @cached_property
    def _readable(self) -> list[str]:
        return [path for path in self.workspace.readable_files() if not path.endswith(index.LOCK_FILES)]

    def files_about(self, request: str) -> list[str]:
        files = self._readable
        if len(files) > MOST_FILES:
            files = []
            with suppress(ToolError):  # the request has no words
                files = index.best_files(self.workspace, request, MOST_FILES // 3)
        return [path for path in files if self._is_plain(path)]

    def _is_plain(self, path: str) -> bool:
        """A link may lead to a secret."""
        place = self.workspace.root / path
        with suppress(OSError):
            return not place.is_symlink() and (is_table(path) or place.stat().st_size <= index.largest(path))
        return False

    def defining(self, name: str) -> list[Place]:
        """Every definition of that name."""
        holders = (path for path in self.files_about(name) if is_code(path) and name in self.text(path))
        return [
            place_of(path, each) for path in holders for each in self.definitions(path) if each.name == name
        ]

    def importers(self, path: str) -> list[str]:
        stem = PurePath(path).stem
        named = re.compile(rf"\b{re.escape(stem)}\b")

        def imports_it(other: str) -> bool:
            return any(named.search(line) and _IMPORT.match(line) for line in self.text(other).split("\n"))

        return [
            other
            for other in self.files_about(stem)
            if other != path and is_code(other) and imports_it(other)
        ]

    def holds(self, text: str) -> bool:
        """Whether any file has `text`, and not only as part of a longer word."""
        alone = re.compile(rf"(?<![A-Za-z0-9_]){re.escape(text)}(?![A-Za-z0-9_])")
        return any(text in path or alone.search(self.text(path)) for path in self.files_about(text))

    def places(self, path: str) -> Iterator[Place]:
        if is_table(path):
            yield Place(path=path, start=0, end=TABLE_SAMPLE, title="", kind="table")
            return
        lines = self.text(path).removesuffix("\n").split("\n")
        for each in self.definitions(path):
            yield place_of(path, each)
            lines[each.start : each.end] = [""] * (each.end - each.start)
        if is_code(path):
            lines = ["" if _IMPORT.match(line) else line for line in lines]
        for start, end in _passages(lines, joined=not is_code(path)):
            yield Place(path=path, start=start, end=end, title="", kind="passage")

    def ranked(self, request: str, files: Sequence[str], recent: Sequence[str]) -> list[tuple[Place, float]]:
        """Every place in those files, best first. Rare words count for more, and most in a name."""
        wanted = terms(request) | syntax.numbers(request)
        abbreviated = {term[:3] for term in wanted if term.endswith("*")}  # `max` for "maximum"
        wanted |= abbreviated | {f"{term}*" for term in abbreviated}
        found = []
        for path in files:
            lines, in_path = self.text(path).split("\n"), wanted & terms(PurePath(path).stem)
            for place in self.places(path):
                body = "\n".join(lines[place["start"] : self._own_end(place)])
                in_body = wanted & (terms(body) | syntax.numbers(body))
                found.append((place, body, terms(place["title"]), in_path, in_body))
        spread = Counter(
            term for _, _, title, in_path, in_body in found for term in title | in_path | in_body
        )
        by_stem = {path for path in files if not is_code(path) and _stem_is_in(path, request)}
        scored, lowered = [], syntax.words(request.lower())
        for place, body, title, in_path, in_body in found:
            weights = dict.fromkeys(in_body, min(1.0, (400 / max(len(body), 1)) ** 0.4))
            weights |= dict.fromkeys(in_path, IN_PATH) | dict.fromkeys(wanted & title, IN_TITLE)
            score = sum(
                weight * math.log(1 + len(found) / spread[term]) / 2 for term, weight in weights.items()
            )
            score *= 1 + len(wanted & title) / max(len(title), 1) / 2
            score += spelled_out(place, request)
            score += SPELLED_OUT * any(text in body for text in syntax.quoted(request) if len(text) > 2)
            score += FILE_NAMED if place["path"] in by_stem else 0
            score += (
                SPELLED_OUT / 2 if place["kind"] == "table" and place["path"][-3:].lower() in lowered else 0
            )
            score += RECENT if place["path"] in recent else 0
            score *= 1.6 if f"{place['path']}:{place['title']}" in recent else 1
            scored.append((place, score / 2 if TEST_FILE.search(place["path"]) else score))
        return sorted(scored, key=lambda item: -item[1])

    def _own_end(self, place: Place) -> int:
        """A class's members are places of their own, so only its head and docstring count for it."""
        definition = self.definition(place) if place["kind"] == "class" else None
        if definition and any(each.owner == definition.name for each in self.definitions(place["path"])):
            return max(definition.body, definition.head + 1)
        return place["end"]


def place_of(path: str, definition: Definition) -> Place:
    start, end = definition.start, definition.end
    return Place(path=path, start=start, end=end, title=definition.title, kind=definition.kind)


def spelled_out(place: Place, request: str) -> float:
    """How plainly the request names the place. `total` may be only a word, but `total()` is code."""
    owner, _, name = place["title"].rpartition(".")
    if not name or (name not in request and (not owner or owner not in request)):
        return 0
    words = syntax.words(re.sub(r"(?<!\S)\S*/\S*", "", request))
    score = OWNER_NAMED if owner in words else 0
    if name not in words:
        return score
    marked = name in (*syntax.code_names(request), *syntax.backticked(request)) or f".{name}" in request
    plainly = marked or not name.islower() or owner in words
    return score + (SPELLED_OUT if plainly else PLAIN_WORD * (2 if len(name) >= LONG_NAME else 1))


def _stem_is_in(path: str, request: str) -> bool:
    """People name a document without its ending, and with spaces for its dashes."""
    stem = fold(PurePath(path).stem)
    spoken = "[-_ ]".join(map(re.escape, re.split("[-_ ]", stem)))
    return len(stem) > (2 if stem.isascii() else 1) and bool(
        re.search(rf"(?<![a-z]){spoken}(?![a-z_])", fold(request))
    )


def _passages(lines: Sequence[str], joined: bool) -> Iterator[tuple[int, int]]:
    """Runs of lines between blank ones. With `joined`, short neighbours make one passage."""
    start = end = size = 0
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        apart = number > end
        if size and (size > 2 * PASSAGE or (apart and (not joined or size > PASSAGE))):
            yield start, end
            size = 0
        start, end, size = start if size else number, number + 1, size + len(line)
    if size:
        yield start, end
