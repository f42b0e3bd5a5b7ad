"""Splits source in any language into functions, methods and statements, by its indentation.

A parser would serve one language, and would refuse the very files that have a syntax error.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

COMMENT = re.compile(r"\s*(#(?![\[!]|include|define)|//|/\*|\*[ /]|\*$)")
IMPORT = re.compile(r"(import|from \S+ import|use|using|#include|require)\b|(const|let|var) .*= require\(")
LEAD_IN = re.compile(r"\s*(@|#\[)")
CARRIES_ON = re.compile(r"\s*([)\]}{.]|(end|else|elif|except|finally|catch|fi|done)\b)")
CONTAINER = re.compile(r"\s*(?:\w+ )*(?:(?:class|impl|mod|module|namespace|object|trait) |describe\()")
NAME = re.compile(
    r"\b(?:def|function\*?|fn|fun|class|struct|func(?: \([^)]*\))?) +(?:self\.)?(\w+)"
    r"|\b(?:test|it)\(['\"`](.+?)['\"`]"
    r"|(\w+)(?:: [^=(]+)? *= "
    r"|(\w+)\("
)
DOCSTRING = re.compile(r"""\s*r?("{3}|'{3}).*?\1""", re.DOTALL)
SIGNATURE = re.compile(r".*?(?:[:{]|\)(?=\n\s*\w)) *$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Region:
    """Offsets into a file's text. `end` stands before the last line break."""

    name: str  # empty for a statement that defines nothing
    start: int  # at its comments and decorators
    head: int  # at the line that names it
    body: int  # after its signature and docstring
    end: int
    owner: str = ""  # the first line of the class around it


def split(text: str) -> list[Region]:
    return list(_regions(text, list(_lines(text)), ""))


def line_span(text: str, number: int) -> tuple[int, int]:
    lines = text.split("\n")
    number = min(max(number, 1), len(lines))
    start = sum(len(line) + 1 for line in lines[: number - 1])
    return start, start + len(lines[number - 1])


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


@dataclass(frozen=True)
class _Line:
    start: int
    text: str
    quoted: bool  # begins inside a string of several lines


def _lines(text: str) -> Iterator[_Line]:
    start, quote = 0, ""
    for line in text.split("\n"):
        if line.strip():
            yield _Line(start, line, bool(quote))
        for mark in re.findall(r"\"{3}|'{3}", line):
            quote = "" if mark == quote else quote or mark
        start += len(line) + 1


def _leads_in(line: _Line) -> bool:
    return bool(COMMENT.match(line.text) or LEAD_IN.match(line.text))


def _blocks(lines: list[_Line]) -> Iterator[list[_Line]]:
    block: list[_Line] = []
    level = None  # of the open block's first line of code
    for line in lines:
        inside = level is None or line.quoted or indent_of(line.text) > level or CARRIES_ON.match(line.text)
        if not inside:
            yield block
            block, level = [], None
        block.append(line)
        if level is None and not _leads_in(line):
            level = indent_of(line.text)
    if level is not None:
        yield block


def _regions(text: str, lines: list[_Line], owner: str) -> Iterator[Region]:
    for block in _blocks(lines):
        first = next(line for line in block if not _leads_in(line))
        inner = [line for line in block if line.quoted or indent_of(line.text) > indent_of(first.text)]
        if inner and not owner and CONTAINER.match(first.text):
            yield from _regions(text, inner, first.text)
            continue
        end = block[-1].start + len(block[-1].text)
        named = NAME.search(first.text)
        body = first.start + (named.end() if named else 0)
        if inner and (signature := SIGNATURE.match(text, first.start, end)):
            docstring = DOCSTRING.match(text, signature.end(), end)
            body = (docstring or signature).end()
        name = "".join(named.groups("")) if named and (inner or not named[4]) else ""
        yield Region(name, block[0].start, first.start, body, end, owner)
