"""Edits by a small model, which cannot copy text exactly: it points at a line, then rewrites its passage."""

import re
import textwrap
from collections.abc import Mapping
from difflib import SequenceMatcher

from agent_tui_agents.backends.replace import indent_of
from agent_tui_agents.context.wording import closest_lines

LINES_OFFERED = 5
WHOLE_FILE = 20  # lines
REACH = 6  # lines on each side
ALIKE = 0.7
_ADDS = re.compile(r"\b(add|insert|append)\b|추가|添加", re.IGNORECASE)
_REMOVES = re.compile(r"\b(remove|delete|drop)\b|삭제|删除", re.IGNORECASE)
_SPACING = re.compile(r"\b(blank|empty|spac\w+|format\w*|move|swap|order)\b|빈 줄|空行", re.IGNORECASE)
_GAP = re.compile(r"(?<=\S)  +(?=[^\s#])")
_PREAMBLE = re.compile(r"#|//|import |from \S+ import ")


def lines_to_offer(request: str, sources: Mapping[str, str]) -> dict[str, list[str]]:
    """By file, the lines that were read and are closest to the request."""
    read = [
        (source.rpartition(":")[0], line.strip())
        for source, text in sources.items()
        if "://" not in source
        for line in text.split("\n")
        if line.strip()
    ]
    close = closest_lines(request, [f"{line}  {path}" for path, line in read])[:LINES_OFFERED]
    close.sort(key=lambda index: "=" not in read[index][1])  # what is to change is mostly a value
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


def fitted(passage: str, rewrite: str, request: str) -> str:
    """The passage with the rewrite in it.

    A small model drops the indent, leaves out lines that it did not change, opens with imports or
    comments of its own, doubles spaces and drops blank lines. None of that was asked for, so none is taken.
    """
    old, new = passage.split("\n"), textwrap.dedent(rewrite).strip("\n").split("\n")
    while len(new) > 1 and _is_preamble(new[0], old, request):
        del new[0]
    adds = _ADDS.search(request) is not None
    pairs = [(at, like) for at, row in enumerate(new) if (like := _most_like(row, old)) is not None]
    if _REMOVES.search(request) or not (pairs or adds):
        start, end, anchor, indent_from = 0, len(old), 0, 0
    elif not pairs:
        start, end, anchor, indent_from = len(old), len(old), 0, len(old) - 1
    else:
        (anchor, indent_from), (last, last_like) = pairs[0], pairs[-1]
        # New lines at either end replace as many old ones, unless something was to be added.
        start = max(0, indent_from - anchor * (not adds))
        end = max(indent_from, last_like) + 1 + (len(new) - 1 - last) * (not adds)
    indent = indent_of(old[indent_from]).removesuffix(indent_of(new[anchor]))
    if not _GAP.search(f"{passage}\n{request}"):
        new = [_GAP.sub(" ", row) for row in new]
    as_it_was = {_spaceless(row): row for row in old}
    rows = [as_it_was.get(_spaceless(indent + row), row and indent + row) for row in new]
    filled = [row for row in rows if row.strip()]
    if len(filled) == sum(bool(row.strip()) for row in old[start:end]) and not _SPACING.search(request):
        remaining = iter(filled)
        rows = [next(remaining) if row.strip() else row for row in old[start:end]]
    if adds and len(rows) > end - start:
        by_words = {tuple(re.findall(r"\w+", row)): row for row in old if re.search(r"\w", row)}
        rows = [_whole(row, by_words.get(tuple(re.findall(r"\w+", row)), row)) for row in rows]
    return "\n".join([*old[:start], *rows, *old[end:]])


def _whole(row: str, was: str) -> str:
    """Adding a line takes no sign from its neighbours, though it may give them a comma."""
    return was if indent_of(row) == indent_of(was) and len(row) < len(was) else row


def is_script(path: str, passage: str, rewrite: str) -> bool:
    """Whether the model wrote a program that would change the file, in place of the changed text."""
    opens = rf"(?:\b(?:open|Path|read\w*)\(|\bsed -|\becho .*>).*{re.escape(path.rpartition('/')[2])}"
    return bool(re.search(opens, rewrite)) and not re.search(opens, passage)


def _is_preamble(row: str, old: list[str], request: str) -> bool:
    unasked = _PREAMBLE.match(row) and not re.search("import|comment", request, re.IGNORECASE)
    return not row.strip() or bool(unasked and _most_like(row, old) is None)


def _most_like(line: str, rows: list[str]) -> int | None:
    likeness = [SequenceMatcher(None, line.strip(), row.strip()).ratio() for row in rows]
    return likeness.index(max(likeness)) if line.strip() and max(likeness) >= ALIKE else None


def _spaceless(line: str) -> tuple[str, ...]:
    return indent_of(line), *line.split()


def unfenced(text: str) -> str:
    """What the reply's code block holds. A Markdown file may itself hold blocks, so the last fence closes."""
    opening = re.search(r"^(`{3,})([\w+#.-]*)[ \t]*\n", text, re.MULTILINE)
    if not opening:
        return text.strip() + "\n"
    body = text[opening.end() :]
    closings = list(re.finditer(rf"^{opening[1]}[ \t]*$", body, re.MULTILINE))
    if not closings:
        return body.rstrip("`\n") + "\n"
    return body[: closings[-1 if opening[2] in ("", "md", "markdown") else 0].start()]
