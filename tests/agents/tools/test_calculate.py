from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.calculate import evaluate


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2^10 × 3 =", "3072"),
        ("math.sqrt(16) − ２", "2"),
        ("sum([1, 2]) / 2", "1.5"),
        ("2**64", "18446744073709551616"),
    ],
)
def test_arithmetic_as_people_write_it(expression, value):
    assert evaluate(expression) == value


@pytest.mark.parametrize(
    "expression",
    [
        "9**9**9",
        "factorial(10**9)",
        "1/0",
        "1,000 + 1",
        "'a' * 9",
        "[1] * 10**9",
        "open(1)",
        "pi.real",
        "abs",
    ],
)
def test_anything_else_is_refused(expression):
    with pytest.raises(ToolError):
        evaluate(expression)


@given(st.text("0129.+-*/%^()[],e ", max_size=20))
def test_no_input_crashes(expression):
    with suppress(ToolError):
        assert evaluate(expression)
