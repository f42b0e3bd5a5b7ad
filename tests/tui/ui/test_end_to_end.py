"""The real screen, the real engine in its child process, and a scripted Ollama."""

import pytest

from support.ollama import Hold
from support.replies import large
from support.ui import real_link, running

WRITE = {"name": "write_file", "arguments": {"path": "hello.py", "content": "print('hi')\n"}}


@pytest.fixture(autouse=True)
def native_tools(ollama):
    large(ollama)


async def test_an_edit_is_approved_with_one_key_after_a_restart_and_then_undone(ollama, workspace):
    ollama.script(WRITE, "I wrote **hello.py**.")
    async with running(real_link(workspace, graph="agent")) as ui:
        await ui.send("Write hello.py")
        await ui.see("1 + print('hi')")
    assert not (workspace / "hello.py").exists()

    async with running(real_link(workspace, resume="")) as ui:
        await ui.see("❯ Write hello.py")
        await ui.armed()
        await ui.press("y")
        await ui.see("done in")
        assert "I wrote hello.py." in ui.text
        assert (workspace / "hello.py").read_text() == "print('hi')\n"
        await ui.send("/undo")
        await ui.see("Undo these changes?")
        await ui.press("y")
        await ui.see("Restored 1 file.")
    assert not (workspace / "hello.py").exists()


async def test_escape_reaches_the_server_and_the_run_can_be_continued(ollama, workspace):
    hold = Hold("Once upon a time there was a long story, ")
    ollama.script(hold, "The end.")
    async with running(real_link(workspace, graph="agent")) as ui:
        await ui.send("Tell a story")
        await ui.see("Once upon a time")
        assert "writing" in ui.lines[-1]
        await ui.press("escape")
        await ui.until(hold.dropped.is_set)
        await ui.see("f5 continue")
        await ui.press("f5")
        await ui.see("The end.")


async def test_a_rewind_takes_back_the_conversation_and_the_files(ollama, workspace):
    ollama.script(WRITE, "Written.", "Nothing to do.")
    async with running(real_link(workspace, graph="agent", approve="edits")) as ui:
        await ui.send("Write hello.py")
        await ui.see("done in")
        await ui.press("ctrl+r")
        await ui.see("Going back here")
        await ui.press(*["up"] * 12)
        await ui.see("changes 1 file")
        await ui.press("enter")
        await ui.see("With another message")
        await ui.press("down", "enter")
        await ui.see("The message to go on with")
        await ui.press(*"Rest", "enter")
        await ui.see("Nothing to do.")
        assert "Written." not in ui.text
    assert not (workspace / "hello.py").exists()


async def test_the_dialogs_show_what_the_engine_knows(ollama, workspace):
    ollama.script("Four.")
    async with running(real_link(workspace, graph="agent"), (80, 24)) as ui:
        await ui.send("Two and two?")
        await ui.see("done in")
        for command, words in {
            "/graph": "hierarchy",
            "/model": "tiny:latest",
            "/sessions": "open now",
            "/context": "in all",
            "/mermaid": "-->",
            "/memory": "Nothing yet.",
        }.items():
            await ui.send(command)
            await ui.see(words)
            await ui.press("escape")
        await ui.send("/export talk.md")
        await ui.see("Wrote")
    assert "Four." in (workspace / "talk.md").read_text()


OWN_GRAPH = """
from typing import TypedDict
from langgraph.graph import StateGraph
from langgraph.types import interrupt

class State(TypedDict):
    steps: int

def add(state):
    return {"steps": state["steps"] + interrupt("How many more?")["more"]}

graph = StateGraph(State).add_node(add).set_entry_point("add")
"""


async def test_a_users_graph_gets_a_form_and_its_interrupt_a_json_answer(workspace):
    (workspace / "counter.py").write_text(OWN_GRAPH)
    async with running(real_link(workspace, graph="counter.py:graph")) as ui:
        await ui.see("outside the gate")
        await ui.press("enter")
        await ui.see("Input for")
        await ui.press("4", "0", "enter")
        await ui.see("How many more?")
        await ui.send('{"more": 2}')
        await ui.see("done in")
        assert "42" in ui.body.conversation.transcript.last_answer()
