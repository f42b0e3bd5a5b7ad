"""What must hold whichever built-in graph runs."""

import asyncio
import socket

import httpx
import pytest

from support.acting import block, order, play, written
from support.engine import open_engine
from support.ollama import Hold

GRAPHS = ["agent", "supervisor", "hierarchy", "network", "reviewed", "plan", "reflection"]


@pytest.mark.parametrize("mode", ["none", "all"])
@pytest.mark.parametrize("graph", GRAPHS)
async def test_only_a_read_only_session_leaves_the_workspace_as_it_was(ollama, workspace, graph, mode):
    (workspace / "cart.py").write_text("RATE = 1\n")
    step = {"action": "Edit cart.py: set RATE to 2", "reason": "asked", "needs": []}
    play(ollama, order("change_value"), {"steps": [step]}, block("RATE = 2"))
    async with open_engine(workspace, graph=graph, approve=mode) as engine:
        await engine.ask("Edit cart.py: set RATE to 2")
    assert [path.name for path in workspace.iterdir()] == ["cart.py"]
    assert ((workspace / "cart.py").read_text() == "RATE = 1\n") == (mode == "none")


@pytest.mark.parametrize("graph", [*GRAPHS, "tree"])
async def test_nothing_but_the_model_server_is_contacted(ollama, workspace, monkeypatch, graph):
    contacted, connect = set(), socket.socket.connect

    def watched(self, address):
        contacted.add(address)
        if address != ollama.server_address:
            raise OSError("no network")
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", watched)
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **more: contacted.add(host) or [])
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    play(ollama)
    async with open_engine(workspace, graph=graph, approve="all") as engine:
        assert (await engine.ask("Explain the shop"))["status"] == "success"
    assert contacted == {ollama.server_address}


async def test_a_slow_first_token_is_waited_for_without_a_limit_or_a_second_request(
    ollama, workspace, monkeypatch
):
    limits, send = {}, httpx.AsyncHTTPTransport.handle_async_request

    def watched(self, request):
        limits[request.url.path] = request.extensions["timeout"]["read"]
        return send(self, request)

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", watched)
    play(ollama, order("write_text"), held := Hold(rest="Hello."))
    async with open_engine(workspace, graph="reflection") as engine:
        await engine.ask("Write a greeting", until="model_started")
        await asyncio.to_thread(held.reached.wait, 30)
        assert (limits["/api/chat"], len(written(ollama))) == (None, 1)
        held.release.set()
        assert (await engine.until("draft"))["text"] == "Hello."


async def test_loose_spellings_give_the_same_run(ollama, workspace, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f"localhost:{ollama.server_port}/")
    play(ollama)
    async with open_engine(workspace, graph=" Supervisor", model="tiny ") as engine:
        started = await engine.ask("Write a poem", until="session_started")
    assert (started["graph"], started["model"]) == ("supervisor", "tiny")
