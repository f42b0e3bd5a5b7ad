"""Finds each place where a file spells a name, and tells what the name is there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tree_sitter import Node

from agent_tui_agents.backends.definitions import (
    PYTHON,
    RUST,
    definitions,
    grammar_of,
    is_code,
    parse,
    source,
)
from agent_tui_agents.backends.renaming.vocabulary import (
    BINDINGS,
    BLOCKS,
    DATA,
    DECLARATIONS,
    DOCUMENTS,
    FUNCTIONS,
    IMPORT,
    LOOKS_UP_A_KEY,
    LOOKS_UP_A_NAME,
    OWN_OBJECT,
    SHORTHANDS,
)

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


def is_clearly_code(name: str) -> bool:
    return bool(re.search(r"_|\d|.[A-Z]", name))


class Spellings:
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
        if not is_clearly_code(self.name):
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
