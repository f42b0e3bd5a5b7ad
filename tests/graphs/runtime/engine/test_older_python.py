"""A project's interpreter is usually older than ours, so our compiled dependencies do not load in it.

AGENT_TUI_TEST_PYTHON names one that has only LangGraph. `.ci/run older_python` makes it.
"""

import json
import os

import pytest

from support.engine import open_engine
from support.replies import call, native

PYTHON = os.environ.get("AGENT_TUI_TEST_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="AGENT_TUI_TEST_PYTHON is not set")


async def test_a_graph_pauses_asks_resumes_and_forks(workspace, own):
    graph = own("""
        class Order(BaseModel):
            count: int
        class State(Trail):
            order: Order
        def ask(state):
            return {"trail": [state["order"].count, interrupt("Colour?")]}
        inner = chain(State, ask=ask).compile()
        graph = chain(State, make=lambda state: {"order": Order(count=1), "topic": sys.executable}, sub=inner)
    """)
    (workspace / "langgraph.json").write_text(json.dumps({"graphs": {"shop": graph}}))
    async with open_engine(workspace, {"python": PYTHON}, child=True, graph="shop") as engine:
        engine.send("breakpoints", nodes=[["sub", "ask"]])
        await engine.ask("go", until="paused")
        engine.send("continue")
        asked = await engine.until("approval_requested")
    async with open_engine(workspace, {"resume": ""}, child=True) as engine:
        engine.answer(asked, "respond", "red")
        output = (await engine.until("session_finished"))["output"]
        assert (output["topic"], output["trail"]) == (PYTHON, [1, "red"])

        (before,) = [info for info in await engine.query("checkpoints") if info["next"] == ["ask"]]
        assert (await engine.query("rewind_preview", checkpoint=before["id"]))["paths"] == []
        engine.send("rewind", checkpoint=before["id"], state={"order": {"count": 2}})
        await engine.until("opened")
        engine.answer(await engine.until("approval_requested"), "respond", "blue")
        assert (await engine.until("session_finished"))["output"]["trail"] == [2, "blue"]

        assert await engine.query("visit", visit=engine.of("node_started")[-1]["visit"])
        assert await engine.query("files", text="mine") == ["mine.py"]
        for name in ("graphs", "sessions", "state", "export", "mermaid", "log", "rules"):
            await engine.query(name)


async def test_what_our_graph_changed_is_undone_from_the_projects_interpreter(workspace, own, model):
    note, before = workspace / "note.txt", "안녕하세요, 오늘 회의는 세 시입니다.\n".encode("cp949")
    note.write_bytes(before)
    graph = own("graph = chain(Trail, first=leaves('first'))")
    model.script(native(call("execute", command="echo gone > note.txt")), "Done.", "Back.")
    async with open_engine(workspace, {"python": PYTHON}, child=True, graph="agent", approve="all") as engine:
        await engine.ask("Replace the note")
        engine.send("configure", flags={"graph": graph})
        await engine.ask("go")
        assert (await engine.query("diff"))["paths"] == ["note.txt"]
        await engine.query("undo")
        assert note.read_bytes() == before
        await engine.query("redo")
        assert note.read_text() == "gone\n"

        assert await engine.query("models") and await engine.query("memory")
        engine.send("configure", flags={"graph": "agent"})
        assert (await engine.ask("Hi"))["summary"] == "Back."


async def test_one_of_our_graphs_inside_the_users_names_what_it_lacks_before_any_run(workspace, own):
    graph = own("from agent_tui_graphs import agent as graph")
    async with open_engine(workspace, {"python": PYTHON}, child=True, graph=graph) as engine:
        message = (await engine.until("refused"))["message"]
    assert "tree_sitter" in message and f"{PYTHON}: install the module there" in message
