"""The folder that agents work in, and the rules for paths inside it."""

import difflib
import heapq
import os
import re
import unicodedata
from hashlib import sha256
from pathlib import Path, PurePath

from agent_tui_agents.backends.listing import Listing, Tree, is_utf8
from agent_tui_agents.backends.secrecy import PUBLIC_HALF, SecretRule, credential_stores, has_secret_name
from agent_tui_agents.errors import ToolError
from agent_tui_agents.settings.folders import cache_dir, config_dir, data_dir

PROTECTED = (".git", ".agent-tui", ".agent-tui.toml")


def folder_key(root: Path) -> str:
    """Names what is stored about a workspace in the user's own folders."""
    return sha256(os.fsencode(root.resolve())).hexdigest()[:16]


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        ours = (folder.resolve() for folder in (config_dir(), data_dir(), cache_dir()))
        self.private = list(dict.fromkeys(ours))
        self.cache = cache_dir() / "projects" / folder_key(self.root)
        self._listing = Listing(self.root, self.private)
        self._linked_secrets: set[str] = set()

    def resolve(self, path: str | PurePath, write: bool = False) -> Path:
        """The real location, with symlinks followed."""
        if "\0" in str(path) or not is_utf8(str(path)) or len(str(path)) > 1024:
            raise ToolError("That is not a valid path. Use a relative one, such as src/main.py.")
        named = self.root / os.path.expanduser(path)
        real = Path(os.path.realpath(named))
        if not real.is_relative_to(self.root):
            raise ToolError(f"{path} is outside the workspace. Use a relative path inside it.")
        if any(real.is_relative_to(folder) for folder in self.private):
            raise ToolError(f"{path} belongs to agent-tui itself and is off limits.")
        if write and self._is_protected(named, real):
            raise ToolError(f"{path} is protected: .git and agent-tui's settings cannot be changed.")
        return real

    def _is_protected(self, named: Path, real: Path) -> bool:
        inside = [path.relative_to(self.root) for path in (named, real) if path.is_relative_to(self.root)]
        return any(part.lower() in PROTECTED for path in inside for part in path.parts) or any(
            real.is_relative_to(os.path.realpath(self.root / name)) for name in PROTECTED
        )

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def tree(self) -> Tree:
        return self._listing.tree()

    def files(self) -> list[str]:
        """Relative paths, shallow ones first, without ignored and generated files."""
        return self.tree().files

    def is_secret(self, path: str | PurePath) -> bool:
        """Whether the name, or the place that it leads to, suggests keys or passwords."""
        named = os.path.join(self.root, path)
        is_secret = self.secret_rule(self.tree())
        return is_secret(os.path.normpath(named)) or is_secret(os.path.realpath(named))

    def secret_rule(self, tree: Tree) -> SecretRule:
        """Adds what a link with a secret's name leads to, even after a command has removed the link."""
        links = (os.path.join(self.root, link) for link in tree.links)
        self._linked_secrets |= {os.path.realpath(link) for link in links if has_secret_name(link)}
        targets = [*sorted(self._linked_secrets), *credential_stores()]
        return SecretRule(tuple(f"{target}/" for target in targets))

    def readable_files(self) -> list[str]:
        """Those of `files` that may reach a model unasked."""
        tree, top = self.tree(), os.path.join(self.root, "")
        is_secret = self.secret_rule(tree)
        leading = {link for link in tree.links if is_secret(os.path.realpath(top + link))}
        public = {top + path for path in (*tree.files, *tree.skipped) if path.endswith(PUBLIC_HALF)}
        is_listed = public.__contains__
        return [path for path in tree.files if path not in leading and not is_secret(top + path, is_listed)]

    def complete(self, text: str, limit: int = 20) -> list[str]:
        """Files for a partly typed name: by the start of the name, then any part, then letters in order."""
        wanted = fold(text.strip().removeprefix("./"))
        if not wanted:
            return self.files()[:limit]
        in_order = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, wanted)))
        ranked = []
        for path in self.files():
            if in_order.match(folded := fold(path)):
                name = folded.rpartition("/")[2]
                starts = name.startswith(wanted) or folded.startswith(wanted)
                ranked.append((not starts, wanted not in name, wanted not in folded, len(path), path))
        return [item[-1] for item in heapq.nsmallest(limit, ranked)]

    def nearest(self, path: str) -> list[str]:
        """Files that a mistaken path may have meant."""
        wanted = fold(PurePath(path).name)
        by_name: dict[str, list[str]] = {}
        for file in self.files():
            by_name.setdefault(fold(file.rpartition("/")[2]), []).append(file)
        alike = [name for name in by_name if name[:1] == wanted[:1]] if len(by_name) > 2000 else [*by_name]
        names = [wanted] if wanted in by_name else difflib.get_close_matches(wanted, alike[:2000], cutoff=0.7)
        return [file for name in names for file in by_name[name]][:3]
