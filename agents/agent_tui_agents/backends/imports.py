"""The names that Python code uses without defining them, and the imports that would mend that."""

import ast
from collections.abc import Iterable
from pathlib import Path, PurePath

from pyflakes import checker, messages


def undefined(text: str) -> set[str]:
    try:
        found = checker.Checker(ast.parse(text), filename="").messages
    except (SyntaxError, ValueError, RecursionError):
        return set()
    return {str(each.message_args[0]) for each in found if isinstance(each, messages.UndefinedName)}


def ignored_parameters(text: str) -> set[str]:
    """Those that their function never reads, as `function.parameter`."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):
        return set()
    ignored = set()
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)):
        read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)} | {"self", "cls"}
        taken = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        ignored |= {f"{function.name}.{name}" for name in taken - read}
    return ignored


def offered(code: str) -> dict[str, str]:
    """A line for each name that the code imports."""
    lines = {}
    for line in code.split("\n"):
        try:
            [statement] = ast.parse(line.strip()).body
        except (SyntaxError, ValueError):
            continue
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in list(statement.names):
                statement.names = [alias]
                lines[alias.asname or alias.name.partition(".")[0]] = ast.unparse(statement)
    return lines


def module_name(root: Path, path: str) -> str:
    parts = list(PurePath(path).with_suffix("").parts)
    if parts[0] == "src" and not (root / "src/__init__.py").exists():
        del parts[0]
    return ".".join(parts).removesuffix(".__init__")


def with_imports(text: str, lines: Iterable[str]) -> str:
    """Below the imports that open the file, or else below its docstring."""
    if not (added := sorted(set(lines), key=lambda line: (line.startswith("from"), line))):
        return text
    module, rows = ast.parse(text), text.split("\n")
    at, follows_import = int(text.startswith("#!")), False
    for number, statement in enumerate(module.body):
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if not is_import and (number or ast.get_docstring(module) is None):
            break
        at, follows_import = statement.end_lineno or at, is_import
    if not follows_import:
        added = ["", *added] if at else [*added, "", ""]
    return "\n".join([*rows[:at], *added, *rows[at:]])
