"""A sum as a short program of assignments, which code works out."""

import ast
import re

from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.calculate import evaluate

REQUESTS = (
    "Solve it with a few Python assignments, the last of them to `answer`. "
    "Reply with one code block, with no comments.",
    "Write it as one line of arithmetic with its figures, as `answer = …`. Reply with that line alone.",
)
_CLAIMED = re.compile(r"^(\w+ *=[^=#\n]+)=[^=\n]*$", re.MULTILINE)  # as in `answer = 6 * 7 = 41`


class _Substitution(ast.NodeTransformer):
    def __init__(self, values: dict[str, str]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.parse(self.values[node.id], mode="eval").body if node.id in self.values else node


def worked(code: str) -> list[str]:
    """Each step that computes something, as `name = 6 * 7 = 42`. Empty if it is not plain arithmetic."""
    values: dict[str, str] = {}
    steps: list[str] = []
    try:
        for statement in ast.parse(_CLAIMED.sub(r"\1", code)).body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=expression):
                    pass
                case ast.AugAssign(target=ast.Name(id=name), op=operator, value=operand):
                    expression = ast.BinOp(ast.Name(name), operator, operand)
                case ast.Expr() | ast.Import():
                    continue
                case _:
                    return []
            written = ast.unparse(_Substitution(values).visit(expression))
            values[name] = evaluate(written)
            if written != values[name]:
                steps.append(f"{name.replace('_', ' ')} = {written} = {values[name]}")
    except (SyntaxError, ValueError, RecursionError, ToolError):
        return []
    ends_right = steps and steps[-1].endswith(f" = {values.get('answer', values[name])}")
    return steps if ends_right else []
