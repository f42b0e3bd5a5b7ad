"""Spares the test command the candidates that are broken, already tried, or change a test."""

import ast
import re
import warnings
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from math import inf

from agent_tui_graphs.patterns.repair.failure import Failure
from agent_tui_graphs.patterns.repair.project import Edits, Project

DOCTEST = re.compile(r">>> .*\n.*")


class Screen:
    def __init__(self, project: Project, failure: Failure | None, tried: Sequence[str]) -> None:
        self.project, self.failure, self.tried = project, failure, list(tried)

    def admit(self, edits: Edits) -> Edits:
        """The edits that change something; none if the candidate is not worth a test."""
        edits = {path: text for path, text in edits.items() if text != self.project.text(path)}
        mark = fingerprint({**self.project.kept, **edits})
        before = fingerprint({**self.project.kept, **{path: self.project.text(path) for path in edits}})
        if mark == before or mark in self.tried or not is_sound(edits, self.project, self.failure):
            return {}
        if not all(self._spares_tests(path, text) for path, text in edits.items()):
            return {}
        if not all(self.project.can_hold(path, text) for path, text in edits.items()):
            return {}
        self.tried.append(mark)
        return edits

    def _spares_tests(self, path: str, text: str) -> bool:
        old = self.project.text(path)
        tests = [old[region.start : region.end] for region in self.project.inline_tests(path)]
        doctests = [] if path in self.project.named else DOCTEST.findall(old)
        return all(test in text for test in (*tests, *doctests))


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]


@lru_cache(maxsize=64)
def _parsed(text: str) -> tuple[str, float]:
    """A form without layout or comments, and the line of the first syntax error."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return digest(ast.dump(ast.parse(text))), inf
        except (SyntaxError, ValueError, RecursionError) as error:
            return text, getattr(error, "lineno", 0) or 0


def fingerprint(edits: Edits) -> str:
    """Equal for changes that differ only in layout, so that a failed one is not tested twice."""
    forms = [
        (path, _parsed(text)[0] if path.endswith(".py") else text.split())
        for path, text in sorted(edits.items())
    ]
    return digest(repr(forms))


def is_sound(edits: Edits, project: Project, failure: Failure | None) -> bool:
    """A check that is far quicker than the tests.

    It is waived where the old text fails it too, as code in a newer syntax does, unless that is the fault.
    """
    for path, text in edits.items():
        was, now = _readable(path, project.text(path)), _readable(path, text)
        if now < was or (
            now == was < inf and path.endswith(".py") and failure and failure["kind"] == "syntax"
        ):
            return False
    return True


def _readable(path: str, text: str) -> float:
    """How many lines of the text are in order."""
    if path.endswith(".py"):
        return _parsed(text)[1]
    return inf if all(text.count(left) == text.count(right) for left, right in ("()", "[]", "{}")) else 0
