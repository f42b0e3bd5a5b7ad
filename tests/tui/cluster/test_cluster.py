"""The last test starts a real cluster. It needs the cluster extra, PostgreSQL and Redis, and no root."""

import os
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec

import httpx
import psutil
import pytest
from langgraph_sdk import get_client

from agent_tui.cli.commands import cluster as command
from agent_tui.cli.main import main
from agent_tui.cluster.databases import PROGRAMS
from agent_tui.cluster.processes import Child
from agent_tui_agents.errors import Stop
from support.acting import block, order, play
from support.cluster import cluster
from support.replies import ACCEPT

needs_cluster = pytest.mark.skipif(
    not (find_spec("aegra_api") and os.geteuid() and all(map(shutil.which, PROGRAMS))),
    reason="needs Aegra, PostgreSQL, Redis and a user who is not root",
)


@pytest.mark.parametrize(
    ("installed", "user", "options", "why"),
    [
        (False, 1000, [], "pip install"),
        (True, 0, [], "ordinary user"),
        (True, 1000, ["-g", "refection"], "No graph is called"),
        (True, 1000, ["-g", "mine.py:graph"], "built-in graphs and teams"),
        (True, 1000, [], "Try --port"),
    ],
)
def test_it_says_why_it_cannot_start(workspace, monkeypatch, capsys, installed, user, options, why):
    monkeypatch.setattr(command, "find_spec", lambda name: installed)
    monkeypatch.setattr(os, "geteuid", lambda: user)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["cluster", "-C", str(workspace), "--port", port, *options]) == 2
    assert why in capsys.readouterr().err


def test_a_child_that_cannot_start_is_reported_with_its_last_words(tmp_path):
    child = Child("Redis", [sys.executable, "-c", "raise SystemExit('no room')"], tmp_path)
    with pytest.raises(Stop, match=r"Redis did not start: no room\n.*redis\.log"):
        child.wait_until(lambda: False)


def saying(text):
    return {"messages": [{"role": "user", "content": text}]}


@needs_cluster
async def test_it_streams_our_events_and_keeps_an_approval_over_a_restart(ollama, workspace, tmp_path):
    (cart := workspace / "cart.py").write_text("RATE = 1\n")
    play(ollama, order("write_text"), "Tea.", ACCEPT, order("change_value"), block("RATE = 2"))
    with cluster(workspace) as served:
        assert httpx.post(f"{served.url}/threads", json={}).status_code == 401
        second = subprocess.run(served.process.args, capture_output=True, text=True, timeout=60)
        assert "already serves" in second.stderr

        client = get_client(url=served.url, api_key=served.key)
        thread = (await client.threads.create())["thread_id"]
        stream = client.runs.stream(
            thread, "reflection", input=saying("Write about tea"), stream_mode="custom", stream_subgraphs=True
        )
        types = {part.data["type"] async for part in stream if part.event.startswith("custom")}
        assert {"model_text", "draft", "critique", "draft_chosen", "said"} <= types

        wishes = {"approve": "all", "workspace": str(tmp_path)}
        task = saying("Set RATE to 2 in cart.py") | wishes
        await client.runs.wait(thread, "supervisor", input=task, config={"configurable": wishes})
        assert cart.read_text() == "RATE = 1\n"
        children = psutil.Process(served.process.pid).children()
    assert not any(child.is_running() for child in children)

    with cluster(workspace, "--workers", "1") as served:
        client = get_client(url=served.url, api_key=served.key)
        (interrupt,) = (await client.threads.get_state(thread))["interrupts"]
        answer = {"id": interrupt["value"]["id"], "decision": "approve"}
        result = await client.runs.wait(thread, "supervisor", command={"resume": {interrupt["id"]: answer}})
    assert (cart.read_text(), len(result["messages"])) == ("RATE = 2\n", 4)
