"""Finds a pattern in files. It is a script, because only a process can be stopped inside a regex.

It reads a job as JSON, and prints the matches as JSON.
"""

import json
import os
import re
import signal
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

KEPT = 500


def matcher(pattern: str) -> Callable[[str], int]:
    """Gives a match's offset, or -1. Plain text matches too, and lower case matches any case."""
    any_case = pattern == pattern.lower()
    spellings = {unicodedata.normalize(form, pattern) for form in ("NFC", "NFD")}
    regex = None
    if re.search(r"[.^$*+?{\[\\|(]", pattern) and "||" not in pattern:
        with suppress(re.error, OverflowError, RecursionError):
            # Between words, `\|` is the shell grep's way to say "or".
            regex = re.compile(re.sub(r"(?<=\w)\\\|(?=\w)", "|", pattern), re.MULTILINE)

    def find(text: str) -> int:
        if any_case:
            text = text.lower()
        for spelling in spellings:
            if (at := text.find(spelling)) >= 0:
                return at
        return found.start() if regex and (found := regex.search(text)) else -1

    return find


def texts(job: dict[str, Any], too_large: list[str]) -> Iterator[tuple[str, str]]:
    yield from job["texts"].items()
    for path in job["paths"]:
        try:
            file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            continue
        try:
            data = os.read(file, 65536)
            if len(data) == 65536 and b"\0" not in data:
                data += os.read(file, job["max_bytes"])
        except OSError:
            continue
        finally:
            os.close(file)
        if len(data) > job["max_bytes"]:
            too_large.append(path)
        elif b"\0" not in data:
            yield path, data.decode("utf-8", "replace").removeprefix("\ufeff")


def main() -> None:
    job = json.load(sys.stdin.buffer)
    signal.alarm(job["seconds"])
    find, matches, more = matcher(job["pattern"]), [], False
    too_large: list[str] = []
    for path, text in texts(job, too_large):
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if find(text) < 0:
            continue
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            if (at := find(line)) >= 0:
                matches.append((path, number, line[max(at - 100, 0) : at + 160].strip()))
                if more := len(matches) >= KEPT:
                    break
        if more:
            break
    json.dump({"matches": matches, "more": more, "too_large": too_large}, sys.stdout)


if __name__ == "__main__":
    main()
