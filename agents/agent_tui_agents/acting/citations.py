"""Checks an answer's claims against what the agent really read.

The check is by wording: a passage supports a claim when it holds the claim's numbers and code names,
and enough of its other words. That catches invention, not a misreading.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from agent_tui_agents.context.wording import numbers, stems

UNSUPPORTED = "[unsupported]"
NEARBY_LINES = 6
_CITATION = re.compile(r" ?\[([^\[\]\n]+?:\d+(?:-\d+)?|https?://[^\]\s]+|unsupported)\](?!\()")
_CLAIM = re.compile(r"\S.*?(?:[.!?](?: ?\[[^\[\]\n]+\])*(?=\s|$)|[。！？]|$)")
_CODE_NAME = re.compile(r"\b\w+_\w+|\b[a-z]+[A-Z]\w*|\w+(?=\()", re.ASCII)


@dataclass(frozen=True)
class _Line:
    source: str
    text: str
    around: str

    @cached_property
    def words(self) -> set[str]:
        return stems(self.text)


def cite(answer: str, sources: Mapping[str, str], mark: bool) -> str:
    """Ends each claim with its source. A false citation is marked; with `mark`, so is a claim with none."""
    lines = [line for source, text in sources.items() for line in _lines(source, text)]
    checked, fenced = [], False
    for row in answer.split("\n"):
        fenced ^= row.lstrip().startswith("```")
        prose = not fenced and not row.lstrip().startswith(("#", "|", "```"))
        checked.append(_CLAIM.sub(lambda claim: _check(claim[0], lines, mark), row) if prose else row)
    return "\n".join(checked)


def has_source(checked: str) -> bool:
    return bool(set(_CITATION.findall(checked)) - {"unsupported"})


def _check(cited: str, lines: list[_Line], mark: bool) -> str:
    claim = _CITATION.sub("", cited)
    if claim == cited and (len(claim) < 12 or claim.endswith((":", "?"))):
        return cited
    source = _support(claim, lines)
    if not source and not mark and claim == cited:
        return claim
    body = claim.rstrip(".!。！")
    return f"{body} {f'[{source}]' if source else UNSUPPORTED}{claim[len(body) :]}"


def _support(claim: str, lines: list[_Line]) -> str:
    claim = re.sub(r"\blines? \d+(-\d+)?|^\d+[.)]", "", claim, flags=re.IGNORECASE)
    words, figures, names = stems(claim), numbers(claim), _CODE_NAME.findall(claim)
    best, best_score = "", 0.0
    for line in lines:
        if not (direct := len(words & line.words) + len(figures & numbers(line.text))):
            continue
        around = f"{line.source.rpartition(':')[0]} {line.around}"
        if not figures <= numbers(around) or not all(name in around for name in names):
            continue
        shared = len(words & stems(around)) + len(figures)
        needed = 1 if names or figures else max(2, len(words) / 3)
        if shared >= needed and direct + shared / 2 > best_score:
            best, best_score = line.source, direct + shared / 2
    return best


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
