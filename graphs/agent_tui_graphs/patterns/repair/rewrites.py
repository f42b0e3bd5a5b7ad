"""Fits the code in a model's reply into the files, by the names that it defines.

Small models cannot keep to an edit format, but any model can write a function.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from agent_tui_graphs.patterns.repair.locate import Suspect
from agent_tui_graphs.patterns.repair.project import Edits, Project
from agent_tui_graphs.patterns.repair.regions import DOCSTRING, IMPORT, Region, indent_of, split, words

BLOCK = re.compile(r"(.*?)^ *```[^\n`]*\n(.*?)(?:^ *```|\Z)", re.DOTALL | re.MULTILINE)
DEFINES = re.compile(r".*(\b(def|function|fn|func|fun|class)\b|=>|\{$)")


def rationale(reply: str) -> str:
    prose = " ".join(re.sub(r"```.*?(```|\Z)", " ", reply, flags=re.DOTALL).split())
    return textwrap.shorten(prose, 240, placeholder="…") if "```" in reply and prose[-1:] != ":" else ""


def readings(reply: str, project: Project, shown: Sequence[Suspect], missing: str) -> Iterator[Edits]:
    """The edits that a reply may mean: its definitions in place of ours, then its code as it stands."""
    paths = list(dict.fromkeys(suspect.path for suspect in shown))
    merged: Edits = {}
    verbatim: Edits = {}
    for prose, block in BLOCK.findall(reply) or [("", reply)]:
        code = textwrap.dedent(block).strip("\n")
        heading = prose[-200:] + code.partition("\n")[0]
        named = [path for path in paths if re.search(rf"\b{re.escape(PurePath(path).name)}", heading)]
        path = _home(code, project, named or paths)
        if not code or not path:
            continue
        if re.match(rf"(#|//) *\S*{re.escape(PurePath(path).name)}:?\n", code):
            code = code.partition("\n")[2]
        text = project.text(path)
        ours = [suspect.region for suspect in shown if suspect.path == path]
        merged[path] = _merge(merged.get(path, text), code, ours[0], missing)
        if _covers(code, text):
            verbatim.setdefault(path, code + "\n")
        elif not ours[0].name:
            verbatim.setdefault(path, _replace(text, ours[0].head, ours[0].end, code))
    yield merged
    yield merged | verbatim


def import_lines(reply: str) -> list[str]:
    pieces = (piece.strip() for piece in re.split(r"[`\n]", reply))
    return [piece for piece in pieces if IMPORT.match(piece)]


def with_imports(text: str, lines: Sequence[str]) -> str:
    """Below the imports that the file has, or else below its opening comments and docstring."""
    new = [line for line in dict.fromkeys(lines) if f"\n{line}\n" not in f"\n{text}\n"]
    if not new:
        return text
    regions = [region for region in split(text) if not region.owner]
    above = [region for region in regions if IMPORT.match(text, region.head)]
    above = above or [region for region in regions[:1] if DOCSTRING.match(text, region.head)]
    at = above[-1].end if above else len(text.partition("\n")[0]) * text.startswith("#!")
    added = "\n".join(new)
    return f"{text[:at]}\n{added}{text[at:]}" if at else f"{added}\n\n{text}"


def _home(code: str, project: Project, paths: list[str]) -> str:
    """The file that a block belongs in; none if it only holds tests."""
    names = {region.name for region in split(code)} - {""}
    homes = [path for path in paths if names & {region.name for region in project.regions(path)}]
    if not homes and names and all(name.startswith("test") for name in names):
        return ""
    return (homes or paths)[0]


def _covers(code: str, text: str) -> bool:
    """Whether `code` is a whole new version of the file, and not a part of it."""
    old, new = split(text), split(code)
    return len(new) >= len(old) and {region.name for region in old} <= {"", *(region.name for region in new)}


def _merge(text: str, code: str, focus: Region, missing: str) -> str:
    written = split(code)
    defined = [region for region in written if DEFINES.match(code, region.head)]
    used = {missing}.union(*(words(code[region.body : region.end]) - {region.name} for region in defined))
    known = {region.name for region in split(text)}
    for new in written:
        namesakes = [old for old in split(text) if old.name == new.name]
        if new.name and namesakes:
            old = min(namesakes, key=lambda old: (old.owner != (new.owner or focus.owner), old != focus))
            text = _redefine(text, old, code, new)
        elif new.name and (new.name in used or (new in defined and not known & {*_names(defined)})):
            text = _define(text, code, new, focus)
    known |= {name for region in split(text) for name in re.findall(r"\w+", region.owner)[1:2]}
    lines = [code[region.head : region.end] for region in written if IMPORT.match(code, region.head)]
    needed = [line for line in lines if re.findall(r"\w+|\*", line)[-1] not in known]
    return with_imports(text, needed)


def _names(regions: list[Region]) -> list[str]:
    return [region.name for region in regions if region.name]


def _redefine(text: str, old: Region, code: str, new: Region) -> str:
    """Our comments, decorators and docstring stay, since a small model drops or mangles them."""
    definition = code[new.head : new.end]
    ours = re.search(rf"\n{DOCSTRING.pattern}\Z", text[old.head : old.body], re.DOTALL)
    if ours and not re.search(r"\"{3}|'{3}", code[new.head : new.body]):
        docstring = _shift(ours[0], indent_of(definition) - indent_of(text[old.head : old.end]))
        definition = code[new.head : new.body] + docstring + code[new.body : new.end]
    if text.startswith("export ", old.head) and not definition.startswith("export "):
        definition = f"export {definition}"
    return _replace(text, old.head, old.end, definition)


def _define(text: str, code: str, new: Region, focus: Region) -> str:
    """A method goes last in its class, a constant below the imports, and a function after the others."""
    definition = code[new.start : new.end]
    if not DEFINES.match(code, new.head):
        return with_imports(text, [definition])
    regions = split(text)
    is_method = new.owner or re.match(r"[^\n(]*\((self|cls)\b", code[new.head :])
    owners = [region.owner for region in regions if region.owner]
    owner = next((one for one in (new.owner or focus.owner, *owners * (not new.owner)) if one in owners), "")
    if is_method and owner:
        last = [region for region in regions if region.owner == owner][-1]
        shift = indent_of(text[last.head : last.end]) - indent_of(definition)
        return f"{text[: last.end]}\n\n{_shift(definition, shift)}{text[last.end :]}"
    if new.owner:
        definition = f"{new.owner}\n{definition}" + "\n}" * new.owner.endswith("{")
    footer = re.search(r"^(if __name__|module\.exports)", text, re.MULTILINE)
    at = footer.start() if footer else len(text)
    gap = "\n\n" if definition.endswith("}") else "\n\n\n"
    return gap.join(filter(None, [text[:at].rstrip(), definition, text[at:].rstrip()])) + "\n"


def _replace(text: str, start: int, end: int, code: str) -> str:
    margin = text[start : start + indent_of(text[start:end])]
    return text[:start] + textwrap.indent(textwrap.dedent(code), margin) + text[end:]


def _shift(code: str, by: int) -> str:
    return textwrap.indent(code, " " * by) if by >= 0 else re.sub(rf"(?m)^ {{0,{-by}}}", "", code)
