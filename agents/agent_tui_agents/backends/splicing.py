"""Fits code that a model wrote into a file, by the names that it defines. All else in the file stays."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from agent_tui_agents.backends.definitions import Definition, definitions
from agent_tui_agents.backends.replace import indent_of

ALIKE = 0.6
_DOCSTRING = re.compile(r"""\s*[rR]?("{3}|'{3})""")
_DECORATOR = re.compile(r"\s*(@|#\[)")
_FOOTER = re.compile(r"if __name__|module\.exports\b")
_EXPORTS = re.compile(r"^(module\.exports\s*=\s*\{[^{}]*?)(,?)(\s*\})", re.MULTILINE)


@dataclass(frozen=True)
class Piece:
    """A definition, with the lines of the text that it stands in."""

    definition: Definition
    text: Sequence[str]

    @property
    def lead(self) -> list[str]:
        """Its comments and decorators."""
        return list(self.text[self.definition.start : self.definition.head])

    @property
    def lines(self) -> list[str]:
        return list(self.text[self.definition.head : self.definition.end])

    @property
    def docstring(self) -> slice:
        """Within `lines`; empty if it has none."""
        body = self.definition.body - self.definition.head
        first = next((n for n in range(1, body) if _DOCSTRING.match(self.lines[n])), body)
        return slice(first, body)

    @property
    def bare(self) -> list[str]:
        return self.lines[: self.docstring.start] + self.lines[self.docstring.stop :]


def pieces(path: str, text: str) -> list[Piece]:
    lines = text.split("\n")
    return [Piece(each, lines) for each in definitions(path, text)]


def written(path: str, code: str, owner_line: str = "") -> list[Piece]:
    """What a reply defines. A method parses only inside a class in most languages, so it is given one."""
    code = textwrap.dedent(code)
    found = pieces(path, code)
    if owner_line and not path.endswith(".py") and not any(piece.definition.owner for piece in found):
        opening = owner_line if "{" in owner_line else f"{owner_line} {{"
        wrapped = pieces(path, f"{opening}\n{code}\n}}\n")
        methods = [piece for piece in wrapped if piece.definition.kind == "function"]
        return methods if methods and not code.lstrip().startswith("function ") else found
    return found


def replaced(text: str, old: Piece, new: Piece, keep_docstring: bool) -> str:
    """Its comments and decorators stay, since a model drops or mangles them."""
    margin = indent_of(old.lines[0])
    lines, lead = _moved(new.lines, new, margin), old.lead
    has_one = new.docstring.start < new.docstring.stop
    if (docstring := old.lines[old.docstring]) and (keep_docstring or not has_one):
        at = max(new.docstring.start, 1)
        lines[at : max(new.docstring.stop, at)] = docstring
    if old.lines[0].lstrip().startswith("export ") and not lines[0].lstrip().startswith("export "):
        lines[0] = f"{margin}export {lines[0].lstrip()}"
    lines = with_old_spacing(old.lines, lines)
    added = [line for line in _moved(new.lead, new, margin) if line not in lead]
    decorators = [line for line in added if _DECORATOR.match(line)]
    if decorators and sum(bool(_DECORATOR.match(line)) for line in lead) == len(new.lead) == 1:
        lead = [line for line in lead if not _DECORATOR.match(line)]  # its one decorator has changed
    whole = text.split("\n")
    whole[old.definition.start : old.definition.end] = [*lead, *decorators, *lines]
    return "\n".join(whole)


def inserted(path: str, text: str, new: Piece, owner: Definition | None) -> str:
    """A method goes last in its class, a value after the other values, and a function after the rest."""
    lines, known = text.removesuffix("\n").split("\n"), definitions(path, text)
    gap = ["", ""] if path.endswith(".py") and not owner else [""]
    block, is_value = [*new.lead, *new.lines], new.definition.kind == "value"
    if owner:
        members = [
            each for each in known if each.owner == owner.name and owner.start < each.start < owner.end
        ]
        alike = [each for each in members if each.kind == "value"] if is_value else members
        margin = indent_of(lines[members[-1].head]) if members else indent_of(lines[owner.head]) + "    "
        at = alike[-1].end if alike else owner.end - (not path.endswith(".py"))
        lines[at:at] = [*([] if is_value else gap), *_moved(block, new, margin)]
        return "\n".join(lines) + "\n"
    block, top = _moved(block, new, ""), [each for each in known if not each.owner]
    if is_value and top:
        values = [each for each in top if each.kind == "value" and not indent_of(lines[each.head])]
        at = values[-1].end if values else top[0].start
        lines[at:at] = block if values else [*block, *gap]
        return "\n".join(lines) + "\n"
    head = len(new.lead)
    if any(lines[each.head].startswith("export ") for each in top) and not block[head].startswith("export "):
        block[head] = f"export {block[head]}"
    at = next((number for number, line in enumerate(lines) if _FOOTER.match(line)), len(lines))
    before, after = "\n".join(lines[:at]).rstrip(), "\n".join(lines[at:])
    joined = ("\n" * (len(gap) + 1)).join(filter(None, [before, "\n".join(block), after])) + "\n"
    return _EXPORTS.sub(lambda found: f"{found[1]}, {new.definition.name}{found[2]}{found[3]}", joined)


def removed(text: str, old: Definition) -> str:
    lines, start, end = text.split("\n"), old.start, old.end
    while end < len(lines) - 1 and not lines[end].strip() and (not start or not lines[start - 1].strip()):
        end += 1
    return "\n".join(lines[:start] + lines[end:]).rstrip("\n") + "\n"


def fitted(old: Sequence[str], rewrite: str, may_drop: bool) -> list[str]:
    """A passage with the rewrite in it. Models drop the indent, and lines that they did not change."""
    new = textwrap.dedent(rewrite).strip("\n").split("\n")
    pairs = [(at, like) for at, line in enumerate(new) if (like := _most_like(line, old)) is not None]
    anchor, indent_from = pairs[0] if pairs else (0, 0)
    margin = indent_of(old[indent_from]).removesuffix(indent_of(new[anchor]))
    new = [line and margin + line for line in new]
    if may_drop or not pairs:
        return with_old_spacing(old, new)
    start, end = indent_from, max(indent_from, pairs[-1][1]) + 1
    if len(new) == len(old):  # each line stands for its own, however much it changed
        start, end = 0, len(old)
    return [*old[:start], *with_old_spacing(old[start:end], new), *old[end:]]


def with_old_spacing(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """A line that differs only in its spaces is as it was. So are blank lines, if none came or went."""
    as_it_was = {(indent_of(line), *line.split()): line for line in old}
    lines = [as_it_was.get((indent_of(line), *line.split()), line) for line in new]
    filled = [line for line in lines if line.strip()]
    if len(filled) != sum(bool(line.strip()) for line in old):
        return lines
    remaining = iter(filled)
    return [next(remaining) if line.strip() else line for line in old]


def _most_like(line: str, lines: Sequence[str]) -> int | None:
    likeness = [SequenceMatcher(None, line.strip(), other.strip()).ratio() for other in lines]
    return likeness.index(max(likeness)) if line.strip() and max(likeness) >= ALIKE else None


def _moved(lines: Sequence[str], piece: Piece, margin: str) -> list[str]:
    was = indent_of(piece.lines[0])
    return [margin + line.removeprefix(was) if line.strip() else "" for line in lines]
