import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.repair.failure import improves, read_failure

PYTEST = """\
    def test_total():
>       assert cart.total() == 5
E       assert 4 == 5
E        +  where 4 = total()
E        +    where total = <Cart object at 0x7f>.total

tests/test_cart.py:7: AssertionError
FAILED tests/test_cart.py::test_total[a b] - assert 4 == 5
1 failed, 3 passed in 0.02s
"""


def test_pytest_output_is_cut_down_to_the_failing_statement():
    failure = read_failure(PYTEST, "/shop")
    assert failure["summary"] == "assert cart.total() == 5\nassert 4 == 5\n+  where 4 = total()"
    assert (failure["tests"], failure["passed"]) == (["tests/test_cart.py::test_total[a b]"], 3)
    assert failure["places"] == [{"path": "tests/test_cart.py", "line": 7}]


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        (PYTEST, "assertion"),
        ("E     File \"a.py\", line 2\nE       if x\nE   SyntaxError: expected ':'\n", "syntax"),
        ("ModuleNotFoundError: No module named 'x'\n", "import"),
        (">       assert f(0)\nE       ZeroDivisionError: division by zero\n", "runtime"),
        ("FAIL: test_a (t.T.test_a)\n    self.assertEqual(f(), 2)\nAssertionError: 1 != 2\n", "assertion"),
        ("SyntaxError: The requested module './a.js' does not provide an export named 'b'", "import"),
        ("not ok 1 - sum\n  error: 'x is not a function'\n  name: 'TypeError'\n", "runtime"),
        ("not ok 1 - sum\n  name: 'AssertionError'\n  expected: 3\n  actual: 1\n", "assertion"),
        ("test a ... FAILED\nassertion `left == right` failed\n  left: 1\n right: 2\n", "assertion"),
        ("--- FAIL: TestSum (0.00s)\n    sum_test.go:8: got 1, want 3\n", "assertion"),
        ("", "runtime"),
    ],
)
def test_failures_are_classified(output, kind):
    assert read_failure(output, "/shop")["kind"] == kind


def test_places_in_the_workspace_become_relative():
    output = 'File "/my shop/src/a.py", line 3\n at f (file:///my shop/b.js:9:2)\n'
    places = read_failure(output, "/my shop")["places"]
    assert places == [{"path": "src/a.py", "line": 3}, {"path": "b.js", "line": 9}]


def failing(*names, passed=0):
    lines = "".join(f"FAILED t.py::{name}\n" for name in names)
    return read_failure(f"E   assert 0\n{lines}{passed} passed", "/shop")


def test_only_fewer_failures_are_progress():
    before, unreadable = failing("a", "b", passed=1), read_failure("E   SyntaxError: bad\n", "/shop")
    assert improves(failing("a", passed=2), before)
    assert improves(before, unreadable)
    for after in (before, failing("c", passed=2), unreadable):
        assert not improves(after, before)


@given(st.lists(st.sampled_from([*PYTEST.splitlines(True), "x" * 5000]) | st.text()).map("".join))
def test_any_output_gives_a_short_summary(output):
    assert 0 < len(read_failure(output, "/shop")["summary"]) < 1000
