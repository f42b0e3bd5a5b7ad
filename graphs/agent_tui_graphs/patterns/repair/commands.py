"""Finds a project's own test command, and narrows a slow one to the tests that fail."""

import json
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from shutil import which

from agent_tui_graphs.patterns.repair.failure import Failure

SLOW_SUITE = 1  # seconds spent in the tests themselves
MOST_TARGETS, SAMPLE = 20, 3  # so many failures share a cause, and printing them all is slow
BY_MARKER = {
    "Cargo.toml": "cargo test --offline",
    "go.mod": "go test ./...",
    "pom.xml": "mvn -q -o test",
    "gradlew": "./gradlew --offline test",
    "mix.exs": "mix test",
    ".rspec": "bundle exec rspec",
}


def propose(root: Path, tests: Collection[str], prefer_python: bool = False) -> str:
    """`tests` are the project's test files. Empty when nothing shows how they are run."""
    if prefer_python and any(path.endswith(".py") for path in tests):
        return _python_command(root)
    if _has_npm_test(root / "package.json"):
        return "npm test"
    for marker, command in BY_MARKER.items():
        if (root / marker).exists():
            return command
    if any(path.endswith(".py") for path in tests):
        return _python_command(root)
    makefile = root / "Makefile"
    if makefile.is_file() and re.search(rb"^test *:", makefile.read_bytes(), re.MULTILINE):
        return "make test"
    return "node --test" if any(path.endswith((".js", ".mjs", ".cjs")) for path in tests) else ""


def targets(failure: Failure) -> dict[str, str]:
    """The failed tests of a slow pytest that a candidate meets first, each with its function's name."""
    took = re.search(r" in (\d+\.\d+)s\b", failure["output"])
    if not took or float(took[1]) < SLOW_SUITE:
        return {}
    tests = failure["tests"] if len(failure["tests"]) <= MOST_TARGETS else failure["tests"][:SAMPLE]
    return {test: found[1] for test in tests if (found := re.search(r"::(\w+)(\[.*)?$", test))}


def narrowing(names: Iterable[str]) -> dict[str, str]:
    """The environment under which pytest runs only these, however the command calls it."""
    return {"PYTEST_ADDOPTS": f"-k '{' or '.join(sorted(set(names)))}'"}


def _has_npm_test(manifest: Path) -> bool:
    try:
        return "no test specified" not in json.loads(manifest.read_bytes())["scripts"]["test"]
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _python_command(root: Path) -> str:
    for venv in (".venv", "venv", "env"):
        if (root / venv / "pyvenv.cfg").exists():
            runner = "pytest -q" if (root / venv / "bin/pytest").exists() else "unittest"
            return f"{venv}/bin/python -m {runner}"
    # Plain `pytest` cannot import a package that is not installed, so the project goes on the path.
    source = "src" if (root / "src").is_dir() and not (root / "src/__init__.py").exists() else ""
    if not (pytest := which("pytest")):
        return f"PYTHONPATH={source} python3 -m unittest" if source else "python3 -m unittest"
    if not source and Path(which("python") or "").parent == Path(pytest).parent:
        return "python -m pytest -q"
    return f"PYTHONPATH={os.pathsep.join(filter(None, ['.', source]))} pytest -q"
