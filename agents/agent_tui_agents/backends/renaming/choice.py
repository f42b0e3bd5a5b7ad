"""Decides which uses of a name are renamed, and refuses where that would break the code."""

import os
import re
from collections.abc import Iterator
from pathlib import PurePath

from agent_tui_agents.backends.definitions import (
    JAVA,
    PYTHON,
    RUST,
    C,
    definitions,
    is_code,
    syntax_problem,
)
from agent_tui_agents.backends.renaming.uses import Spellings, Use, is_clearly_code
from agent_tui_agents.backends.renaming.vocabulary import (
    KEYWORDS,
    OTHER_MEMBERS,
    OWN_MODULE,
    OWN_OBJECT,
    PYTHON_MEMBERS,
)
from agent_tui_agents.errors import ToolError


class Renaming:
    """Decides which uses mean the thing that is renamed."""

    def __init__(self, old: str, new: str, files: list[Spellings], paths: list[str]) -> None:
        self.old, self.new = old, new
        modules = [_module_names(path) for path in paths if is_code(path)]
        self.modules = {part for parts in modules for part in parts}
        # The packages that hold a module with the old name.
        self.packages = {parts[parts.index(old, 1) - 1] for parts in modules if old in parts[1:]}
        defined = [found for file in files for found in file.definitions]
        uses = [use for file in files for use in file.uses]
        self.owners = {found.owner for found in defined if found.owner}
        self.is_global = any(not found.owner for found in defined)
        self.is_member = bool(self.owners) or any(use.declares for use in uses if use.role == "member")
        self.is_defined = self.is_global or self.is_member
        self.is_distinct = is_clearly_code(old)
        # A variable that shares a plain word with a definition is most likely something else.
        self.renames_locals = self.is_distinct or not self.is_defined
        has_locals = any(use.role == "local" for use in uses)
        self.renames_members = self.is_member or (self.is_distinct and not self.is_global and not has_locals)
        self.callees = {name for file in files for name in self._takers_of_the_keyword(file)}
        # Once the name is a key in data, a string that spells it may be that key.
        is_key = any(use.role == "key" for use in uses)
        self.renames_strings = self.is_distinct and not is_key and not (old.isupper() and old.isalpha())

    def apply(self, file: Spellings) -> str:
        edits = [(use, text) for use in file.uses if (text := self._spelling(file, use)) != self.old]
        if edits and file.grammar:
            self._check(file, [use for use, _ in edits])
        parts, done = [], 0
        for use, text in edits:
            parts += [file.text[done : use.offset], text]
            done = use.offset + len(self.old)
        return "".join([*parts, file.text[done:]])

    def _spelling(self, file: Spellings, use: Use) -> str:
        name = self.new if self._is_meant(file, use) else self.old
        key = self.new if self.renames_members else self.old
        return f"{key}: {name}" if use.shorthand and key != name else name

    def _is_meant(self, file: Spellings, use: Use) -> bool:
        match use.role:
            case "global":
                if self.is_defined and not file.definitions and self._is_from_outside(file, self.old):
                    return False
                # Java's members, and C's and Rust's enum values, need no object before them.
                is_bare = file.grammar is JAVA or (file.grammar in (C, RUST) and self.old[0].isupper())
                return self.is_global or not self.is_member or is_bare
            case "local":
                return self.renames_locals
            case "member":
                if self._is_our_module(file, use.context):
                    return self.is_global or self.renames_members
                return self.renames_members and not self._is_from_outside(file, use.context)
            case "keyword":
                callee = use.context.rpartition(".")[2]
                if callee in self.callees or callee in ("cls", "partial", "replace", "__init__"):
                    return bool(self.callees)
                return (
                    bool(self.callees) and self.is_distinct and not self._is_from_outside(file, use.context)
                )
            case "string":
                return self.renames_strings
        return use.role in ("lookup", "prose")

    def _takers_of_the_keyword(self, file: Spellings) -> Iterator[str]:
        """The classes and functions whose field or parameter is renamed."""
        yield from (found.owner for found in file.definitions if found.owner and found.kind == "value")
        if self.renames_locals:
            parameters = [use for use in file.uses if use.declares and use.at < use.reach.start]
            lines = [file.text.count("\n", 0, use.offset) for use in parameters]
            for found in definitions(file.path, file.text):
                if any(found.start <= line < found.end for line in lines):
                    yield found.name

    def _is_our_module(self, file: Spellings, expression: str) -> bool:
        if expression in OWN_MODULE or (file.grammar is RUST and expression.startswith(("crate", "super"))):
            return True
        if not re.fullmatch(r"[\w.:]+", expression):
            return False
        names = re.findall(r"\w+", expression)
        line = file.import_of(names[0])
        is_alias = re.search(rf"\b(?:as|import|const|let|var) {names[-1]}\b(?!,)", line) and not re.match(
            rf"\s*from .* import {names[-1]}\b", line
        )
        is_module = names[-1] in self.modules or is_alias
        return bool(line and is_module) and not self._is_from_outside(file, expression)

    def _is_from_outside(self, file: Spellings, expression: str) -> bool:
        """Whether it starts with a name that the file imports from a library."""
        line = file.import_of(re.split(r"\W", expression)[0])
        if not line or re.search(r"""from \.|["'][.@~]+/|use (?:crate|super|self)\b""", line):
            return False
        origin = re.findall(r"""["'](.*?)["']""", line) or re.findall(r"(?:from|import|use|mod) (.*)", line)
        words = re.findall(r"\w+", " ".join(origin).partition(" import ")[0].partition(" as ")[0])
        return self.modules.isdisjoint(words[:1] if file.grammar is PYTHON else words)

    def _is_made_outside(self, file: Spellings, expression: str) -> bool:
        """Whether it starts with a variable that a library's call or type gives."""
        if not (name := re.split(r"\W", expression)[0]) or name in OWN_OBJECT:
            return False
        given = rf"\b{name}(?: :?= (?:await |new )?|: )(\w+)|\bwith (\w+).* as {name}\b"
        return any(self._is_from_outside(file, "".join(maker)) for maker in re.findall(given, file.text))

    def _check(self, file: Spellings, changed: list[Use]) -> None:
        if file.grammar and self.new in KEYWORDS[file.grammar]:
            raise ToolError(f"{self.new} is a keyword in {file.path}. Choose another name.")
        if not self.is_distinct and (problem := syntax_problem(file.path, file.text)):
            raise ToolError(f"{file.path} has a syntax error: {problem}. Fix that first.")
        if file.grammar is PYTHON and self._imports_it_as_a_module(file):
            raise ToolError(f"{self.old} is a module that {file.path} imports. Change it with edit_file.")
        common = PYTHON_MEMBERS if file.grammar is PYTHON else OTHER_MEMBERS
        for use in changed:
            is_ours = use.context in (*OWN_OBJECT, *self.owners) or self._is_our_module(file, use.context)
            if use.role == "member" and self.old in common and not is_ours:
                raise ToolError(
                    f"Built-in types have a member {self.old} too, and the one at {file.place(use)} may be "
                    "theirs. Change each use with edit_file."
                )
            if use.role == "member" and not self.is_distinct and self._is_made_outside(file, use.context):
                raise ToolError(
                    f"{use.context} at {file.place(use)} comes from a library, so its {self.old} may be "
                    "another one. Change each use with edit_file."
                )
        rivals = Spellings(file.path, file.text, self.new)
        for rival in rivals.uses:
            if self._collides(rivals, rival, changed):
                raise ToolError(f"{self.new} is already in use at {file.place(rival)}. Choose another name.")

    def _imports_it_as_a_module(self, file: Spellings) -> bool:
        for line in file.imports:
            origin = re.match(rf"\s*from [\w.]*?(\w*) import [^#]*\b{self.old}\b", line)
            if origin and self.packages and origin[1] in ("", *self.packages):
                return True
            if re.match(rf"\s*import (?:[\w., ]*[., ])?(?<!as ){self.old}\b", line):
                return True
        return False

    def _collides(self, rivals: Spellings, rival: Use, changed: list[Use]) -> bool:
        """Whether something that already has the new name would merge with what is renamed."""
        variables = [use for use in changed if use.role in ("global", "local")]
        if rival.role == "local":
            return any(use.at in rival.reach or use.reach == rival.reach for use in variables)
        if rival.role == "global":
            # With no definition left of the old name, this finishes a rename that someone began.
            return any(rival.at in use.reach if use.reach else self.is_defined for use in variables)
        if rival.role == "member" and any(use.role == "member" for use in changed):
            is_sibling = any(found.owner in self.owners for found in rivals.definitions)
            return self.is_member and (rival.declares or is_sibling)
        return False


def _module_names(path: str) -> tuple[str, ...]:
    return PurePath(os.path.splitext(path)[0]).parts
