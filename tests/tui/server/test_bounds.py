import json
import sys

import pytest

from support.engine import open_engine

GRAPH = """
import pathlib
from langgraph.graph import MessagesState, StateGraph
pathlib.Path(__file__).with_name("loaded").touch()
graph = StateGraph(MessagesState).add_node("reply", lambda state: {"messages": [("ai", "mine")]})
graph = graph.set_entry_point("reply").compile()
"""


@pytest.fixture
def own_graph(workspace):
    (workspace / "mine.py").write_text(GRAPH)
    (workspace / "agent").mkdir()
    (workspace / "langgraph.json").write_text(json.dumps({"graphs": {"mine": "mine.py:graph"}}))
    return workspace / "loaded"


@pytest.mark.parametrize("name", ["mine", "mine.py:graph", "langgraph.json:mine", "agent/../mine.py:graph"])
async def test_a_request_cannot_load_code(api, own_graph, name):
    response = await api.post("/api/sessions", json={"task": "Hi", "graph": name})
    assert response.status_code == 400 and not own_graph.exists()


async def test_a_stored_session_cannot_load_code_either(api, own_graph, workspace):
    async with open_engine(workspace, child=True, graph="mine") as engine:
        await engine.ask("Hi")
    own_graph.unlink()
    response = await api.post(f"/api/sessions/{engine.session}/messages", json={"text": "Again"})
    assert response.status_code == 400 and not own_graph.exists()


async def test_the_graph_that_the_server_was_started_with_runs_in_its_own_process(serve, own_graph):
    api = await serve(graph="mine.py:graph")
    assert (await api.events(await api.start()))[-1]["summary"] == "mine"
    assert "mine" not in sys.modules


@pytest.mark.parametrize(
    "command",
    [
        {"type": "configure", "flags": {"approve": "edits"}},
        {"type": "configure", "flags": {"approve": " ALL"}},
        {"type": "configure", "flags": {"workspace": "/"}},
        {"type": "configure", "flags": {"commands": {"sandbox": False}}},
        {"type": "configure", "flags": {}, "trust": True},
        {"type": "reload"},
        {"type": "rewind", "checkpoint": "1", "state": {"ask_test": False}},
        {"type": "query", "id": 1, "name": "export", "args": {"path": "out.md"}},
    ],
)
async def test_a_command_cannot_widen_the_server(api, ollama, command):
    ollama.script("Hi.")
    assert (await api.command(await api.start(), **command)).status_code == 403


async def test_a_session_can_be_narrowed(api, ollama, workspace, write_note):
    ollama.script("Hi.", write_note, "I may not.")
    await api.events(session := await api.start())
    assert (await api.command(session, "configure", flags={"approve": "none"})).status_code == 200
    await api.post(f"/api/sessions/{session}/messages", json={"text": "Write a note"})
    assert (await api.events(session))[-1]["summary"].startswith("I may not.")
    assert not (workspace / "note.txt").exists()


async def test_sessions_of_other_workspaces_do_not_exist(api, ollama, tmp_path):
    ollama.script("Hi.")
    async with open_engine(tmp_path, graph="agent") as engine:
        await engine.ask("Hi")
    assert (await api.get("/api/sessions")).json()["total"] == 0
    assert (await api.get(f"/api/sessions/{engine.session}")).status_code == 404


async def test_a_test_command_waits_for_approval(api, workspace):
    (workspace / "sums.py").write_text("total = 1\n")
    session = await api.start("Fix it", test="touch ran")
    asked = (await api.events(session, until="approval_requested"))[-1]
    assert (asked["type"], asked["preview"]) == ("approval_requested", "touch ran")
    assert not (workspace / "ran").exists()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("touch ran", 403),
        ("./pytest", 403),
        ("python -c 1", 403),
        ("pytest; touch ran", 400),
        ("pytest&&touch ran", 400),
        ("pytest\ntouch ran", 400),
        ("pytest $(touch ran)", 400),
        ("pytest `touch ran`", 400),
        ("pytest >ran", 400),
        ("pytest 'open", 400),
    ],
)
async def test_only_one_listed_program_runs(api, workspace, command, status):
    assert (await api.post("/api/tools/command", json={"command": command})).status_code == status
    assert not (workspace / "ran").exists()


async def test_a_listed_program_gets_its_words_untouched(serve):
    api = await serve(serve={"allow": ["echo"]}, commands={"sandbox": False})
    ran = (await api.post("/api/tools/command", json={"command": "echo 'a; b' $HOME *"})).json()
    assert (ran["exit_code"], ran["output"]) == (0, "a; b $HOME *\n")


async def test_a_read_only_server_runs_nothing(serve):
    api = await serve(approve="none")
    assert (await api.post("/api/tools/command", json={"command": "pytest"})).status_code == 403
