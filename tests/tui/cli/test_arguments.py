import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui.cli.arguments import first_send, launch_of, parse

OPTIONS = [["-m", "run"], ["--approve", "Edits"], ["--trust"], ["--max-steps=3"], ["-gtree"], ["--json"]]


@given(st.permutations([*OPTIONS, ["run", "a task"]]))
def test_options_stand_anywhere(groups):
    args = parse([word for group in groups for word in group])
    assert (args.command, args.task, args.json) == ("run", ["a task"], True)
    assert launch_of(args)["flags"] == {"model": "run", "approve": "edits", "max_steps": 3, "graph": "tree"}


def test_a_task_that_only_mentions_a_command_opens_the_ui():
    assert parse(["run the tests"]).command == parse(["--", "run"]).command == "ui"


def test_files_may_have_spaces_after_their_commas():
    args = parse(["run", "--files", "a.py, b.py,", "--files", "c.py", "--test", "pytest"])
    assert first_send(args, "") == {
        "type": "send",
        "text": "",
        "files": ["a.py", "b.py", "c.py"],
        "test": "pytest",
    }


@pytest.mark.parametrize(
    "bad",
    [
        ["--max-steps", "0"],
        ["--timeout", "nan"],
        ["--input", "[]"],
        ["--answer", "yes"],
        ["--approve", "some"],
    ],
)
def test_a_bad_value_names_its_option(bad, capsys):
    with pytest.raises(SystemExit) as exit:
        parse(["run", "task", *bad])
    assert exit.value.code == 2 and f"argument {bad[0]}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("agent_tui.cli.commands.ui, agent_tui.server.client", {"pydantic", "httpx", "langgraph", "textual"}),
        ("agent_tui.cli.commands.run", {"pydantic", "httpx", "langgraph", "textual"}),
        ("agent_tui.cli.commands.sessions", {"langgraph", "textual"}),
    ],
)
def test_commands_load_nothing_heavy(modules, unwanted):
    code = f"import sys, agent_tui.cli.main, {modules}; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
