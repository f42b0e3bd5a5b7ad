"""Starts a real LangGraph server on loopback, with a user's graphs and ours.

AGENT_TUI_TEST_SERVER is its command line, in which {config} and {port} are filled in. `.ci/run` has one.
"""

import json
import os
import shlex
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from support.engine import open_engine
from support.ollama import ScriptedOllama

HERE = Path(__file__).parent
USERS = ["chat", "letter", "tools", "count", "slow", "both"]
OURS = ["supervisor", "reflection"]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    if not (command := os.environ.get("AGENT_TUI_TEST_SERVER")):
        pytest.skip("AGENT_TUI_TEST_SERVER is not set")
    folder, workspace, ollama = (
        tmp_path_factory.mktemp("server"),
        tmp_path_factory.mktemp("shop"),
        ScriptedOllama(),
    )
    served = HERE.parents[1] / "graphs/agent_tui_graphs/plain/served.py"
    graphs = {name: f"{HERE}/project/graphs.py:{name}" for name in USERS}
    graphs |= {name: f"{served}:{name}" for name in OURS}
    config = folder / "langgraph.json"
    config.write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")} | {
        "HOME": str(folder),
        "OLLAMA_HOST": ollama.url,
        "OLLAMA_MODEL": "tiny",
        "AGENT_TUI_WORKSPACE": str(workspace),
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "1",
        "LANGSMITH_TRACING": "false",
    }
    arguments = [word.format(config=config, port=port) for word in shlex.split(command)]
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(arguments, cwd=folder, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 90
            while not is_up(url):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield SimpleNamespace(url=url, workspace=workspace, ollama=ollama)
        finally:
            process.terminate()
            ollama.shutdown()


def is_up(url):
    with suppress(httpx.HTTPError):
        return httpx.post(f"{url}/assistants/search", json={}, trust_env=False).is_success
    return False


@pytest.fixture
def connect(server, workspace):
    def connect(graph="", **launch):
        return open_engine(workspace, {"server": server.url, **launch}, graph=graph)

    return connect
