"""Finds the workspace's files that a message is about."""

import mimetypes
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

from agent_tui_agents.backends.definitions import is_code
from agent_tui_agents.backends.text import NEVER_TEXT
from agent_tui_agents.backends.workspace import Workspace, fold
from agent_tui_agents.context import syntax
from agent_tui_agents.errors import ToolError, UsageError

MOST_NAMED = 1000
OTHER_ENDINGS = (".md", ".rst", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".log", ".env", ".sql", ".rb")
ENDINGS = {*OTHER_ENDINGS, *NEVER_TEXT, ".ipynb", *mimetypes.types_map}
_NAME_GOES_ON = re.compile(r"[A-Za-z0-9_(]|[./-][A-Za-z0-9]")
_NAME_BEGAN = re.compile(r"[\w/-]$|\w\.$")


class Mentions(NamedTuple):
    existing: list[str]  # in the order named
    missing: list[str]


def mentions(text: str, workspace: Workspace) -> Mentions:
    """A file counts even if git ignores it, its name has a space, or its accents are composed another way."""
    tree, text = workspace.tree(), unicodedata.normalize("NFC", text).replace("\\ ", " ")
    whole = [name for name in syntax.quoted(text) if _is_file_name(name)]
    pieces = set(syntax.paths("\n".join(whole)))
    unspaced = (name for name in syntax.paths(text) if name not in pieces)
    names = [name.removeprefix("./") for name in (*whole, *unspaced)]
    wanted = list(filter(_is_file_name, dict.fromkeys(names)))
    _require_few(len(wanted))
    unlisted = [name for name in names if os.path.isfile(workspace.root / name) and ".." not in name]
    ignored = _ignored_files(tree.skipped, fold(text), workspace)
    existing = named_files(text, list(dict.fromkeys([*tree.files, *ignored, *unlisted])))
    known = _path_ends([*existing, *tree.files], {_last_word(name) for name in wanted}) if wanted else set()
    return Mentions(existing, [name for name in wanted if fold(name) not in known])


def _require_few(names: int) -> None:
    if names > MOST_NAMED:
        raise UsageError(
            f"The message names over {MOST_NAMED:,} files. Name their folder, or a file that lists them."
        )


def _last_word(path: str) -> str:
    return fold(path.rpartition("/")[2].rpartition(" ")[2])


def _path_ends(paths: Iterable[str], last_words: set[str]) -> set[str]:
    """Each way to name the paths that end in those words: whole, or from any slash or space on."""
    folded = (f"/{fold(path)}" for path in paths if _last_word(path) in last_words)
    return {path[mark.end() :] for path in folded for mark in re.finditer("[/ ]", path)}


def _ignored_files(paths: Iterable[str], folded: str, workspace: Workspace) -> Iterator[str]:
    """An ignored folder is entered only where the text spells out its path."""
    for path in paths:
        if fold(path.rpartition("/")[2]) not in folded:
            continue
        if os.path.isfile(workspace.root / path):
            yield path
        elif f"{fold(path)}/" in folded:
            with suppress(OSError, ToolError):
                inside = [f"{path}/{name}" for name in os.listdir(workspace.resolve(path))]
                yield from _ignored_files(inside, folded, workspace)


def named_files(text: str, files: Sequence[str]) -> list[str]:
    """Files named by the end of their path, in the order named. A name that several share names none."""
    folded = fold(text)
    found: dict[int, dict[str, tuple[int, bool]]] = {}  # by where the name ends: each file's closeness
    spelled: set[str] = set()
    for path in files:
        if fold(path.rpartition("/")[2]) not in folded:
            continue
        pieces = path.split("/")
        for first in range(len(pieces)):
            name = "/".join(pieces[first:])
            # A file called `build` is not meant by that word, though one called `Makefile` is.
            if "." in name or "/" in name or (name in text and not name.islower()):
                for end in _ends(fold(name), folded):
                    found.setdefault(end, {}).setdefault(path, (len(name), first == 0))
                    spelled.add(name)
        _require_few(len(spelled))
    named = []
    for _, closeness in sorted(found.items()):
        best = max(closeness.values())
        closest = [path for path in closeness if closeness[path] == best]
        named += closest if len(closest) == 1 else []
    return list(dict.fromkeys(named))


def _ends(name: str, text: str) -> Iterator[int]:
    """Where `name` stands in `text`, and is not part of a longer name."""
    for match in re.finditer(re.escape(name), text):
        before = text[max(match.start() - 4, 0) : match.start()].removesuffix("./")
        if not _NAME_BEGAN.search(before) and not _NAME_GOES_ON.match(text, match.end()):
            yield match.end()


def _is_file_name(name: str) -> bool:
    """`shelf.put` and `example.com` have the shape, but not an ending that files have."""
    ending = PurePath(name).suffix.lower()
    known = is_code(name) or ending in ENDINGS
    return known and "://" not in name and not name.startswith("//")


def likely_files(text: str, files: Sequence[str], most: int) -> list[str]:
    """A short list for a model to choose from: paths that share words with `text`, then shallow ones."""
    terms = list(dict.fromkeys(word.casefold() for word in re.findall(r"[^\W_]{3,40}", text)))[:60]
    shared = re.compile("|".join(terms) or "$^")
    ranked = sorted(
        files, key=lambda path: (-len(set(shared.findall(path.casefold()))), path[0] == ".", path.count("/"))
    )
    return ranked[:most]
