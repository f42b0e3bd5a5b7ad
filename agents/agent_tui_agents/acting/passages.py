"""Edits by a small model, which cannot copy text exactly: it points at a line, then rewrites its passage."""

import textwrap
from collections.abc import Mapping
from difflib import SequenceMatcher

from agent_tui_agents.context.wording import closest_lines

LINES_OFFERED = 5
WHOLE_FILE = 20  # lines
REACH = 6  # lines on each side


def lines_to_offer(request: str, sources: Mapping[str, str]) -> dict[str, list[str]]:
    """By file, the lines that were read and are closest to the request."""
    read = [
        (source.rpartition(":")[0], line.strip())
        for source, text in sources.items()
        if "://" not in source
        for line in text.split("\n")
        if line.strip()
    ]
    close = closest_lines(request, [line for _, line in read])[:LINES_OFFERED]
    offered: dict[str, list[str]] = {}
    for path, line in dict.fromkeys([read[index] for index in close] or read[-200:]):
        offered.setdefault(path, []).append(line)
    return offered


def passage_around(path: str, line: str, sources: Mapping[str, str]) -> str:
    """All that was read when that is short, or else the lines up to the nearest blank ones."""
    for source, text in reversed(list(sources.items())):
        rows = text.split("\n")
        stripped = [row.strip() for row in rows]
        if source.rpartition(":")[0] == path and line in stripped:
            if len(rows) <= WHOLE_FILE and source.endswith(":1"):
                return text.strip("\n")
            start = end = at = stripped.index(line)
            while start > max(0, at - REACH) and stripped[start - 1]:
                start -= 1
            while end < min(len(rows) - 1, at + REACH) and stripped[end + 1]:
                end += 1
            return "\n".join(rows[start : end + 1])
    return line


def fitted(passage: str, rewrite: str) -> str:
    """The passage with the rewrite in it, though the model dropped the indent or gave only changed lines."""
    old, new = passage.split("\n"), textwrap.dedent(rewrite).strip("\n").split("\n")
    start, end = 0, len(old)
    if len(new) * 2 <= len(old):
        start = _most_like(new[0], old)
        if SequenceMatcher(None, new[0].strip(), old[start].strip()).ratio() < 0.6:
            return "\n".join([*old, *(_indent_of(old[-1]) + row for row in new)])
        end = start + 1 + _most_like(new[-1], old[start : start + len(new)])
    indent = _indent_of(old[start]).removesuffix(_indent_of(new[0]))
    return "\n".join([*old[:start], *(row and indent + row for row in new), *old[end:]])


def _most_like(line: str, rows: list[str]) -> int:
    return max(range(len(rows)), key=lambda i: SequenceMatcher(None, line.strip(), rows[i].strip()).ratio())


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
