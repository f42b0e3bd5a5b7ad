import json
import re

import pytest

from support.ollama import Hold, Raw

WRITE = {"name": "write_file", "arguments": {"path": "note.txt", "content": "hi\n"}}
ASKING_GRAPH = """
from typing import TypedDict
from langgraph.graph import StateGraph
from langgraph.types import interrupt

class State(TypedDict, total=False):
    number: int

graph = StateGraph(State).add_node("add", lambda state: {"number": state["number"] + interrupt("How much?")})
graph = graph.set_entry_point("add").compile()
"""


def events(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_answer_alone_goes_to_standard_output_and_cannot_steer_the_terminal(cli, ollama):
    ollama.script("a\tb \x1b[2J 안녕")
    done = cli("run", "-g", "Agent", "-", stdin="\ufeffSay it\r\nnow\r\n")
    assert (done.returncode, done.stdout) == (0, "a\tb ␛[2J 안녕\n")
    assert "\x1b" not in done.stderr and "Say it\nnow" in ollama.prompt()


def test_json_is_one_numbered_event_a_line(cli, ollama):
    ollama.script("Hello.")
    seen = events(cli("run", "Hi", "-g", "agent", "--json"))
    assert [event["seq"] for event in seen] == list(range(1, len(seen) + 1))
    assert all({"session", "time", "type"} <= event.keys() for event in seen)
    assert (seen[0]["type"], seen[-1]["status"], seen[-1]["summary"]) == (
        "session_started",
        "success",
        "Hello.",
    )


def test_an_unattended_approval_waits_for_a_resume(cli, ollama, workspace):
    ollama.script(WRITE, "Written.")
    waiting = cli("run", "Write a note", "-g", "agent")
    assert (waiting.returncode, waiting.stdout) == (3, "") and "+hi" in waiting.stderr
    advice = re.search(r"agent-tui (run --resume .*)", waiting.stderr)[1].split()
    assert cli(*advice[:3], "--answer", '"y"').returncode == 3
    assert not (workspace / "note.txt").exists()
    done = cli(*advice)
    assert (done.returncode, (workspace / "note.txt").read_text()) == (0, "hi\n")


@pytest.mark.parametrize(("typed", "content"), [("ㅛ", "hi\n"), ("n", None), ("e", "ho\n")])
def test_a_terminal_is_asked(cli, ollama, workspace, monkeypatch, typed, content):
    monkeypatch.setenv("VISUAL", "sed -i.old s/hi/ho/")
    ollama.script(WRITE, "Over.")
    child = cli.at_terminal("run", "Write a note", "-g", "agent")
    for line in ("what?", typed):
        child.expect_exact("> ")
        child.sendline(line)
    assert "Over." in child.read()
    note = workspace / "note.txt"
    assert (note.read_text() if note.exists() else None) == content


def test_a_reason_typed_at_the_terminal_reaches_the_model(cli, ollama):
    ollama.script(WRITE, "Over.")
    child = cli.at_terminal("run", "Write a note", "-g", "agent")
    for prompt, line in (("> ", "r"), ("Your words: ", "너무 짧아요")):
        child.expect_exact(prompt)
        child.sendline(line)
    child.read()
    assert "너무 짧아요" in ollama.prompt()


def test_an_interrupt_is_answered_at_the_terminal(cli, workspace):
    (workspace / "ask.py").write_text(ASKING_GRAPH)
    child = cli.at_terminal("run", "-g", "ask.py:graph", "--input", '{"number": 1000}')
    child.expect_exact("Your answer: ")
    child.sendline("234")
    assert "1234" in child.read()


def test_ctrl_c_reaches_the_server_and_the_run_can_go_on(cli, ollama):
    ollama.script(hold := Hold(), "Finished.")
    child = cli.at_terminal("run", "Think", "-g", "agent")
    assert hold.reached.wait(120)
    child.sendintr()
    assert "Traceback" not in child.read()
    assert child.wait() == 130 and hold.dropped.wait(120)
    assert cli("run", "--resume").stdout == "Finished.\n"


def test_a_graph_of_your_own_takes_input_and_an_answer(cli, workspace):
    (workspace / "ask.py").write_text(ASKING_GRAPH)
    start = ("run", "-g", "ask.py:graph", "--input", '{"number": 1}', "--json")
    assert events(cli(*start, "--answer", "2"))[-1]["output"] == {"number": 3}
    assert cli(*start).returncode == 3
    assert events(cli("run", "--resume", "--answer", "5", "--json"))[-1]["output"] == {"number": 6}


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        ([], 2, "Give a task"),
        (["Hi", "-g", "nothing"], 2, "nothing"),
        (["Hi", "-C", "missing"], 2, "not a folder"),
        (["--resume", "abc"], 2, "No session"),
        (["Hi", "-m", "absent"], 1, "models pull absent"),
        (["Hi", "-g", "agent"], 1, "broken"),
    ],
)
def test_a_failure_names_its_cause(cli, ollama, args, code, cause):
    ollama.fallback = lambda request: Raw([{"error": "broken"}], 400)
    done = cli("run", *args)
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_json_ends_properly_even_if_the_run_cannot_start(cli):
    (last,) = events(cli("run", "Hi", "-m", "absent", "--json"))
    assert (last["type"], last["status"]) == ("session_finished", "failed")


def test_a_project_file_counts_only_with_trust(cli, ollama, workspace):
    (workspace / ".agent-tui.toml").write_text('approve = "all"')
    ollama.script(WRITE, WRITE, "Written.")
    ignored = cli("run", "Write a note", "-g", "agent")
    assert ignored.returncode == 3 and "--trust" in ignored.stderr
    assert cli("run", "Write a note", "-g", "agent", "--trust").returncode == 0
