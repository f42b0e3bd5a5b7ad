"""Finds the one place that an edit means."""

import heapq
import re
import textwrap
import unicodedata
from collections.abc import Callable
from difflib import SequenceMatcher

from agent_tui_agents.backends.encoding import plain_line_ends
from agent_tui_agents.errors import ToolError

SHOWN_LINES = 12


def replace_once(text: str, old: str, new: str, parses: Callable[[str], bool]) -> str:
    """An exact match wins. Failing that, whole lines may differ in the space around them."""
    old, new = plain_line_ends(old), plain_line_ends(new)
    if not old.strip():
        if text.strip():
            raise ToolError("`old` is empty. To add text, put a nearby line in `old`, and both in `new`.")
        return new
    if not text.strip():
        raise ToolError("The file is empty. Use write_file.")
    if old not in text and (decomposed := unicodedata.normalize("NFD", old)) in text:
        old = decomposed
    first = text.find(old)
    if first >= 0:
        if (second := text.find(old, first + 1)) >= 0:
            raise ambiguous(text.count(old), [text.count("\n", 0, at) for at in (first, second)])
        before, after = text[:first], text[first + len(old) :]
        literal, margin = before + new + after, before.rpartition("\n")[2]
        if margin.isspace() and not parses(literal):
            # `old` was copied without its indentation, so `new` may have been written without it, or with it.
            for fitted in (new.removeprefix(margin), textwrap.indent(new, margin).removeprefix(margin)):
                if parses(before + fitted + after):
                    return before + fitted + after
        return literal
    lines, wanted = text.split("\n"), old.strip("\n").split("\n")
    keys, wanted_keys = [*map(loosely, lines)], [*map(loosely, wanted)]
    starts = [
        n for n, key in enumerate(keys) if key == wanted_keys[0] and keys[n : n + len(wanted)] == wanted_keys
    ]
    if len(starts) > 1:
        raise ambiguous(len(starts), starts)
    if not starts:
        raise ToolError(f"`old` was not found. {nearest_match(lines, wanted)}")
    start, end = starts[0], starts[0] + len(wanted)
    moved = reindented(new.strip("\n").split("\n"), wanted, lines[start:end]) if new.strip() else []
    # A line that the model only repeated keeps its trailing space.
    originals = {line.rstrip(): line for line in lines[start:end]}
    return "\n".join([*lines[:start], *(originals.get(line, line) for line in moved), *lines[end:]])


def loosely(line: str) -> str:
    return unicodedata.normalize("NFC", line.strip().replace("\u00a0", " "))


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def ambiguous(count: int, starts: list[int]) -> ToolError:
    places = (
        f"lines {starts[0] + 1} and {starts[1] + 1}" if starts[0] != starts[1] else f"line {starts[0] + 1}"
    )
    return ToolError(
        f"`old` matches {max(count, 2)} places, first at {places}. Add nearby text to make it unique."
    )


def reindented(new: list[str], wanted: list[str], found: list[str]) -> list[str]:
    """Moves `new` by as much as the file's lines are moved from the ones that the model sent."""
    pairs = [
        (indent_of(sent), indent_of(real)) for sent, real in zip(wanted, found, strict=True) if sent.strip()
    ]
    first_sent, first_real = pairs[0]
    shifts = dict(pairs)
    if any(shifts[sent] != real for sent, real in pairs[1:]):
        raise ToolError(
            "`old` has the wrong indentation. Copy this exactly:\n" + "\n".join(found[:SHOWN_LINES])
        )
    if indent_of(new[0]) == first_real != first_sent:
        return new
    fitted = []
    for number, line in enumerate(new):
        known = {**shifts, first_sent: first_real} if number == 0 else shifts
        sent = max((indent for indent in known if line.startswith(indent)), key=len, default=None)
        if sent is None:
            line = (
                first_real[: max(len(first_real) - len(first_sent) + len(indent_of(line)), 0)] + line.lstrip()
            )
        elif line.strip():
            extra = indent_of(line)[len(sent) :]
            line = (
                known[sent] + (extra.replace("    ", "\t") if "\t" in known[sent] else extra) + line.lstrip()
            )
        fitted.append(line)
    return fitted


def nearest_match(lines: list[str], wanted: list[str]) -> str:
    """Words in common pick a few places, and the slower comparison of characters decides among them."""
    wanted = wanted[:SHOWN_LINES]
    offset, longest = max(enumerate(wanted), key=lambda item: len(item[1].strip()))
    words, target = set(re.findall(r"\w+|\S", longest)), "\n".join(map(str.strip, wanted))[:600]

    def overlap(number: int) -> float:
        own = set(re.findall(r"\w+|\S", lines[number]))
        return len(own & words) / len(own | words)

    def likeness(start: int) -> float:
        passage = "\n".join(map(str.strip, lines[start : start + len(wanted)]))[:600]
        return SequenceMatcher(None, passage, target, autojunk=False).ratio()

    best = max((max(n - offset, 0) for n in heapq.nlargest(20, range(len(lines)), key=overlap)), key=likeness)
    if likeness(best) < 0.4:
        return "Nothing in the file is like it. Read the file, and copy `old` from it."
    passage = "\n".join(line[:300] for line in lines[best : best + len(wanted)])
    return f"The nearest match is at line {best + 1}. Copy it exactly:\n{passage}"
