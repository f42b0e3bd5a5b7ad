import subprocess

import pytest

from agent_tui_agents.backends.workspace import Workspace
from agent_tui_graphs.patterns.repair.commands import propose
from agent_tui_graphs.patterns.repair.failure import read_failure
from agent_tui_graphs.patterns.repair.locate import suspects
from agent_tui_graphs.patterns.repair.project import Project


def lay_out(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return Project(Workspace(folder), [], {})


@pytest.fixture
def ranked(workspace):
    files = {f"src/other{n}.py": f"def other{n}():\n    return {n}\n" for n in range(100)}
    files["src/cart.py"] = (
        "from money import tax\n\ndef empty():\n    pass\n\ndef total(x):\n    return tax(x)\n"
    )
    files["src/money.py"] = "def tax(x):\n    return x\n\ndef round_price(x):\n    return x\n"
    files["tests/test_cart.py"] = "from cart import total\n\ndef test_total():\n    assert total(1) == 2\n"
    project = lay_out(workspace, files)

    def rank(output, task="Fix it"):
        failure = read_failure(output, str(workspace))
        return [one.region.name for one in suspects(project, project.editable("pytest"), task, failure)]

    return rank


def test_the_function_under_test_comes_first_and_then_what_it_calls(ranked):
    names = ranked("E   assert 1 == 2\ntests/test_cart.py:4: AssertionError")
    assert names[:2] == ["total", "tax"]
    assert "test_total" not in names


def test_the_innermost_frame_comes_first(ranked):
    assert ranked("tests/test_cart.py:4:\nsrc/cart.py:7:\nsrc/money.py:2: TypeError")[0] == "tax"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_changed_since_the_last_commit_comes_first(workspace, ranked, line_end):
    money = workspace / "src/money.py"
    money.write_text(money.read_text(), newline=line_end)
    subprocess.run(
        "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm start",
        shell=True,
        cwd=workspace,
        check=True,
    )
    money.write_text(money.read_text().removesuffix("x\n") + "-x\n", newline=line_end)
    assert ranked("tests/test_cart.py:4: AssertionError")[:3] == ["round_price", "total", "tax"]


def test_a_method_that_an_operator_calls_is_found(workspace):
    methods = "".join(f"    def __{name}__(self, *a):\n        pass\n\n" for name in ("repr", "setitem"))
    test = "def test_it(box):\n    box[1] = 2\n    assert box\n"
    project = lay_out(workspace, {"store.py": f"class Store:\n{methods}", "test_it.py": test})
    failure = read_failure("test_it.py:3: AssertionError", str(workspace))
    assert suspects(project, ["store.py"], "Fix it", failure)[0].region.name == "__setitem__"


def test_the_task_can_name_the_place(ranked):
    assert ranked("", "round_price is off by a cent")[0] == "round_price"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": '{"scripts": {"test": "jest"}}'}, "npm test"),
        ({"package.json": "{", "a.test.js": ""}, "node --test"),
        ({"Cargo.toml": ""}, "cargo test --offline"),
        ({".venv/pyvenv.cfg": "", ".venv/bin/pytest": "", "test_a.py": ""}, ".venv/bin/python -m pytest -q"),
        ({"a.py": ""}, ""),
    ],
)
def test_the_projects_own_command_is_proposed(workspace, files, command):
    assert propose(workspace, lay_out(workspace, files).tests) == command
