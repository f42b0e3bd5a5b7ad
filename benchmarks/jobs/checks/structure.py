"""Checks that an edit left the rest of the code as it was."""

import ast
import re


def statements(body, scope=""):
    """Yields (name, syntax) for each statement of a module and its classes, but imports and docstrings."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from statements(node.body, f"{scope}{node.name}.")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            if ast.get_docstring(node) is not None:
                node.body = node.body[1:]
            yield scope + node.name, ast.dump(node)
        elif isinstance(node, ast.Assign):
            yield scope + ast.unparse(node.targets[0]), ast.dump(node.value)
        elif isinstance(node, ast.AnnAssign):
            yield scope + ast.unparse(node.target), ast.dump(node)
        elif not isinstance(node, ast.Import | ast.ImportFrom | ast.Expr):
            yield scope, ast.dump(node)


def lost(old, new):
    """The names of the old statements that the new source has changed or dropped."""
    try:
        kept = set(statements(ast.parse(new).body))
    except SyntaxError, ValueError:
        return {"<syntax>"}
    return {name for name, syntax in statements(ast.parse(old).body) if (name, syntax) not in kept}


def edited_modules(outcome):
    names = [name for name in outcome.touched if name.endswith(".py") and name in outcome.before]
    return [(outcome.before[name], outcome.after.get(name, "")) for name in names]


def code_kept(*but):
    """No Python definition was changed or dropped, but for the named ones. New ones are fine."""
    return lambda outcome: all(lost(old, new) <= set(but) for old, new in edited_modules(outcome))


def has_word(text, word):
    return re.search(rf"\b{word}\b", text) is not None


def renamed(**new_names):
    """Each file that had an old name has the new one instead, and no Python code differs otherwise."""

    def alike(source):
        # A name that holds the old one, such as that of its test, may follow or stay.
        for index, pair in enumerate(new_names.items()):
            for name in sorted(pair, key=len, reverse=True):
                source = source.replace(name, f"RENAMED{index}")
        return source

    def complete(outcome, old, new):
        texts = [outcome.after.get(name, "") for name, text in outcome.before.items() if has_word(text, old)]
        return all(has_word(text, new) and not has_word(text, old) for text in texts)

    def check(outcome):
        intact = not any(lost(alike(old), alike(new)) for old, new in edited_modules(outcome))
        return intact and all(complete(outcome, old, new) for old, new in new_names.items())

    return check
