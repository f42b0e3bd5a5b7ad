"""Checks an answer's claims against what the agent really read.

A line supports a claim when it holds the claim's figures and code names or, for a claim with neither, enough
of its words. That catches invention, not a misreading.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from agent_tui_agents.context.syntax import code_names, numbers, same_amount
from agent_tui_agents.context.wording import stems

UNSUPPORTED = "[unsupported]"
NEARBY_LINES = 6
_CITATION = re.compile(
    r" ?(?<![\w\])])\[([^\[\]\n:A-Za-z]*[A-Za-z][^\[\]\n:]*:\d+(?:-\d+)?|https?://[^\]\s]+|unsupported)\](?!\()"
)
_CLAIM = re.compile(r"\S.*?(?:(?<!^\d)[.!?](?: ?\[[^\[\]\n]+\])*(?=\s|$)|[。！？]|$)")


@dataclass(frozen=True)
class _Line:
    source: str
    text: str
    around: str

    @cached_property
    def words(self) -> set[str]:
        return stems(self.text)

    @cached_property
    def figures(self) -> set[str]:
        return numbers(self.text)


def cite(answer: str, sources: Mapping[str, str], request: str = "") -> str:
    """Ends each claim with its source, or marks a figure or citation that no source bears out."""
    lines = [line for source, text in sources.items() for line in _lines(source, text)]
    checked, fenced = [], False
    for row in answer.split("\n"):
        fenced ^= row.lstrip().startswith("```")
        prose = not fenced and not row.lstrip().startswith(("#", "|", "```"))
        checked.append(_CLAIM.sub(lambda claim: _check(claim[0], lines, request), row) if prose else row)
    return "\n".join(checked)


def uncited(text: str) -> str:
    return _CITATION.sub("", text)


def cited(checked: str) -> list[str]:
    return [source for source in dict.fromkeys(_CITATION.findall(checked)) if source != "unsupported"]


def _check(written: str, lines: list[_Line], request: str) -> str:
    claim = _CITATION.sub("", written)
    if claim == written and claim.endswith((":", "?")):
        return written
    stated = re.sub(r"\blines? \d+(-\d+)?|^\d+[.)]", "", claim, flags=re.IGNORECASE)
    figures = numbers(stated) - numbers(request)
    only_echoed = (
        not figures and numbers(stated) and not any(numbers(stated) & line.figures for line in lines)
    )
    source = "" if only_echoed else _support(stated, figures, lines)
    converted = all(any(same_amount(old, new) for old in numbers(request)) for new in figures)
    if not source and converted and claim == written:
        return claim
    body = claim.rstrip(".!。！")
    return f"{body} {f'[{source}]' if source else UNSUPPORTED}{claim[len(body) :]}"


def _support(claim: str, figures: set[str], lines: list[_Line]) -> str:
    words, names = stems(claim), code_names(claim)
    if _misplaces(names, figures, lines):
        return ""
    # A figure may be worked out from another, as in "1,800 seconds, or 30 minutes", so one is enough.
    candidates = [line for line in lines if figures & line.figures] if figures else lines
    best, best_score = "", 0.0
    for line in candidates:
        around = f"{line.source.rpartition(':')[0]} {line.around}"
        named = sum(name in line.text for name in names)
        direct = len(words & line.words) + 2 * len(figures & line.figures) + named
        shared = len(words & stems(around))
        enough = figures or named or (direct and shared >= max(2, len(words) / 3))
        known = all(any(name in other.text for other in lines) or name in around for name in names)
        if enough and known and direct + shared / 2 > best_score:
            best, best_score = line.source, direct + shared / 2
    return best


def _misplaces(names: list[str], figures: set[str], lines: list[_Line]) -> bool:
    """Whether the claim gives a name a figure, where the source gives that name another."""
    settings = [
        line for line in lines for name in names if re.search(rf"\b{name}\b[^=(]*[=:]\s*-?\d", line.text)
    ]
    return bool(figures and settings) and not any(figures & line.figures for line in settings)


def _lines(source: str, text: str) -> list[_Line]:
    path, _, first = source.rpartition(":")
    rows, numbered = text.split("\n"), first.isdigit() and "://" not in source
    return [
        _Line(
            f"{path}:{int(first) + index}" if numbered else source,
            row,
            "\n".join(rows[max(0, index - NEARBY_LINES) : index + NEARBY_LINES + 1]),
        )
        for index, row in enumerate(rows)
        if row.strip()
    ]
