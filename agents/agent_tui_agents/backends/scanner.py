"""Finds a pattern in files. It runs as a process, because only that can be stopped inside a regex.

It reads a job as JSON, and prints the matches as JSON.
"""

import json
import os
import re
import signal
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from agent_tui_agents.backends.documents import is_document
from agent_tui_agents.backends.encoding import encoding_of, plain_line_ends
from agent_tui_agents.backends.text import is_converted, scanned_text, size_limit
from agent_tui_agents.errors import ToolError

KEPT = 500
HEAD = 65536  # bytes


def matcher(pattern: str) -> Callable[[str], int]:
    """Gives a match's offset, or -1. Plain text matches too, and lower case matches any case."""
    any_case = pattern == pattern.lower()
    pattern = unicodedata.normalize("NFC", pattern)
    regex = None
    if re.search(r"[.^$*+?{\[\\|(]", pattern) and "||" not in pattern:
        with suppress(re.error, OverflowError, RecursionError):
            # Between words, `\|` is the shell grep's way to say "or".
            regex = re.compile(re.sub(r"(?<=\w)\\\|(?=\w)", "|", pattern), re.MULTILINE)

    def find(text: str) -> int:
        if any_case:
            text = text.lower()
        if (at := text.find(pattern)) >= 0:
            return at
        return found.start() if regex and (found := regex.search(text)) else -1

    return find


def texts(job: dict[str, Any], skipped: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Documents come last, and get half of the time, so that a shelf of them cannot hide the code."""
    for name, text in job["texts"].items():
        yield name, plain_line_ends(text)
    deadline = time.monotonic() + job["seconds"] / 2
    for path in sorted(job["paths"], key=is_document):
        if is_document(path) and time.monotonic() > deadline:
            skipped["no_time"].append(path)
            continue
        try:
            data = contents(path)
            if len(data) > size_limit(path):
                skipped["too_large"].append(path)
            else:
                yield path, scanned_text(path, data)
        except OSError:
            continue
        except ToolError:
            if is_converted(path):
                skipped["unreadable"].append(path)


def contents(path: str) -> bytes:
    """Nothing of a large binary file, and no more than shows that a file is too large."""
    file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        head = os.read(file, HEAD)
        if len(head) < HEAD:
            return head
        if b"\0" in head and not is_converted(path) and not encoding_of(head):
            return b""
        return head + os.read(file, size_limit(path))
    finally:
        os.close(file)


def main() -> None:
    job = json.load(sys.stdin.buffer)
    signal.alarm(job["seconds"])
    find, matches, more = matcher(job["pattern"]), [], False
    skipped: dict[str, list[str]] = {"too_large": [], "unreadable": [], "no_time": []}
    for path, text in texts(job, skipped):
        text = unicodedata.normalize("NFC", text)
        if find(text) < 0:
            continue
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            if (at := find(line)) >= 0:
                matches.append((path, number, line[max(at - 100, 0) : at + 160].strip()))
                if more := len(matches) >= KEPT:
                    break
        if more:
            break
    json.dump({"matches": matches, "more": more, "skipped": skipped}, sys.stdout)
