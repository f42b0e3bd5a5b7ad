"""Spares the test command the candidates that cannot pass: broken ones, and ones already tried."""

import ast
import warnings
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256

from agent_tui_graphs.repairing.project import Edits, Project


class Screen:
    def __init__(self, project: Project, tried: Sequence[str]) -> None:
        self.project, self.tried = project, list(tried)

    def admit(self, edits: Edits) -> Edits:
        """The edits that change something; none if the candidate is not worth a test."""
        edits = {path: text for path, text in edits.items() if text != self.project.text(path)}
        mark = fingerprint({**self.project.kept, **edits})
        before = fingerprint({**self.project.kept, **{path: self.project.text(path) for path in edits}})
        if mark == before or mark in self.tried or not is_sound(edits, self.project):
            return {}
        self.tried.append(mark)
        return edits


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]


@lru_cache(maxsize=64)
def _parsed(text: str) -> str | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return digest(ast.dump(ast.parse(text)))
        except (SyntaxError, ValueError, RecursionError):
            return None


def fingerprint(edits: Edits) -> str:
    """Equal for changes that differ only in layout, so that a failed one is not tested twice."""
    forms = [
        (path, (_parsed(text) or text) if path.endswith(".py") else text.split())
        for path, text in sorted(edits.items())
    ]
    return digest(repr(forms))


def is_sound(edits: Edits, project: Project) -> bool:
    """A check that is far quicker than the tests. It is waived where the old text fails it too."""

    def passes(path: str, text: str) -> bool:
        if path.endswith(".py"):
            return _parsed(text) is not None
        return all(text.count(left) == text.count(right) for left, right in ("()", "[]", "{}"))

    return all(passes(path, text) or not passes(path, project.text(path)) for path, text in edits.items())
