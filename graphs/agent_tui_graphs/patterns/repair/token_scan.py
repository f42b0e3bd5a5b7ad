"""Finds where a model disagrees with code, and what it would write there.

Shown broken code, a small model copies the fault. Asked to predict the same code token by token without
having seen it, the model balks at the fault, and the token that it prefers is often the fix.
"""

import re
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass

from typing_extensions import TypedDict

from agent_tui_agents.models.continuation import Token
from agent_tui_graphs.patterns.repair.regions import indent_of

# The model's next tokens, given the code so far, a limit and a temperature.
Predictor = Callable[[str, int, float], AsyncGenerator[Token]]

KEPT = 40
PER_PLACE = 2
NEW_NAME_DISCOUNT = 5  # no model can guess what a variable will be called
REMARKS = ("#", "//", "/*", '"""', "'''")  # a wish for a comment or docstring mends nothing
PIECE = re.compile(r"\s+(?=\s)| ?\w+| ?[^\w\s]+|\s")
COMMENTS = re.compile(r"(?:\s+(?:#|//)(?: .*)?(?=\n|$))+")
NEW_NAME = re.compile(r"\s*(\w+)(?:, \w+)* (?:=|in|of) ")


class Doubt(TypedDict):
    at: int  # an offset into the code
    found: str
    expected: str
    strength: float  # how much likelier `expected` is than `found`, as a logarithm


async def scan(predict: Predictor, code: str, length: int) -> list[Doubt]:
    """Doubts about the first `length` characters of a definition's body, the strongest first.

    Wherever the model strays, it is put back on the code and asked again.
    """
    doubts: list[Doubt] = []
    at = silences = 0
    end = length + (length == len(code))  # the body may also end too soon
    while (at := _past_comments(code, at)) < end and silences < 3:
        start = at
        async with aclosing(predict(code[:at], end - at, 0)) as tokens:
            async for token in tokens:
                found, here = _weigh(token, code, at)
                doubts += here
                at += len(found) or 1
                if found != token.text or at >= end or COMMENTS.match(code, at):
                    break
        silences = silences + 1 if at == start else 0
        if silences:  # the model thinks that the text ends here
            at += len(_piece(code, at)) or 1
    return sorted(doubts, key=lambda doubt: -doubt["strength"])[:KEPT]


def _past_comments(code: str, at: int) -> int:
    return comments.end() if (comments := COMMENTS.match(code, at)) else at


def _piece(code: str, at: int) -> str:
    return piece[0] if (piece := PIECE.match(code, at)) else ""


def _weigh(token: Token, code: str, at: int) -> tuple[str, list[Doubt]]:
    """The token that the code has at this offset, and the model's doubts about it."""
    piece = _piece(code, at)

    def fits(text: str) -> bool:
        return f"{code}\n".startswith(text, at) or (at == len(code) and text.startswith("\n\n"))

    # A bare space fits before any word, but the model is used to words that begin with theirs.
    useless = ("", " ") if piece[1:] and not piece[1].isdigit() else ("",)
    agreeing = (one for one in token.likeliest if one[0] not in useless and fits(one[0]))
    found, likelihood = next(agreeing, (piece, token.likeliest[-1][1] - 1))
    found = found[: len(code) - at]
    if (name := NEW_NAME.match(code, at)) and not re.search(rf"\b{name[1]}\b", code[:at]):
        likelihood += NEW_NAME_DISCOUNT
    return found, [
        Doubt(at=at, found=found, expected=text, strength=round(chance - likelihood, 2))
        for text, chance in token.likeliest
        if text and not fits(text) and not text.lstrip().startswith(REMARKS)
    ]


def swap(code: str, doubt: Doubt) -> str:
    """The code with the model's one token in place of its own. This costs no further request."""
    before, found, expected = code[: doubt["at"]], doubt["found"], doubt["expected"]
    rest = code[len(before) + len(found) :]
    longer_word = (before[-1:] + expected[0]).isalnum() and not found[:1].isalnum()
    if longer_word or ("\n" in found and "\n" not in expected):  # the word or the line should go on
        return before + expected + found + rest
    if "\n" in expected and "\n" not in found:  # the line should end here
        return before + "".join(rest.partition("\n")[1:])
    superfluous = rest.startswith(expected)  # the model went straight to the token after
    return before + ("" if superfluous else expected) + rest


def extend(code: str, token: str) -> str:
    """A model that tokenizes a space alone often writes it twice. Within quotes that may be meant."""
    line = code.rpartition("\n")[2]
    doubled = token.startswith(" ") and re.search(r"\S $", line) and "#" not in token
    return code + (token[1:] if doubled and not line.count('"') % 2 and not line.count("'") % 2 else token)


def leading(doubts: list[Doubt]) -> list[Doubt]:
    """The doubts worth a request: only the strongest few of each place, so that other places get a turn."""
    earlier = [doubt["at"] for doubt in doubts]
    return [doubt for n, doubt in enumerate(doubts) if earlier[:n].count(doubt["at"]) < PER_PLACE]


@dataclass
class Departure:
    """Lines that the model writes after leaving the code, and the ways to join them to the rest."""

    code: str
    written: str  # from the start of the code
    level: int  # a line indented this little closes the definition
    finished: bool = False

    async def follow(self, predict: Predictor, limit: int, temperature: float = 0) -> None:
        """Until the model is back on the code, closes the definition or reaches the limit."""
        start = len(self.written)
        closing = re.compile(rf"\n[ \t]{{0,{self.level}}}(?:(\}}|end\b)|(?=[^\s)\]e]))")
        async with aclosing(predict(self.written, limit, temperature)) as tokens:
            async for token in tokens:
                self.written = extend(self.written, token.text)
                limit -= 1
                if closed := closing.search(self.written, self.written.rfind("\n", 0, start) % (start + 1)):
                    self.written, self.finished = self.written[: closed.end()].rstrip(), True
                    return
                if not temperature and "\n" in token.text and self._rejoins():
                    return
        self.finished = limit > 0

    def joinings(self) -> Iterator[str]:
        shared, new, old = self._parted()
        ways = [*self._rejoins()[:1], (1, 1)]
        if self.finished:
            ways.append((len(new), len(old)))
        if new and (not old or _may_precede(new[0], old[0])):  # perhaps a statement was missing
            ways.append((_statement_length(new), 0))
        for taken, dropped in ways:
            if taken <= len(new):
                yield "\n".join([*shared, *new[:taken], *old[dropped:]])

    def _parted(self) -> tuple[list[str], list[str], list[str]]:
        """The lines that both texts start with, then the model's whole lines, then the code's."""
        new, old = self.written.split("\n"), self.code.split("\n")
        if not self.finished:
            new.pop()
        same = next((n for n, pair in enumerate(zip(new, old, strict=False)) if pair[0] != pair[1]), None)
        same = min(len(new), len(old)) if same is None else same
        return old[:same], [line for line in new[same:] if line.strip()], old[same:]

    def _rejoins(self) -> list[tuple[int, int]]:
        _, new, old = self._parted()
        return [(n, old.index(line)) for n, line in enumerate(new) if line in old[:4] and line.strip(" \t};")]


def _may_precede(new: str, old: str) -> bool:
    makes_dead_code = indent_of(new) == indent_of(old) and new.split()[0] == "return" and old.strip() != "}"
    return indent_of(new) >= indent_of(old) and not makes_dead_code


def _statement_length(lines: list[str]) -> int:
    inside = (indent_of(line) > indent_of(lines[0]) or line.strip() == "}" for line in lines[1:])
    return next((n for n, within in enumerate(inside, 1) if not within), len(lines))
