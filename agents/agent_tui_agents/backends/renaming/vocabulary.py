"""The keywords, built-in members and kinds of syntax node that a rename must know, by language."""

import keyword
import re
from pathlib import Path

from agent_tui_agents.backends.definitions import (
    GO,
    JAVA,
    JAVASCRIPT,
    PYTHON,
    RUST,
    TSX,
    TYPESCRIPT,
    C,
)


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
