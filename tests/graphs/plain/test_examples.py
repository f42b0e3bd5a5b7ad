import json
import runpy
import subprocess
import sys
from pathlib import Path

import agent_tui_graphs
from support.acting import block, order, play
from support.replies import ACCEPT, object_to

ROOT = Path(__file__).parents[3]


def python(workspace, *arguments, typed=""):
    command = [sys.executable, "-W", "error::UserWarning", *arguments]
    done = subprocess.run(command, cwd=workspace, input=typed, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done


def test_the_script_asks_until_it_has_an_answer_and_then_edits(ollama, workspace):
    (workspace / "cart.py").write_text("RATE = 1\n")
    play(ollama, order("change_value"), block("RATE = 2"))
    script = ROOT / "examples/approve_in_a_script.py"
    done = python(workspace, script, "Set RATE to 2 in cart.py", typed="yes\napprove\n")
    assert "+RATE = 2" in done.stdout
    assert done.stdout.count("That was no answer") == 1
    assert (workspace / "cart.py").read_text() == "RATE = 2\n"


def test_the_subgraph_shows_its_drafts_and_hands_on_the_best(ollama, workspace):
    play(ollama, order("write_text"), "It is new.", object_to("Vague."), "Search is faster.", ACCEPT)
    done = python(workspace, ROOT / "examples/reflection_as_a_subgraph.py", "Faster search")
    assert done.stderr.splitlines() == ["Draft 1: It is new.", "Draft 2: Search is faster."]
    assert done.stdout == "# What is new\n\nSearch is faster.\n"


def test_importing_the_protocol_does_not_load_langchain(workspace):
    code = "import sys, agent_tui_graphs.protocol.events; print(*sys.modules)"
    assert "langchain_core" not in python(workspace, "-c", code).stdout.split()


def test_the_graphs_load_without_the_runtime(workspace):
    code = "import sys; from agent_tui_graphs import *; print(*sys.modules)"
    assert "agent_tui_graphs.runtime" not in python(workspace, "-c", code).stdout.split()


def test_langgraph_json_names_every_graph():
    graphs = json.loads((ROOT / "langgraph.json").read_text())["graphs"]
    assert {*graphs, "build_graph"} == set(agent_tui_graphs.__all__)
    for name, target in graphs.items():
        path, _, attribute = target.partition(":")
        drawn = runpy.run_path(ROOT / path)[attribute].get_graph(xray=True)
        assert sum(node.startswith(f"{name}:") for node in drawn.nodes) > 1
