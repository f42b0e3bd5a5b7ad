"""Line diffs, and taking a change back out of a file that has changed again."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

CONTEXT = 3
MAX_COMPARED_LINES = 20_000  # past this, the changed stretch counts as one replacement


class Hunk(NamedTuple):
    """Lines `start` to `end` of the old text become `lines`."""

    start: int
    end: int
    lines: Sequence[str]


def split_lines(text: str) -> list[str]:
    """Keeps the line ends. Unlike `splitlines`, it counts lines as editors do."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    # The matcher is quadratic at worst, so it sees only what lies between the common start and end.
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if min(len(old), len(new)) > MAX_COMPARED_LINES:
        return [Hunk(head, head + len(old), new)]
    return [
        Hunk(head + start, head + end, new[new_start:new_end])
        for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]


def unified_diff(path: str, before: str | None, after: str | None) -> str:
    """None stands for no file."""
    old = split_lines(before or "")
    groups: list[list[Hunk]] = []
    for hunk in hunks(old, split_lines(after or "")):
        if not groups or hunk.start - groups[-1][-1].end > 2 * CONTEXT:
            groups.append([])
        groups[-1].append(hunk)
    rows = [
        "--- /dev/null" if before is None else f"--- a/{path}",
        "+++ /dev/null" if after is None else f"+++ b/{path}",
    ]
    shift = 0
    for group in groups:
        first, last = max(group[0].start - CONTEXT, 0), min(group[-1].end + CONTEXT, len(old))
        growth = sum(len(hunk.lines) - (hunk.end - hunk.start) for hunk in group)
        rows.append(f"@@ -{span(first, last - first)} +{span(first + shift, last - first + growth)} @@")
        shift += growth
        for hunk in group:
            rows += marked(" ", old[first : hunk.start]) + marked("-", old[hunk.start : hunk.end])
            rows += marked("+", hunk.lines)
            first = hunk.end
        rows += marked(" ", old[first:last])
    return "\n".join(rows) + "\n"


def span(start: int, length: int) -> str:
    return f"{start + bool(length)},{length}"


def marked(mark: str, lines: Sequence[str]) -> list[str]:
    rows = [mark + line.rstrip("\r\n") for line in lines]
    return [*rows, "\\ No newline at end of file"] if lines and lines[-1][-1] not in "\r\n" else rows


def tally(*diffs: str) -> str:
    """Such as "+1 −1". Each diff is of one file."""
    marks = [row[:1] for diff in diffs for row in diff.split("\n")[2:]]
    return f"+{marks.count('+')} −{marks.count('-')}"


def take_back(before: bytes, after: bytes, now: bytes) -> bytes | None:
    """`now` without the change from `before` to `after`; None if later edits touch the same lines."""
    if b"\0" in before + after + now:
        return None
    base, original, current = (split_lines(data.decode("latin-1")) for data in (after, before, now))
    merged: list[str] = []
    done = -1
    for hunk in sorted(
        {(h.start, h.end, "".join(h.lines)) for h in hunks(base, original) + hunks(base, current)}
    ):
        start, end, text = hunk
        if start <= done:
            return None
        merged += [*base[max(done, 0) : start], text]
        done = end
    return "".join([*merged, *base[max(done, 0) :]]).encode("latin-1")
