import shutil
import sys

import pytest

from agent_tui_agents.backends.sandbox import bubblewrap
from agent_tui_graphs.patterns.repair import candidates, commands, testing
from support.acting import order, play, written
from support.engine import open_engine
from support.ollama import Raw
from support.predicting import believe

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q"
CHECK = f"{sys.executable} check.py"
BROKEN = "def add(a, b):\n    return a - b\n"
RIGHT = "def add(a, b):\n    return a + b\n"
needs_sandbox = pytest.mark.skipif(not bubblewrap(), reason="needs bubblewrap")


def block(code):
    return f"```python\n{code}```\nThe sign was wrong."


def write(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def only_the_models_candidates(monkeypatch):
    monkeypatch.setattr(candidates, "MOST_SLIPS", 0)


@pytest.fixture
def calc(workspace, ollama):
    write(workspace, calc=BROKEN, check="from calc import add\nassert add(2, 3) == 5\n")
    return workspace / "calc.py"


async def repair(workspace, task="Fix add", test=CHECK, approve="edits", **fields):
    async with open_engine(workspace, graph="repair", approve=approve) as engine:
        return await engine.ask(task, test=test, **fields), engine


@needs_sandbox
async def test_the_user_approves_one_verified_diff_and_no_guess(workspace, ollama, calc):
    wrong = block(BROKEN.replace("-", "*"))
    ollama.fallback = lambda request: block(RIGHT) if "return a * b" in ollama.prompt() else wrong
    async with open_engine(workspace, graph="repair") as engine:
        asked = await engine.ask("Fix add", test=CHECK, until="approval_requested")
        assert "+    return a + b" in asked["preview"]
        assert calc.read_text() == BROKEN
        engine.answer(asked, "approve")
        finished = await engine.until("session_finished")
    assert (finished["status"], calc.read_text()) == ("success", RIGHT)
    assert "The sign was wrong." in finished["summary"]
    assert "+    return a * b" in ollama.prompt()
    events = engine.of("attempt_started", "changes_applied", "tests_failed", "tests_passed")
    assert [(event["type"], event["attempt"]) for event in events] == [
        ("tests_failed", 0),
        *[("attempt_started", 1), ("changes_applied", 1), ("tests_failed", 1)],
        *[("attempt_started", 2), ("changes_applied", 2), ("tests_passed", 2), ("changes_applied", 2)],
    ]


async def test_a_common_slip_is_mended_with_no_word_from_the_model(workspace, ollama, calc, monkeypatch):
    monkeypatch.setattr(candidates, "MOST_SLIPS", 10)
    finished, _ = await repair(workspace)
    assert (calc.read_text(), "`+` replaces `-` at calc.py:2" in finished["summary"]) == (RIGHT, True)
    assert all(request.get("_debug_render_only") for request in ollama.requests)


async def test_the_model_fixes_the_token_that_it_doubts_without_a_chat(workspace, ollama, calc):
    believe(ollama, RIGHT)
    finished, _ = await repair(workspace)
    assert calc.read_text() == RIGHT
    assert "expected `+` instead of `-` at calc.py:2" in finished["summary"]
    assert all(request.get("_debug_render_only") for request in ollama.requests)
    assert {request["options"]["num_ctx"] for request in ollama.raw_requests + ollama.requests} == {8192}
    assert "a - b" not in ollama.raw_requests[0]["prompt"]


async def test_a_server_that_cannot_render_a_chat_is_asked_in_a_plain_one(workspace, ollama, calc):
    ollama.models["tiny:latest"]["template"] = "{{ .Prompt }}"
    ollama.script(Raw([{"error": "unknown field"}], 400), block(RIGHT))
    await repair(workspace)
    assert calc.read_text() == RIGHT


async def test_giving_up_leaves_the_workspace_and_offers_the_best_attempt(workspace, ollama, calc):
    ollama.fallback = lambda request: block(BROKEN.replace("-", "*"))
    before = contents(workspace)
    finished, engine = await repair(workspace, max_attempts=3)
    assert finished["status"] == "failed"
    assert "+    return a * b" in finished["summary"]
    assert contents(workspace) == before
    assert len(engine.of("attempt_started")) == 3
    assert len(engine.of("changes_applied")) == 1, "a failed change is not tested again"


async def test_a_test_is_edited_only_when_the_user_names_it(workspace, ollama, calc):
    write(workspace, test_calc="from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n")
    ollama.fallback = lambda request: (
        "test_calc.py:\n" + block("def test_add():\n    assert add(2, 3) == -1\n")
    )
    before = contents(workspace)
    finished, _ = await repair(workspace, test=PYTEST, max_attempts=1)
    assert (finished["status"], contents(workspace)) == ("failed", before)
    await repair(workspace, test=PYTEST, files=[" Test_Calc.py"])
    assert "== -1" in (workspace / "test_calc.py").read_text()


@pytest.mark.parametrize(
    ("check", "runner"),
    [
        ("assert add(2, 3) == 5\n", ""),
        ("def test_add():\n    assert add(2, 3) == 5\n", "-m pytest"),
        ('def doc():\n    """\n    >>> add(2, 3)\n    5\n    """\n', "-m doctest"),
    ],
)
async def test_checks_inside_a_source_file_are_not_bent_to_the_code(workspace, ollama, calc, check, runner):
    (workspace / "check.py").unlink()
    calc.write_text(f"{BROKEN}\n\n{check}")
    ollama.script(block(calc.read_text().replace("5", "-1")), block(RIGHT))
    await repair(workspace, test=f"{sys.executable} {runner} calc.py")
    assert calc.read_text() == f"{RIGHT}\n\n{check}"


async def test_progress_is_built_on_and_a_setback_is_not(workspace, ollama, calc):
    tests = "def test_add():\n    assert add(2, 3) == 5\n\n\ndef test_twice():\n    assert twice(4) == 8\n"
    write(
        workspace,
        more="def twice(x):\n    return x\n",
        test_all=f"from calc import *\nfrom more import *\n{tests}",
    )
    ollama.script(
        block("def add(a):\n    return a\n"), block(RIGHT), block("def twice(x):\n    return 2 * x\n")
    )
    finished, engine = await repair(workspace, "Fix it", test=PYTEST)
    assert (finished["status"], calc.read_text()) == ("success", RIGHT)
    assert "2 * x" in (workspace / "more.py").read_text()
    assert len(engine.of("tool_finished")) == 1


async def test_a_fix_beside_unrelated_failures_is_offered_as_that(workspace, ollama, calc):
    write(workspace, test_calc="from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n")
    write(workspace, test_other="def test_other():\n    assert 1 == 2\n")
    ollama.fallback = lambda request: block(RIGHT)
    finished, _ = await repair(workspace, test=PYTEST)
    assert (finished["status"], calc.read_text()) == ("failed", RIGHT)
    assert "failed before too: test_other.py::test_other" in finished["summary"]


async def test_a_passing_command_guards_a_new_feature(workspace, ollama, calc):
    calc.write_text(RIGHT)
    wanted = "def add(a, b, c=0):\n    return a + b + c\n"
    play(ollama, order("change_behavior"), block(RIGHT), block(wanted.replace("=0", "")), block(wanted))
    finished, _ = await repair(workspace, "Let add take a third number")
    assert calc.read_text() == wanted
    assert "passed before too" in finished["summary"]


@pytest.mark.parametrize("task", ["The tests fail, please fix them", "Get test_add passing again"])
async def test_tests_that_are_said_to_fail_but_pass_end_the_repair(workspace, ollama, calc, task):
    calc.write_text(RIGHT)
    play(ollama, order("fix_failing_tests"))
    finished, _ = await repair(workspace, task)
    assert (finished["status"], written(ollama), calc.read_text()) == ("success", [], RIGHT)
    assert "already passes" in finished["summary"]


async def test_a_command_that_the_user_did_not_give_is_approved_once(workspace, ollama, calc):
    (workspace / "Makefile").write_text(f"test:\n\t{CHECK}\n")
    ollama.script(block(BROKEN.replace("-", "*")), block(RIGHT))
    async with open_engine(workspace, graph="repair", approve="edits") as engine:
        asked = await engine.ask("Fix add", until="approval_requested")
        assert (asked["preview"], engine.of("tests_failed")) == ("make test", [])
        engine.answer(asked, "edit", CHECK)
        finished = await engine.until("session_finished")
    assert f"`{CHECK}` now passes" in finished["summary"]


async def test_without_a_sandbox_unseen_changes_run_only_with_consent(workspace, ollama, calc):
    async with open_engine(workspace, graph="repair", commands={"sandbox": False}) as engine:
        asked = await engine.ask("Fix add", test=CHECK, until="approval_requested")
        engine.answer(asked, "reject")
        finished = await engine.until("session_finished")
    assert "no sandbox" in asked["warning"]
    assert (finished["status"], ollama.requests) == ("failed", [])


@needs_sandbox
async def test_a_read_only_session_only_shows_the_diff(workspace, ollama, calc):
    ollama.script(block(RIGHT))
    finished, _ = await repair(workspace, approve="none")
    assert (finished["status"], calc.read_text()) == ("failed", BROKEN)
    assert "+    return a + b" in finished["summary"]


@needs_sandbox
async def test_a_file_that_changes_while_the_approval_waits_is_kept(workspace, ollama, calc):
    ollama.script(block(RIGHT))
    async with open_engine(workspace, graph="repair") as engine:
        asked = await engine.ask("Fix add", test=CHECK, until="approval_requested")
        calc.write_text("mine = 1\n")
        engine.answer(asked, "approve")
        finished = await engine.until("session_finished")
    assert (finished["status"], calc.read_text()) == ("failed", "mine = 1\n")


async def test_line_ends_and_the_byte_order_mark_survive(workspace, ollama, calc):
    calc.write_text(BROKEN, encoding="utf-8-sig", newline="\r\n")
    ollama.script(block(RIGHT))
    await repair(workspace)
    assert calc.read_bytes() == RIGHT.replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize("sandbox", [True, False])
async def test_code_imported_by_its_absolute_path_is_the_candidate(workspace, ollama, calc, sandbox):
    (workspace / "src").mkdir()
    moved = calc.rename(workspace / "src/calc.py")
    path = f"import sys\nsys.path.append({str(workspace / 'src')!r})\n"
    write(workspace, check=path + (workspace / "check.py").read_text())
    ollama.script(block(BROKEN.replace("-", "*")), block(RIGHT))
    async with open_engine(
        workspace, graph="repair", approve="edits", commands={"sandbox": sandbox}
    ) as engine:
        await engine.ask("Fix add", test=CHECK)
    assert moved.read_text() == RIGHT


async def test_what_one_run_writes_reaches_neither_the_next_nor_the_workspace(workspace, ollama, calc):
    mess = "import os\nos.mkdir('out')\nopen('out/log', 'x')\nos.remove('data.py')\n"
    write(workspace, data="", check=mess + (workspace / "check.py").read_text())
    ollama.script(block(RIGHT))
    finished, _ = await repair(workspace)
    assert finished["status"] == "success"
    assert sorted(path.name for path in workspace.iterdir()) == ["calc.py", "check.py", "data.py"]


async def test_a_slow_suite_runs_whole_only_for_a_candidate_that_passes_its_target(
    workspace, ollama, calc, monkeypatch
):
    monkeypatch.setattr(commands, "SLOW_SUITE", 0)
    tests = "def test_add():\n    assert add(2, 3) == 5\n\n\ndef test_zero():\n    assert add(1, 0) == 1\n"
    write(workspace, test_calc=f"from calc import add\n{tests}")
    ollama.script(*(block(BROKEN.replace("a - b", code)) for code in ("a", "5", "a + b")))
    _, engine = await repair(workspace, test=PYTEST)
    _, narrow, whole = engine.of("tests_failed")
    assert "1 deselected" in narrow["output"]
    assert "FAILED test_calc.py::test_zero" in whole["output"]
    assert calc.read_text() == RIGHT


async def test_a_sample_of_many_failures_is_not_taken_for_progress(workspace, ollama, calc, monkeypatch):
    monkeypatch.setattr(commands, "SLOW_SUITE", 0)
    monkeypatch.setattr(commands, "MOST_TARGETS", 4)
    tests = "".join(f"def test_{n}():\n    assert add({n}, 1) == {n + 1}\n" for n in range(5))
    write(workspace, test_calc=f"from calc import add\n{tests}")
    ollama.script(*(block(BROKEN.replace("a - b", code)) for code in ("-9", "a + b")))
    _, engine = await repair(workspace, test=PYTEST)
    assert "3 failed, 2 deselected" in engine.of("tests_failed")[1]["output"]
    assert "return a - b" in ollama.prompt(1)
    assert calc.read_text() == RIGHT


async def test_an_endless_loop_is_a_timeout_and_can_be_fixed(workspace, ollama, calc, monkeypatch):
    monkeypatch.setattr(testing, "FIRST_PATIENCE", 0.3)
    calc.write_text("def add(a, b):\n    while True:\n        __import__('time').sleep(1)\n")
    ollama.script(block(RIGHT))
    _, engine = await repair(workspace)
    assert (engine.of("tests_failed")[0]["kind"], calc.read_text()) == ("timeout", RIGHT)


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
async def test_javascript(workspace, ollama):
    (workspace / "sum.mjs").write_text("export function sum(a, b) {\n  return a - b;\n}\n")
    (workspace / "sum.test.mjs").write_text(
        "import assert from 'assert';\nimport {sum} from './sum.mjs';\nassert.equal(sum(1, 2), 3);\n"
    )
    ollama.script("```js\nfunction sum(a, b) {\n  return a + b;\n}\n```")
    await repair(workspace, "Fix it", test="node --test")
    assert (workspace / "sum.mjs").read_text() == "export function sum(a, b) {\n  return a + b;\n}\n"


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"test": "no-such-runner"}, "could not be run"),
        ({"test": PYTEST}, "found no tests"),
        ({"test": ""}, "--test"),
        ({"files": ["calk.py"]}, "Did you mean calc.py?"),
        ({"files": ["../elsewhere.py"]}, "outside the workspace"),
    ],
)
async def test_bad_input_is_explained_before_any_model_call(workspace, ollama, calc, fields, advice):
    finished, _ = await repair(workspace, **fields)
    assert finished["status"] == "failed"
    assert advice in finished["summary"]
    assert not ollama.requests
