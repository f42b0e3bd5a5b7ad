"""Makes a job's workspace, and reads it back."""

import difflib
import importlib.util
import shutil
import subprocess
from pathlib import Path

NOT_WORK = {".git", "__pycache__", ".pytest_cache", ".ruff_cache", ".mypy_cache", ".hypothesis"}
GIT = ["git", "-c", "user.name=Sam", "-c", "user.email=sam@example.com", "-c", "commit.gpgsign=false"]


def read(folder):
    files = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if NOT_WORK.isdisjoint(name.parts) and path.is_file():
            files[name.as_posix()] = path.read_bytes().decode(errors="replace")
    return files


def installed(package):
    """A project that holds a copy of an installed package. Its tests import the copy."""
    source = Path(importlib.util.find_spec(package).origin).parent
    files = {f"{package}/{name}": text for name, text in read(source).items()}
    return files | {"pytest.ini": "[pytest]\npythonpath = .\n"}


def with_bug(project, name, right, wrong):
    if project[name].count(right) != 1:
        raise ValueError(f"{name} must hold {right!r} exactly once")
    return project | {name: project[name].replace(right, wrong)}


def csv_text(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows])


def create(folder, project):
    for name, text in project.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    for arguments in (["init"], ["add", "--force", "."], ["commit", "--no-verify", "-m", "Start"]):
        subprocess.run([*GIT, *arguments], cwd=folder, check=True, capture_output=True)


def drop_bytecode(folder):
    """Python takes old bytecode for current if an edit kept the file's size and came in the same second."""
    for cache in list(folder.rglob("__pycache__")):
        shutil.rmtree(cache, ignore_errors=True)


def diff(outcome):
    lines = []
    for name in outcome.touched:
        old, new = (files.get(name, "").splitlines() for files in (outcome.before, outcome.after))
        changes = list(difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm=""))
        lines += changes or [f"{name}: an empty file, or only its line endings differ"]
    return "\n".join(lines)
