"""Renames an identifier across a workspace, and leaves alone whatever only shares its spelling.

It knows syntax and scopes, not types. Where only a type would tell two uses apart, it refuses.
"""

import keyword
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Literal

from tree_sitter import Node

from agent_tui_agents.backends.definitions import (
    GO,
    JAVA,
    JAVASCRIPT,
    PYTHON,
    RUST,
    TSX,
    TYPESCRIPT,
    C,
    definitions,
    grammar_of,
    is_code,
    parse,
    source,
    syntax_problem,
)
from agent_tui_agents.backends.text import Document
from agent_tui_agents.backends.workspace import Workspace, is_secret
from agent_tui_agents.errors import ToolError


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DOCUMENTS = (".md", ".mdx", ".rst", ".txt", ".adoc")
DATA = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".ipynb", ".xml", ".svg", ".sql", ".lock", ".log")

BRANCHING = "break const continue else for if return"
C_FAMILY = f"{BRANCHING} case default do enum static switch void while"
SCRIPT_KEYWORDS = _words(
    f"{C_FAMILY} await catch class debugger delete export extends false finally function import in "
    "instanceof let new null super this throw true try typeof var with yield"
)
KEYWORDS = {
    PYTHON: frozenset(keyword.kwlist),
    **dict.fromkeys((JAVASCRIPT, TYPESCRIPT, TSX), SCRIPT_KEYWORDS),
    GO: _words(
        f"{BRANCHING} case chan default defer fallthrough func go goto import interface map package range "
        "select struct switch type var"
    ),
    RUST: _words(
        f"{BRANCHING} as async await crate dyn enum extern false fn impl in let loop match mod move mut pub "
        "ref self Self static struct super trait true type unsafe use where while"
    ),
    JAVA: _words(
        f"{C_FAMILY} abstract assert boolean byte catch char class double extends false final finally float "
        "goto implements import instanceof int interface long native new null package private protected "
        "public short super synchronized this throw throws transient true try volatile"
    ),
    C: _words(
        f"{C_FAMILY} auto char double extern float goto inline int long register restrict short signed "
        "sizeof struct typedef union unsigned volatile"
    ),
}
# Members of each language's everyday types: `x.get` may be the project's, or a dict's.
PYTHON_MEMBERS = _words("read write close flush send match group search put result").union(
    *(dir(kind) for kind in (str, list, dict, set, Path))
)
OTHER_MEMBERS = _words(
    "add append at clear clone close concat contains delete entries equals filter find forEach from get has "
    "includes indexOf insert into is_empty isEmpty iter join keys len length map new next pop push put read "
    "reduce remove replace set size slice sort split test then to_string toString trim unwrap values write "
    "Add Close Error Get Len Lock Read Set String Unlock Write"
)

# Where an identifier declares a variable: its parent's type, with the field if only one of them does.
BINDINGS = _words(
    "parameters lambda_parameters typed_parameter default_parameter.name typed_default_parameter.name "
    "list_splat_pattern dictionary_splat_pattern pattern_list tuple_pattern list_pattern as_pattern_target "
    "assignment.left for_statement.left for_in_clause.left named_expression.name "
    "formal_parameters variable_declarator.name arrow_function.parameter required_parameter.pattern "
    "optional_parameter.pattern assignment_pattern.left array_pattern rest_pattern object_pattern "
    "object_assignment_pattern.left pair_pattern.value for_in_statement.left catch_clause.parameter "
    "parameter_declaration.name var_spec.name const_spec.name short_var_declaration.left range_clause.left "
    "parameter.pattern let_declaration.pattern for_expression.pattern closure_parameters field_pattern.name "
    "formal_parameter.name enhanced_for_statement.name lambda_expression.parameters inferred_parameters "
    "parameter_declaration.declarator declaration.declarator init_declarator.declarator "
    "pointer_declarator.declarator array_declarator.declarator"
)
FUNCTIONS = _words(
    "function_definition lambda list_comprehension set_comprehension dictionary_comprehension "
    "generator_expression function_declaration function_expression arrow_function method_definition "
    "method_declaration constructor_declaration func_literal function_item closure_expression "
    "lambda_expression"
)
BLOCKS = _words(
    "block statement_block compound_statement for_statement for_in_statement for_expression "
    "enhanced_for_statement catch_clause"
)
# In Go and Rust, `total := total(x)` still calls the outer one.
DECLARATIONS = _words("short_var_declaration var_spec let_declaration")
SHORTHANDS = _words(
    "shorthand_property_identifier shorthand_property_identifier_pattern shorthand_field_identifier "
    "shorthand_field_initializer"
)
IMPORT = re.compile(
    r"^[ \t]*(?:from|import|(?:pub )?use|mod|export(?= *[{*]))\b(?:\([^)]*\)|\{[^}]*\}|.)*"
    r"|^[ \t]*(?:const|let|var) (?:\{[^}]*\}|\w+) *= *(?:require|await import)\(.*",
    re.MULTILINE,
)
OWN_OBJECT = ("self", "this", "cls", "Self", "super", "super()", "")
OWN_MODULE = ("exports", "module.exports", "crate")
LOOKS_UP_A_NAME = re.compile(r"(?:(?:get|set|has|del)attr|patch|patch\.object|attrgetter|spyOn)$")
LOOKS_UP_A_KEY = re.compile(r"(?:\bget|\bpop|setdefault|[gG]etenv|require|import|import_module)$")

Role = Literal["global", "local", "member", "keyword", "lookup", "string", "key", "prose", "other"]


@dataclass(frozen=True)
class Use:
    offset: int  # in the file's text
    role: Role
    context: str = ""  # the object of a member, or the function that takes a keyword
    declares: bool = False
    reach: range = range(0)  # the bytes in which a local variable is visible
    at: int = 0  # `offset`, in bytes
    shorthand: bool = False  # `{ total }` is both a variable and a member


def renamed(workspace: Workspace, old: str, new: str, within: Sequence[str] = ()) -> dict[str, str]:
    """The whole new text of each file that changes. `within` holds files or folders."""
    for name in (old, new):
        if not name.isidentifier():
            raise ToolError(f"{name!r} is not an identifier. Give one bare name, such as unit_price.")
    if old == new:
        raise ToolError("The new name is the same as the old one.")
    files = [_File(path, text, old) for path, text in _texts_with(old, workspace, within)]
    renaming = _Renaming(old, new, files, workspace.files())
    changes = {file.path: text for file in files if (text := renaming.apply(file)) != file.text}
    if not changes:
        raise ToolError(f"Nothing in {', '.join(within) or 'the project'} is named {old}. Find it with grep.")
    return changes


def _texts_with(name: str, workspace: Workspace, within: Sequence[str]) -> Iterator[tuple[str, str]]:
    tops = [workspace.resolve(path) for path in within]
    for path in workspace.files():
        file = workspace.root / path
        if is_secret(path) or (tops and not any(map(file.is_relative_to, tops))):
            continue
        try:
            document = Document.read(file)
            if name.encode() in document.data and workspace.resolve(path, write=True) == file:
                yield path, document.text
        except (ToolError, OSError):
            continue  # binary, huge, protected or gone


def _is_clearly_code(name: str) -> bool:
    return bool(re.search(r"_|\d|.[A-Z]", name))


class _File:
    """Each place where one file spells a name, and what the name is there."""

    def __init__(self, path: str, text: str, name: str) -> None:
        self.path, self.text, self.name = path, text, name
        self.grammar = grammar_of(path)
        self.definitions = [found for found in definitions(path, text) if found.name == name]
        self.imports: list[str] = IMPORT.findall(text) if self.grammar else []

    @cached_property
    def uses(self) -> list[Use]:
        # Korean particles, and Chinese and Japanese words, follow a name with no space.
        letter = r"[^\W\u3040-\ud7af]" if self.name.isascii() else r"\w"
        offsets = [
            found.start() for found in re.finditer(rf"(?<!{letter}){self.name}(?!{letter})", self.text)
        ]
        if not self.grammar:
            return [self._in_prose(offset) for offset in offsets]
        root, nodes, at, done = parse(self.grammar, self.text), [], 0, 0
        for offset in offsets:
            at, done = at + len(self.text[done:offset].encode()), offset
            nodes.append((offset, at, root.descendant_for_byte_range(at, at + 1) or root))
        reaches = {at: reach for _, at, node in nodes if (reach := self._reach(node))}
        return [self._in_code(offset, at, node, reaches) for offset, at, node in nodes]

    def place(self, use: Use) -> str:
        line = self.text.count("\n", 0, use.offset) + 1
        return f"{self.path}:{line}"

    def import_of(self, name: str) -> str:
        return next((line for line in self.imports if name in re.findall(r"\w+", line)), "")

    def _around(self, offset: int) -> tuple[str, str]:
        """The rest of the line, on either side of the name."""
        end = offset + len(self.name)
        before, after = self.text[max(offset - 200, 0) : offset], self.text[end : end + 200]
        return before.rpartition("\n")[2], after.partition("\n")[0]

    def _in_prose(self, offset: int) -> Use:
        before, after = self._around(offset)
        ending = re.match(r"\.[a-z]+", after)
        if ending and (is_code(self.name + ending[0]) or ending[0] in DOCUMENTS + DATA):
            return Use(offset, "other")  # a file's name
        if self.path.endswith(DATA):
            return Use(offset, "key")
        is_called = after.startswith("(") and not after.startswith("(s)")
        in_backticks = re.search(r"`[\w.]*$", before) and after.startswith("`")
        is_imported = re.match(r"\W*(?:from [\w.]+ import |import \{)[\w, ]*$", before)
        if is_called or in_backticks or is_imported:
            return Use(offset, "prose")
        if not _is_clearly_code(self.name):
            return Use(offset, "other")
        return Use(offset, "prose" if self.grammar or self.path.endswith(DOCUMENTS) else "string")

    def _in_code(self, offset: int, at: int, node: Node, reaches: dict[int, range]) -> Use:
        before, after = self._around(offset)
        is_identifier = "identifier" in node.type and source(node) == self.name
        is_in_macro = node.type == "preproc_arg" or (
            self.grammar is RUST and before.endswith("{") and after.startswith(("}", ":"))
        )
        if not (is_identifier or is_in_macro):
            if any(outer.type.endswith("comment") for outer in (node, *_ancestors(node))):
                return self._in_prose(offset)
            return self._in_string(offset, node) if "string" in node.type else Use(offset, "other")
        if is_identifier and (use := self._by_position(offset, node)):
            return use
        reach = reaches.get(at) or next((reach for reach in reaches.values() if at in reach), range(0))
        if _is_at(node, "method_invocation.name"):
            reach = range(0)  # Java keeps methods apart from variables
        shorthand = bool(SHORTHANDS & {node.type, _parent(node).type}) and not _is_exchanged(node)
        role: Role = "local" if reach else "global"
        return Use(offset, role, declares=at in reaches, reach=reach, at=at, shorthand=shorthand)

    def _by_position(self, offset: int, node: Node) -> Use | None:
        """What an identifier is, when it is no variable."""
        parent, dot = _parent(node), node.prev_sibling
        types = {outer.type for outer in _ancestors(node)}
        if parent.type == "dotted_name" and _is_module_path(parent):
            return Use(offset, "other")
        if node.type == "package_identifier" or parent.type == "mod_item":
            return Use(offset, "other")
        if types & {"use_declaration", "import_declaration"} or _is_exchanged(node):
            return None
        if _is_at(node, "keyword_argument.name"):
            return Use(offset, "keyword", _callee(parent))
        if dot and dot.type in (".", "?.", "->", "::", "optional_chain"):
            receiver = source(dot.prev_sibling) if dot.prev_sibling else ""
            is_assigned = _is_at(parent, "assignment.left") or _is_at(parent, "assignment_expression.left")
            return Use(offset, "member", receiver, declares=is_assigned and receiver in OWN_OBJECT)
        if node.type in ("property_identifier", "field_identifier"):
            return Use(offset, "member")
        if _parent(parent).type == "keyed_element" and not parent.prev_sibling:
            return Use(offset, "member")
        line = node.start_point[0]
        is_member = [found for found in self.definitions if found.owner]
        if self.grammar is RUST and _is_at(node, f"{parent.type}.name"):
            return Use(offset, "member") if any(found.head == line for found in is_member) else None
        if self.grammar is PYTHON and _python_class(node) in (found.owner for found in is_member):
            return Use(offset, "member")
        return None

    def _in_string(self, offset: int, node: Node) -> Use:
        string = _parent(node) if node.type.endswith(("content", "fragment")) else node
        holder = _parent(string)
        if holder.type == "expression_statement":
            return self._in_prose(offset)  # a docstring
        types = {outer.type for outer in _ancestors(string)}
        if self.grammar is PYTHON and "type" in types and "Literal[" not in self._around(offset)[0]:
            return Use(offset, "lookup")
        is_whole = re.fullmatch(rf"(?:[\w.]+[.:])?{self.name}", source(node).strip("\"'`"))
        if not is_whole or self._around(offset)[1][:1] not in ("'", '"', "`"):
            return Use(offset, "other")
        statement = next((outer for outer in _ancestors(string) if outer.type.endswith("statement")), holder)
        if LOOKS_UP_A_NAME.search(_callee(string)) or source(statement).startswith(("__all__", "__slots__")):
            return Use(offset, "lookup")
        is_key = _is_at(string, "pair.key") or holder.type.startswith(("subscript", "index", "import"))
        return Use(offset, "key" if is_key or LOOKS_UP_A_KEY.search(_callee(string)) else "string")

    def _reach(self, node: Node) -> range | None:
        """Where the local variable that this node declares is visible, if it declares one."""
        if "identifier" not in node.type or source(node) != self.name or _is_exchanged(node):
            return None
        declared = _parent(node) if _parent(node).type == "expression_list" else node
        holder = _parent(declared)
        if holder.type not in BINDINGS and not any(
            _is_at(declared, place) for place in BINDINGS if place.startswith(f"{holder.type}.")
        ):
            return None
        outers = list(_ancestors(node))
        if not any(outer.type in FUNCTIONS for outer in outers):
            return None
        whole_function = self.grammar is PYTHON or _parent(holder).type == "variable_declaration"
        scopes = FUNCTIONS if whole_function else FUNCTIONS | BLOCKS
        scope = next(outer for outer in outers if outer.type in scopes)
        if re.search(rf"^\s*global [\w, ]*\b{self.name}\b", source(scope), re.MULTILINE):
            return None
        body = scope.child_by_field_name("body") if scope.type in FUNCTIONS else None
        start = holder.end_byte if holder.type in DECLARATIONS else (body or scope).start_byte
        return range(start, scope.end_byte)


class _Renaming:
    """Decides which uses mean the thing that is renamed."""

    def __init__(self, old: str, new: str, files: list[_File], paths: list[str]) -> None:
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
        self.is_distinct = _is_clearly_code(old)
        # A variable that shares a plain word with a definition is most likely something else.
        self.renames_locals = self.is_distinct or not self.is_defined
        has_locals = any(use.role == "local" for use in uses)
        self.renames_members = self.is_member or (self.is_distinct and not self.is_global and not has_locals)
        self.callees = {name for file in files for name in self._takers_of_the_keyword(file)}
        # Once the name is a key in data, a string that spells it may be that key.
        is_key = any(use.role == "key" for use in uses)
        self.renames_strings = self.is_distinct and not is_key and not (old.isupper() and old.isalpha())

    def apply(self, file: _File) -> str:
        edits = [(use, text) for use in file.uses if (text := self._spelling(file, use)) != self.old]
        if edits and file.grammar:
            self._check(file, [use for use, _ in edits])
        parts, done = [], 0
        for use, text in edits:
            parts += [file.text[done : use.offset], text]
            done = use.offset + len(self.old)
        return "".join([*parts, file.text[done:]])

    def _spelling(self, file: _File, use: Use) -> str:
        name = self.new if self._is_meant(file, use) else self.old
        key = self.new if self.renames_members else self.old
        return f"{key}: {name}" if use.shorthand and key != name else name

    def _is_meant(self, file: _File, use: Use) -> bool:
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

    def _takers_of_the_keyword(self, file: _File) -> Iterator[str]:
        """The classes and functions whose field or parameter is renamed."""
        yield from (found.owner for found in file.definitions if found.owner and found.kind == "value")
        if self.renames_locals:
            parameters = [use for use in file.uses if use.declares and use.at < use.reach.start]
            lines = [file.text.count("\n", 0, use.offset) for use in parameters]
            for found in definitions(file.path, file.text):
                if any(found.start <= line < found.end for line in lines):
                    yield found.name

    def _is_our_module(self, file: _File, expression: str) -> bool:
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

    def _is_from_outside(self, file: _File, expression: str) -> bool:
        """Whether it starts with a name that the file imports from a library."""
        line = file.import_of(re.split(r"\W", expression)[0])
        if not line or re.search(r"""from \.|["'][.@~]+/|use (?:crate|super|self)\b""", line):
            return False
        origin = re.findall(r"""["'](.*?)["']""", line) or re.findall(r"(?:from|import|use|mod) (.*)", line)
        words = re.findall(r"\w+", " ".join(origin).partition(" import ")[0].partition(" as ")[0])
        return self.modules.isdisjoint(words[:1] if file.grammar is PYTHON else words)

    def _check(self, file: _File, changed: list[Use]) -> None:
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
        rivals = _File(file.path, file.text, self.new)
        for rival in rivals.uses:
            if self._collides(rivals, rival, changed):
                raise ToolError(f"{self.new} is already in use at {file.place(rival)}. Choose another name.")

    def _imports_it_as_a_module(self, file: _File) -> bool:
        for line in file.imports:
            origin = re.match(rf"\s*from [\w.]*?(\w*) import [^#]*\b{self.old}\b", line)
            if origin and self.packages and origin[1] in ("", *self.packages):
                return True
            if re.match(rf"\s*import (?:[\w., ]*[., ])?(?<!as ){self.old}\b", line):
                return True
        return False

    def _collides(self, rivals: _File, rival: Use, changed: list[Use]) -> bool:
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


def _parent(node: Node) -> Node:
    return node.parent or node


def _ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield parent
        node = parent


def _is_at(node: Node, place: str) -> bool:
    """`place` is a parent's type and one of its fields, such as `assignment.left`."""
    kind, _, field = place.partition(".")
    parent = _parent(node)
    return parent.type == kind and node in parent.children_by_field_name(field)


def _callee(argument: Node) -> str:
    function = _parent(_parent(argument)).child_by_field_name("function")
    return source(function) if function else ""


def _is_module_path(dotted_name: Node) -> bool:
    return _is_at(dotted_name, "import_from_statement.module_name") or (
        _parent(dotted_name).type == "relative_import"
    )


def _is_exchanged(node: Node) -> bool:
    """Whether it is a name in `module.exports = {…}` or in `const {…} = require(…)`."""
    braces = _parent(_parent(node)) if _parent(node).type in ("pair", "pair_pattern") else _parent(node)
    if braces.type not in ("object", "object_pattern"):
        return False
    return bool(
        re.match(r"module\.exports *=|\{[^}]*\} *= *(?:require|await import)\(", source(_parent(braces)))
    )


def _python_class(node: Node) -> str:
    """The class in whose own body the node stands, outside the bodies and parameters of its methods."""
    for outer in _ancestors(node):
        if outer.type == "class_definition":
            return source(outer.child_by_field_name("name") or outer)
        if outer.type in FUNCTIONS and not (outer == node.parent and _is_at(node, f"{outer.type}.name")):
            break
    return ""
