"""Each built-in graph on a real Ollama. These checks hold however silly the model is."""

import json
import os
import subprocess
import sys
from collections import Counter

import pytest

HOST = os.environ.get("AGENT_TUI_TEST_HOST")
MODEL = os.environ.get("AGENT_TUI_TEST_MODEL", "smollm2-135m-instruct")
pytestmark = [pytest.mark.real_model, pytest.mark.skipif(not HOST, reason="AGENT_TUI_TEST_HOST is not set")]

SOURCE = "def add(a, b):\n    return a\n"
TEST = f"{sys.executable} -B -c 'import sums; assert sums.add(2, 3) == 5'"
EXITS = {"success": 0, "failed": 1}


def run(workspace, *args):
    """Returns the events, having checked what is true of every run."""
    (workspace / "sums.py").write_text(SOURCE)
    limits = ["--max-steps", "12", "--timeout", "45"]
    command = [
        sys.executable,
        "-Pm",
        "agent_tui",
        "run",
        "--host",
        HOST,
        "-m",
        MODEL,
        "--json",
        *limits,
        *args,
    ]
    done = subprocess.run(command, cwd=workspace, input="", capture_output=True, text=True, timeout=300)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    count = Counter(event["type"] for event in events)

    assert "Traceback" not in done.stderr and not any(event.get("traceback") for event in events)
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert (events[0]["type"], events[-1]["type"]) == ("session_started", "session_finished")
    assert done.returncode == EXITS[events[-1]["status"]] and events[-1]["summary"].strip()
    for kind in ("node", "model", "tool"):
        assert count[f"{kind}_started"] == count[f"{kind}_finished"]
    assert count["node_started"]
    return events


def of(events, *types):
    return [event for event in events if event["type"] in types]


@pytest.mark.parametrize(
    "graph", ["agent", "supervisor", "reflection", "tree", "plan", "hierarchy", "network"]
)
def test_a_read_only_run_hears_from_the_model_and_changes_nothing(workspace, graph):
    events = run(workspace, "Explain in one sentence what sums.py does.", "-g", graph, "--approve", "none")
    assert of(events, "model_text")
    assert {path.name: path.read_text() for path in workspace.iterdir()} == {"sums.py": SOURCE}
    if graph == "tree":
        thoughts = of(events, "thought")
        assert thoughts and {t["parent"] for t in thoughts} <= {None, *(t["id"] for t in thoughts)}
    if graph == "reflection":
        assert {e["round"] for e in of(events, "draft_chosen")} <= {e["round"] for e in of(events, "draft")}


def test_repair_succeeds_only_if_the_test_passes(workspace):
    events = run(
        workspace, "Fix add.", "-g", "repair", "--test", TEST, "--max-attempts", "1", "--approve", "edits"
    )
    assert of(events, "tests_failed")[0]["attempt"] == 0 and of(events, "model_started")
    if events[-1]["status"] == "success":
        assert subprocess.run(TEST, shell=True, cwd=workspace).returncode == 0
    elif not any(event["final"] for event in of(events, "changes_applied")):
        assert (workspace / "sums.py").read_text() == SOURCE
