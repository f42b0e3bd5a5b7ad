"""What the user has changed since their last commit, which is where a new failure most often comes from."""

import io
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

PATIENCE = 5  # seconds


def committed(root: Path, paths: Sequence[str]) -> dict[str, str]:
    """The text at HEAD of those files that git has there, with bare line ends."""
    paths = [path for path in paths if path.isprintable()]
    try:
        # Unlike `git diff`, this runs no program that the repository's settings name, and fetches nothing.
        output = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", "cat-file", "--batch"],
            input="".join(f"HEAD:./{path}\n" for path in paths).encode(),
            cwd=root,
            env=os.environ | {"GIT_ALLOW_PROTOCOL": ""},
            capture_output=True,
            timeout=PATIENCE,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return {}
    replies, texts = io.BytesIO(output), {}
    for path in paths:
        if (size := replies.readline().split()[-1]).isdigit():
            rows = replies.read(int(size) + 1).decode("utf-8-sig", "replace").split("\n")
            texts[path] = "\n".join(map(str.rstrip, rows))
    return texts


def first_new_line(code: str, before: str) -> int | None:
    """Counted from 0. Where lines were only removed, it is the one after the gap."""
    rows = [row.rstrip() for row in code.rstrip().split("\n")]
    if "\n".join(rows) in before:
        return None
    return next(
        (at for at in range(len(rows)) if "\n".join(rows[max(0, at - 3) : at + 1]) not in before), None
    )
