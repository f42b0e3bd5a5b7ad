import re
import signal
import subprocess
import time

import pytest

from agent_tui_graphs.runtime.storage import sessions

COUNT = "echo ran >> runs.txt; [ -e resumed ] || sleep 60"


def advice(done):
    return re.search(r"agent-tui (run --resume .*)", done.stderr)[1].split()


@pytest.mark.parametrize(("choice", "runs"), [("skip", 1), ("repeat", 2)])
def test_the_advice_after_an_interrupted_command_works(cli, ollama, workspace, choice, runs):
    ollama.script({"name": "execute", "arguments": {"command": COUNT}})
    ollama.fallback = "Over."
    log = workspace / "runs.txt"
    with subprocess.Popen(
        [*cli.command, "run", "Go", "-g", "agent", "--approve", "all"], cwd=workspace
    ) as first:
        while not (log.exists() and log.read_text()) and first.poll() is None:
            time.sleep(0.02)
        first.send_signal(signal.SIGTERM)
    (workspace / "resumed").touch()
    waiting = cli("run", "--resume", "--approve", "all")
    assert waiting.returncode == 3 and advice(waiting)[-2:] == ["--interrupted", "skip"]
    done = cli(*advice(waiting)[:-1], choice)
    assert "Over." in done.stdout and log.read_text() == "ran\n" * runs


def test_an_emptied_database_is_named_and_never_passes_for_an_answer(cli, ollama):
    ollama.script("Paris.")
    cli("run", "Capital of France?", "-g", "agent")
    (sessions.folder(sessions.listed()[0]["id"]) / "session.db").write_bytes(b"")
    assert "session.db was damaged" in cli("sessions", "show").stderr
    resumed = cli("run", "--resume")
    assert resumed.returncode == 1 and "session.db was damaged" in resumed.stderr
