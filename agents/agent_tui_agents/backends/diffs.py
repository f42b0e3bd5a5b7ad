"""Line diffs, and taking a change back out of a file that has changed again."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

CONTEXT = 3
MANY_LINES = 10
ELLIPSIS = re.compile(r"^\s*(#|//|/\*|<!--|\(|\[).*(\.\.\.|…)|^\s*(\.\.\.|…)(\s|$)")
MAX_COMPARED_LINES = 1500  # difflib is quadratic, so it never sees a longer stretch


class Hunk(NamedTuple):
    """Lines `start` to `end` of the old text become `lines`."""

    start: int
    end: int
    lines: Sequence[str]


def split_lines(text: str) -> list[str]:
    """Keeps the line ends. Unlike `splitlines`, it counts lines as editors do."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    found, start, new_start = [], 0, 0
    long = max(len(old), len(new)) > MAX_COMPARED_LINES
    for end, new_end in [*(anchors(old, new) if long else ()), (len(old), len(new))]:
        if start < end or new_start < new_end:
            found += compare(old[start:end], new[new_start:new_end], start)
        start, new_start = end + 1, new_end + 1
    return found


def anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The positions of the longest series of lines that occur once in each text, in the same order."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: n for n, line in enumerate(new) if new_counts[line] == old_counts[line] == 1}
    pairs = [(n, places[line]) for n, line in enumerate(old) if line in places]
    ends: list[int] = []
    ranks = []
    for _, place in pairs:
        ranks.append(rank := bisect(ends, place))
        ends[rank : rank + 1] = [place]
    series: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(ends) - 1 - len(series):
            series.append(pair)
    return series[::-1]


def compare(old: Sequence[str], new: Sequence[str], offset: int) -> list[Hunk]:
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    old, new, offset = old[head : len(old) - tail], new[head : len(new) - tail], offset + head
    if min(len(old), len(new)) > MAX_COMPARED_LINES:
        return [Hunk(offset, offset + len(old), new)]
    return [
        Hunk(offset + start, offset + end, new[new_start:new_end])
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


def dropped_text(before: str, after: str) -> str:
    """What shows that a rewrite left part of the text out: a placeholder in its place, or most of it gone."""
    old, new = ([line for line in text.split("\n") if line.strip()] for text in (before, after))
    changed = hunks(old, new)
    for start, end, lines in changed:
        stand_in = next((line for line in lines if ELLIPSIS.search(line) and line not in old), "")
        if stand_in and end - start > len(lines):
            return f"`{stand_in.strip()[:60]}` stands in for lines that must stay"
    lost = sum(hunk.end - hunk.start - len(hunk.lines) for hunk in changed)
    return f"it drops {lost} of {len(old)} lines" if lost >= max(MANY_LINES, 0.6 * len(old)) else ""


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
