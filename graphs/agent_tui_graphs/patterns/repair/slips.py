"""The commonest slips in code, undone one at a time. Each costs a test run, and no model call."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

# Each is easily written for another of its group. The likelier mix-ups come first.
ALIKE = (
    ("<", "<="),
    (">", ">="),
    ("min", "max"),
    ("floor", "ceil", "round"),
    ("+", "-"),
    ("+=", "-=", "="),
    ("==", "!="),
    ("===", "!=="),
    ("and", "or"),
    ("&&", "||"),
    ("any", "all"),
    ("some", "every"),
    ("True", "False"),
    ("true", "false"),
    ("<", ">"),
    ("<=", ">="),
    ("*", "/", "//", "%"),
    ("break", "continue"),
)
_TEXT = r"""(?P<text>#.*|(?<!\S)//(?= [A-Za-z]+ [A-Za-z]).*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
_TOKEN = re.compile(rf"{_TEXT}|\d+\.\d+|\w+|[-+*/%<>=!&|]+")
_NAME = r"[A-Za-z_][\w.]*"
_OPERANDS = re.compile(rf"{_TEXT}|(?<![\w.])(?P<left>{_NAME}) (?P<sign>[-/]) (?P<right>{_NAME})(?![\w.(\[])")


class Slip(NamedTuple):
    at: int  # an offset into the code
    found: str
    meant: str

    def undone(self, code: str) -> str:
        return code[: self.at] + self.meant + code[self.at + len(self.found) :]


def slips(code: str) -> Iterator[Slip]:
    """Every token's likeliest slip comes before any token's second."""
    tokens = [token for token in _TOKEN.finditer(code) if not token["text"]]
    each = [[Slip(token.start(), token[0], meant) for meant in _meanings(token[0])] for token in tokens]
    pairs = (pair for pair in _OPERANDS.finditer(code) if not pair["text"])
    each += [
        [Slip(pair.start(), pair[0], f"{pair['right']} {pair['sign']} {pair['left']}")] for pair in pairs
    ]
    for rank in zip_longest(*each):
        yield from filter(None, rank)


def _meanings(token: str) -> list[str]:
    if token.isascii() and token.isdigit() and len(token) == 1:
        return [str(number) for number in (int(token) + 1, int(token) - 1) if number >= 0]
    if token == "=":  # most are plain assignments
        return []
    return [other for group in ALIKE if token in group for other in group if other != token]
