"""The numbers of a Word file's lists and headings, which it does not store but counts as it shows them."""

import re
from collections.abc import Iterator
from typing import Any

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
LEVELS = 9
MOST_INHERITED = 20  # styles can be based on each other in a circle
ROMAN = (
    *(("M", 1000), ("CM", 900), ("D", 500), ("CD", 400), ("C", 100), ("XC", 90), ("L", 50), ("XL", 40)),
    *(("X", 10), ("IX", 9), ("V", 5), ("IV", 4), ("I", 1)),
)
LETTERS = {"lowerLetter": "abcdefghijklmnopqrstuvwxyz", "upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}
LETTERS |= {"ganada": "가나다라마바사아자차카타파하", "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"}


class Numbering:
    """`parts` are the roots of the file's styles and numbering."""

    def __init__(self, parts: list[Any]) -> None:
        def by_id(tag: str, key: str) -> dict[str, Any]:
            return {each.get(WORD + key): each for part in parts for each in part.iterchildren(WORD + tag)}

        self._styles, self._lists = by_id("style", "styleId"), by_id("num", "numId")
        self._schemes = by_id("abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}  # by level. Lists with one scheme count on together
        self._begun: set[tuple[str, int]] = set()

    def label(self, paragraph: Any) -> str:
        """Call it for each paragraph, in order. It is empty for one that is in no list."""
        key, depth = self._inherited(paragraph, "numId"), int(self._inherited(paragraph, "ilvl") or 0)
        if key not in self._lists or (level := self._level(key, depth)) is None:
            return ""
        if value(level, "numFmt") == "bullet":
            return "- "
        counts = self._counts.setdefault(value(self._lists[key], "abstractNumId"), {})
        restart = value(self._lists[key], f"lvlOverride[@{WORD}ilvl='{depth}']", "startOverride")
        if restart and (key, depth) not in self._begun:
            counts[depth] = int(restart)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else int(value(level, "start") or 0)
        self._begun.add((key, depth))
        for deeper in range(depth + 1, LEVELS):
            counts.pop(deeper, None)

        def number(place: re.Match[str]) -> str:
            outer = self._level(key, outer_depth := int(place[1]) - 1)
            count = counts.setdefault(outer_depth, int(value(outer, "start") or 0))
            is_legal = level.find(f"{WORD}isLgl") is not None  # "1.1" under "Article I"
            return spelled(count, "decimal" if is_legal else value(outer, "numFmt"))

        return f"{re.sub('%([1-9])', number, value(level, 'lvlText'))} ".lstrip()

    def _level(self, key: str, depth: int) -> Any:
        scheme = self._schemes.get(value(self._lists[key], "abstractNumId"))
        if shared := value(scheme, "numStyleLink"):
            scheme = next(
                (each for each in self._schemes.values() if value(each, "styleLink") == shared), None
            )
        path, owners = f".//{WORD}lvl[@{WORD}ilvl='{depth}']", (self._lists[key], scheme)
        return next((level for owner in owners if owner is not None for level in owner.iterfind(path)), None)

    def _inherited(self, paragraph: Any, tag: str) -> str:
        return next(filter(None, (value(each, "pPr", "numPr", tag) for each in self._lineage(paragraph))), "")

    def _lineage(self, paragraph: Any) -> Iterator[Any]:
        yield paragraph
        style = self._styles.get(value(paragraph, "pPr", "pStyle"))
        for _ in range(MOST_INHERITED):
            if style is None:
                return
            yield style
            style = self._styles.get(value(style, "basedOn"))


def value(element: Any, *tags: str) -> str:
    found = None if element is None else element.find("/".join(WORD + tag for tag in tags))
    return "" if found is None else str(found.get(f"{WORD}val", ""))


def spelled(count: int, style: str) -> str:
    if style == "none":
        return ""
    if 0 < count <= len(LETTERS.get(style, "")):
        return LETTERS[style][count - 1]
    if not style.endswith("Roman") or not 0 < count < 4000:
        return f"{count:02}" if style == "decimalZero" else str(count)
    roman = ""
    for sign, worth in ROMAN:
        times, count = divmod(count, worth)
        roman += sign * times
    return roman.lower() if style == "lowerRoman" else roman
