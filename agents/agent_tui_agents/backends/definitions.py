"""Where a source file defines its functions, classes and values, and whether it parses."""

import ast
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from typing import Literal

from tree_sitter import Language, Node, Parser, Query, QueryCursor

Kind = Literal["function", "class", "value"]
KINDS: tuple[Kind, ...] = ("function", "class", "value")


@dataclass(frozen=True)
class Definition:
    """Lines count from 0. `start:end` is all of it, with its decorators and the comments directly above."""

    name: str
    kind: Kind
    owner: str  # the enclosing class, or the type of the impl block or receiver
    start: int
    end: int
    head: int  # the line that names it
    body: int  # the first line after its signature and docstring; `head` for a value or a one-liner

    @property
    def title(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


@dataclass(frozen=True)
class Grammar:
    """`query` captures a definition as its kind, with `@name`. Where two patterns fit, the first wins."""

    module: str
    query: str
    containers: str  # the node types to look inside; a function's body is never entered
    loader: str = "language"


PYTHON = Grammar(
    "tree_sitter_python",
    """
    (function_definition name: (_) @name) @function
    (class_definition name: (_) @name) @class
    (assignment left: [(identifier) @name (pattern_list (identifier) @name)
                       (tuple_pattern (identifier) @name)]) @value
    (type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @value
    """,
    "block decorated_definition expression_statement if_statement elif_clause else_clause with_statement "
    "try_statement except_clause finally_clause",
)
SCRIPT_QUERY = """
    (function_declaration name: (_) @name) @function
    (generator_function_declaration name: (_) @name) @function
    (method_definition name: (_) @name) @function
    (class_declaration name: (_) @name) @class
    (variable_declarator name: (identifier) @name
        value: [(arrow_function) (function_expression) (generator_function)] @inner) @function
    (variable_declarator name: (identifier) @name value: (class) @inner) @class
    (variable_declarator name: (identifier) @name) @value
    (assignment_expression left: (member_expression property: (_) @name)
        right: [(arrow_function) (function_expression)] @inner) @function
"""
SCRIPT_CONTAINERS = (
    "class_body export_statement lexical_declaration variable_declaration expression_statement "
    "statement_block if_statement else_clause try_statement catch_clause finally_clause"
)
JAVASCRIPT = Grammar(
    "tree_sitter_javascript",
    SCRIPT_QUERY
    + """
    (field_definition property: (_) @name value: [(arrow_function) (function_expression)] @inner) @function
    (field_definition property: (_) @name) @value
    """,
    SCRIPT_CONTAINERS,
)
TYPESCRIPT = Grammar(
    "tree_sitter_typescript",
    SCRIPT_QUERY
    + """
    (function_signature name: (_) @name) @function
    (method_signature name: (_) @name) @function
    (abstract_method_signature name: (_) @name) @function
    (abstract_class_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @class
    (enum_declaration name: (_) @name) @class
    (type_alias_declaration name: (_) @name) @class
    (public_field_definition name: (_) @name value: [(arrow_function) (function_expression)] @inner) @function
    (public_field_definition name: (_) @name) @value
    (property_signature name: (_) @name) @value
    (enum_assignment name: (_) @name) @value
    """,
    f"{SCRIPT_CONTAINERS} interface_body enum_body ambient_declaration internal_module module",
    "language_typescript",
)
TSX = Grammar(TYPESCRIPT.module, TYPESCRIPT.query, TYPESCRIPT.containers, "language_tsx")
GO = Grammar(
    "tree_sitter_go",
    """
    (function_declaration name: (_) @name) @function
    (method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner))
        name: (_) @name) @function
    (method_elem name: (_) @name) @function
    (type_spec name: (_) @name) @class
    (type_alias name: (_) @name) @class
    (const_spec (identifier) @name) @value
    (var_spec (identifier) @name) @value
    (field_declaration (field_identifier) @name) @value
    """,
    "type_declaration const_declaration var_declaration var_spec_list struct_type interface_type "
    "field_declaration_list",
)
RUST = Grammar(
    "tree_sitter_rust",
    """
    (function_item name: (_) @name) @function
    (function_signature_item name: (_) @name) @function
    (macro_definition name: (_) @name) @function
    (struct_item name: (_) @name) @class
    (union_item name: (_) @name) @class
    (enum_item name: (_) @name) @class
    (trait_item name: (_) @name) @class
    (type_item name: (_) @name) @class
    (impl_item type: (_) @name) @class
    (const_item name: (_) @name) @value
    (static_item name: (_) @name) @value
    (field_declaration name: (_) @name) @value
    (enum_variant name: (_) @name) @value
    """,
    "mod_item foreign_mod_item declaration_list field_declaration_list enum_variant_list",
)
JAVA = Grammar(
    "tree_sitter_java",
    """
    (method_declaration name: (_) @name) @function
    (constructor_declaration name: (_) @name) @function
    (compact_constructor_declaration name: (_) @name) @function
    (class_declaration name: (_) @name) @class
    (interface_declaration name: (_) @name) @class
    (enum_declaration name: (_) @name) @class
    (record_declaration name: (_) @name) @class
    (annotation_type_declaration name: (_) @name) @class
    (field_declaration declarator: (variable_declarator name: (_) @name)) @value
    (constant_declaration declarator: (variable_declarator name: (_) @name)) @value
    (enum_constant name: (_) @name) @value
    """,
    "class_body interface_body enum_body enum_body_declarations annotation_type_body",
)
C = Grammar(
    "tree_sitter_c",
    """
    (function_definition declarator: (_) @name) @function
    (type_definition type: (_) @inner declarator: (_) @name) @class
    (struct_specifier name: (_) @name body: (_)) @class
    (union_specifier name: (_) @name body: (_)) @class
    (enum_specifier name: (_) @name body: (_)) @class
    (declaration declarator: (_) @name) @value
    (field_declaration declarator: (_) @name) @value
    (enumerator name: (_) @name) @value
    (preproc_def name: (_) @name) @value
    (preproc_function_def name: (_) @name) @value
    """,
    "preproc_if preproc_ifdef preproc_else preproc_elif linkage_specification declaration_list "
    "enum_specifier field_declaration_list enumerator_list",
)
GRAMMARS = {
    **dict.fromkeys((".py", ".pyi"), PYTHON),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    **dict.fromkeys((".c", ".h"), C),
    ".tsx": TSX,
    ".go": GO,
    ".rs": RUST,
    ".java": JAVA,
}
EXACT_PARSERS: dict[str, Callable[[str], object]] = {
    ".py": ast.parse,
    ".pyi": ast.parse,
    ".json": json.loads,
    ".toml": tomllib.loads,
}
LONG_STRING = re.compile(r"(\"{3}|'{3}).*?\1", re.DOTALL)
BLOCK_OPENING = re.compile(
    r"\s*(?:async\s+)?(?:((?:def|class)\s+\w+)|(?:if|elif|else|for|while|with|try|except|finally)\b)"
)


def grammar_of(path: str) -> Grammar | None:
    return GRAMMARS.get(os.path.splitext(path)[1])


def is_code(path: str) -> bool:
    return grammar_of(path) is not None


def definitions(path: str, text: str) -> list[Definition]:
    """In file order, a class before its members. What is local to a function is left out."""
    grammar = grammar_of(path)
    return list(_definitions(grammar, text)) if grammar else []


def syntax_problem(path: str, text: str) -> str:
    """Empty when the text parses, or its language is unknown."""
    if exact := EXACT_PARSERS.get(os.path.splitext(path)[1]):
        try:
            exact(text)
        except SyntaxError as error:
            return f"{error.msg} (line {error.lineno})"
        except (ValueError, RecursionError, MemoryError) as error:
            return str(error)
        return ""
    grammar = grammar_of(path)
    if not grammar or not (node := parse(grammar, text)).has_error:
        return ""
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    problem = f"missing {node.type}" if node.is_missing else "invalid syntax"
    return f"{problem} (line {_first_line(node) + 1})"


def parse(grammar: Grammar, text: str) -> Node:
    # Some grammars need the last line to end.
    return Parser(_language(grammar)).parse(f"{text}\n".encode(errors="replace")).root_node


def source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@cache
def _language(grammar: Grammar) -> Language:
    return Language(getattr(import_module(grammar.module), grammar.loader)())


@cache
def _query(grammar: Grammar) -> Query:
    return Query(_language(grammar), grammar.query)


@lru_cache(maxsize=2048)
def _definitions(grammar: Grammar, text: str) -> tuple[Definition, ...]:
    root = parse(grammar, text)
    if grammar is PYTHON and root.has_error:
        # Indented, the lines of a long string cannot be taken for statements.
        text = LONG_STRING.sub(lambda string: string[0].replace("\n", "\n" + " " * 100), text)
        text = "\n".join(_without_errors(text.split("\n")))
        root = parse(grammar, text)
    return tuple(_Outline(grammar, text).inside(root, ""))


class _Outline:
    """Queries only the statements of a file and of its classes, which are a small part of its tree."""

    def __init__(self, grammar: Grammar, text: str) -> None:
        self.lines = text.encode(errors="replace").split(b"\n")
        self.containers = {"ERROR", *grammar.containers.split()}
        self.cursor = QueryCursor(_query(grammar))
        self.cursor.set_max_start_depth(0)
        self.lead_in: dict[int, int] = {}  # a line, to the first line of the comment or decorator above it

    def inside(self, container: Node, owner: str) -> Iterator[Definition]:
        waiting = container.named_children[::-1]
        while waiting:
            node = waiting.pop()
            if node.type.endswith("comment") or node.type in ("decorator", "attribute_item"):
                self._note_lead_in(node)
            elif matches := self.cursor.matches(node):
                best = min(pattern for pattern, _ in matches)
                for pattern, captures in matches:
                    if pattern == best:
                        yield from self._describe(node, captures, owner)
            elif node.type in self.containers:
                waiting += node.named_children[::-1]

    def _note_lead_in(self, node: Node) -> None:
        line, column = node.start_point
        if self.lines[line][:column].strip() or self.lines[line].startswith(b"#!"):
            return
        following = None if node.type.endswith("comment") else node.next_named_sibling
        below = _first_line(following) if following else line
        self.lead_in[max(below, _end_line(node))] = line

    def _describe(self, node: Node, captures: dict[str, list[Node]], owner: str) -> Iterator[Definition]:
        kind = next(kind for kind in KINDS if kind in captures)
        name = _bare_name(captures["name"][0])
        if not source(name) or (kind == "value" and _is_prototype(name)):
            return
        if "owner" in captures:
            owner = source(_bare_name(captures["owner"][0]))
        inner = captures.get("inner", [node])[0]
        start, end, head = _first_line(node), min(_end_line(node), len(self.lines)), _first_line(name)
        if kind == "value" or end - _first_line(node) == 1:
            body = head
        else:
            body = max(head, min(_end_of_signature(inner), end))
        while start in self.lead_in:
            start = self.lead_in[start]
        yield Definition(source(name), kind, owner, start, end, head, body)
        if kind == "class":
            yield from self.inside(inner, source(name))


def _first_line(node: Node) -> int:
    return node.start_point[0]


def _end_line(node: Node) -> int:
    """The line after its last. Some nodes, such as a `#define`, hold their line break."""
    line, column = node.end_point
    return line + 1 if column else line


def _bare_name(node: Node) -> Node:
    """The identifier in a declarator or a type, such as `*name[3]` or `&a::Name<T>`."""
    while node.named_child_count:
        fields = (node.child_by_field_name(field) for field in ("declarator", "name", "type"))
        node = next(filter(None, fields), node.named_children[0])
    return node


def _is_prototype(name: Node) -> bool:
    return name.parent is not None and name.parent.type == "function_declarator"


def _end_of_signature(node: Node) -> int:
    body = node.child_by_field_name("body")
    if not body:
        return _first_line(node) + 1 if node.type in ("type_spec", "macro_definition") else _end_line(node)
    first = body.child(0) if body.child_count else None
    if first and first.type == "{":
        return _end_line(first)
    if first and first.type == "expression_statement" and first.children[0].type == "string":
        return _end_line(first)
    signature = [part for part in node.children if part.end_byte <= body.start_byte and not part.is_extra]
    return _end_line(signature[-1] if signature else node)


def _without_errors(lines: list[str]) -> Iterator[str]:
    """Python, line for line, with a stand-in for each broken statement.

    After an error tree-sitter loses track of indentation, and with it the definitions that follow.
    """
    for statement in _statements(lines):
        first = statement[0]
        indent = first[: _indentation(first)]
        if not _holds_code(first) or _parses(statement):
            yield from statement
        elif opening := BLOCK_OPENING.match(first):
            length = next((n for n, line in enumerate(statement, 1) if line.rstrip().endswith(":")), 1)
            if _parses([*statement[:length], f"{indent} pass"]):
                yield from statement[:length]
            else:
                length = 1
                yield f"{indent}{opening[1]}():" if opening[1] else f"{indent}if True:"
            yield from _without_errors(statement[length:])
        else:
            last = max(number for number, line in enumerate(statement) if _holds_code(line))
            target = re.match(r"\s*\w+\s*=", first)
            yield from ((target[0] if target else indent) + "(" + "\n" * last + ")").split("\n")
            yield from statement[last + 1 :]


def _statements(lines: list[str]) -> list[list[str]]:
    """Each begins at a line that is indented no deeper than the one that began the last."""
    statements: list[list[str]] = []
    for line in lines:
        first = statements[-1][0] if statements else ""
        begins = _holds_code(line) and line.lstrip()[0] not in ")]}"
        if not _holds_code(first) or (begins and _indentation(line) <= _indentation(first)):
            statements.append([])
        statements[-1].append(line)
    return statements


def _parses(lines: list[str]) -> bool:
    return not parse(PYTHON, "\n".join(lines)).has_error


def _holds_code(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
