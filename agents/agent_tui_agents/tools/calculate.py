"""calculate."""

import ast
import math
import operator
import unicodedata
from collections.abc import Callable
from typing import Any

from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.base import Args, Caller, Param, Result, Tool
from agent_tui_agents.tools.common import reading, threaded

MAX_LENGTH = 2000
MAX_DIGITS = 1000
SIGNS = str.maketrans({"^": "**", "×": "*", "·": "*", "÷": "/", "−": "-", "π": "pi", "²": "**2", "³": "**3"})
FROM_MATH = "sqrt exp log log2 log10 sin cos tan asin acos atan degrees radians floor ceil gcd hypot"


def power(base: float, exponent: float) -> Any:
    if abs(base) > 1 and exponent * math.log10(abs(base)) > MAX_DIGITS:
        raise OverflowError
    return base**exponent


def multiply(left: float, right: float) -> float:
    if not all(isinstance(value, int | float) for value in (left, right)):
        raise TypeError("only numbers can be multiplied")
    return left * right


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in FROM_MATH.split()},
    **{function.__name__: function for function in (abs, min, max, sum)},
    "round": lambda value, digits=0: round(value, max(digits, -MAX_DIGITS)),
    "factorial": lambda value: math.factorial(min(value, MAX_DIGITS)),  # the cap is already too large to show
    "ln": math.log,
    "pow": power,
}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: multiply,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Eq: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def evaluate(expression: str) -> str:
    from simpleeval import InvalidExpression, SimpleEval

    source = unicodedata.normalize("NFKC", expression.translate(SIGNS)).replace("math.", "").strip(" \n=")
    evaluator = SimpleEval(OPERATORS, dict(FUNCTIONS), {"pi": math.pi, "e": math.e}, allowed_attrs={})
    evaluator.nodes[ast.List] = lambda node: [evaluator.eval(source, item) for item in node.elts]
    try:
        tree = ast.parse(source, mode="eval").body
        for node in ast.walk(tree):
            if isinstance(node, ast.Tuple):
                raise ValueError("write numbers without commas")
            if isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", 0), str | bytes):
                raise ValueError("it holds text")
        value = evaluator.eval(source, tree)
        if not isinstance(value, int | float):
            raise ValueError("the result is not a real number")
        if abs(value) >= 10**MAX_DIGITS:
            raise OverflowError
    except ZeroDivisionError:
        raise ToolError("That divides by zero.") from None
    except OverflowError:
        raise ToolError("The result is too large.") from None
    except (InvalidExpression, SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", str(error)).rstrip(".")[:120]
        raise ToolError(f"Cannot calculate that: {reason}. Use numbers, like (2 + 3) * sqrt(16).") from None
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def calculate(args: Args, caller: Caller) -> Result:
    expression = args["expression"].strip()
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is over {MAX_LENGTH:,} characters. Work in steps.")
    value = evaluate(expression)
    return {"text": f"{expression.rstrip('= ')} = {value}", "summary": value[:40]}


TOOLS = [
    Tool("calculate", "Do arithmetic.", {"expression": Param()}, reading("calculate"), threaded(calculate))
]
