"""Makes sure of a model server before a command needs one. The usual case costs one loopback request."""

import json
from contextlib import suppress
lazy from http.client import HTTPConnection, HTTPException

from agent_tui.cli.terminal import DIM, attended, tell
from agent_tui_agents.models.setup.local import LocalServer, find_program
from agent_tui_agents.settings.hosts import DEFAULT_HOST, full_url
from agent_tui_agents.settings.layers import Layers
lazy from agent_tui.cli.first_run import FirstRun
lazy from agent_tui_graphs.protocol.commands import Launch


def prepare(launch: Launch, offer: bool = True) -> bool:
    """Starts an installed Ollama and, at a terminal, offers what is missing. Returns whether it offered.

    Any other fault is left for the engine to report.
    """
    if "server" in launch:
        return False  # it has its own models
    given = Layers(launch).top_level()
    try:
        server = LocalServer(full_url(str(given.get("host", DEFAULT_HOST))))
    except ValueError:
        return False
    if not server.expected:
        return False
    running = server.join()
    if not running and (program := find_program()):
        tell("Starting Ollama; it stops when agent-tui does.", DIM)
        server.start(program)
        running = True
    if not (offer and attended()) or (running and (given.get("model") or _has_models(server))):
        return False
    FirstRun(launch, yes=False).complete()
    return True


def _has_models(server: LocalServer) -> bool:
    connection = HTTPConnection(*server.address, timeout=10)
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
        connection.request("GET", "/api/tags")
        return bool(json.load(connection.getresponse())["models"])
    return True  # not an Ollama, so there is nothing to offer it
