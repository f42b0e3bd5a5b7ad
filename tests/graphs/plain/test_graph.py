import asyncio
import sys
from dataclasses import dataclass

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import InvalidUpdateError
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from agent_tui_agents.backends.sandbox import bubblewrap
from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.settings.folders import data_dir
from agent_tui_graphs import build_graph
from support.acting import block, order, play
from support.ollama import Hold
from support.replies import call, large, native

THREAD = {"configurable": {"thread_id": "one"}}
EDIT = "Set RATE to 2 in cart.py"
needs_sandbox = pytest.mark.skipif(not bubblewrap(), reason="needs bubblewrap")


class BlockingSaver(InMemorySaver):
    """Like the SQLite and PostgreSQL savers for `invoke`, it has no async methods."""

    aget_tuple = alist = aput = aput_writes = None


@pytest.fixture(autouse=True)
def in_workspace(workspace, monkeypatch):
    monkeypatch.chdir(workspace)


@pytest.fixture
def cart(ollama, workspace):
    play(ollama, order("change_value"), block("RATE = 2"))
    (workspace / "cart.py").write_text("RATE = 1\n")
    return workspace / "cart.py"


def saying(text):
    return {"messages": [{"role": "user", "content": text}]}


def asked(result):
    return result["__interrupt__"][0].value


def deciding(result, decision, **more):
    return Command(resume={"id": asked(result)["id"], "decision": decision, **more})


def saved(name, **settings):
    return build_graph(name, checkpointer=InMemorySaver(), **settings)


def inside_another(graph, **options):
    builder = StateGraph(MessagesState, **options).add_node("ours", graph).add_edge(START, "ours")
    return builder.compile(InMemorySaver())


def runs_commands(ollama, command):
    """The plain loop, with a model that runs the command and then answers."""
    large(ollama).fallback = lambda request: (
        "Done." if request["messages"][-1]["role"] == "tool" else native(call("execute", command=command))
    )


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    "name", ["supervisor", "reflection", "tree", "agent", "plan", "hierarchy", "network"]
)
async def test_a_graph_answers_a_message_with_one_message(ollama, name):
    play(ollama)
    result = await build_graph(name, approve="edits").ainvoke(saying("Explain the shop"))
    _, answer = result.pop("messages")
    assert (result, answer.type, answer.response_metadata["status"]) == ({}, "ai", "success")
    assert answer.text
    assert list((data_dir() / "turns").iterdir()) == []


@needs_sandbox
async def test_repair_runs_the_command_that_the_script_gave(ollama, workspace):
    (workspace / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    (workspace / "check.py").write_text("from calc import add\nassert add(2, 3) == 5\n")
    ollama.fallback = block("def add(a, b):\n    return a + b")
    graph = saved("repair", test=f"{sys.executable} check.py", files=["calc.py"])
    waiting = await graph.ainvoke(saying("Fix add"), THREAD)
    assert "+    return a + b" in asked(waiting)["preview"]
    result = await graph.ainvoke(deciding(waiting, "approve"), THREAD)
    assert "now pass" in result["messages"][-1].response_metadata["evidence"]
    assert "a + b" in (workspace / "calc.py").read_text()


@pytest.mark.parametrize("kept_by", ["its checkpointer", "the enclosing graph", "the caller"])
async def test_a_later_turn_can_save_the_draft_of_an_earlier_one(ollama, workspace, kept_by):
    play(ollama, order("write_text"), "Tea is warm.", order("save_last_reply"), "Another text.")
    graph = build_graph("reflection", approve="edits")
    if kept_by == "its checkpointer":
        graph = graph.copy({"checkpointer": InMemorySaver()})
    elif kept_by == "the enclosing graph":
        graph = inside_another(graph)
    first = await graph.ainvoke(saying("Write about tea"), THREAD)
    earlier = [message.model_dump() for message in first["messages"]] if kept_by == "the caller" else []
    second = await graph.ainvoke({"messages": [*earlier, ("user", "Save it as tea.md")]}, THREAD)
    assert [message.type for message in second["messages"]] == ["human", "ai"] * 2
    assert (workspace / "tea.md").read_text().strip() == "Tea is warm."


async def test_the_model_reads_the_conversation_that_the_caller_wrote(ollama):
    large(ollama).script("Kim.")
    messages = [("system", "Be brief."), ("user", "I am Kim."), ("ai", "Hello."), ("user", "Who am I?")]
    await build_graph("agent").ainvoke({"messages": messages})
    turns = ollama.requests[0]["messages"][1:]
    assert [turn["role"] for turn in turns] == ["user", "assistant", "user"]
    assert turns[0]["content"] == "Be brief.\n\nI am Kim."


@pytest.mark.parametrize(
    ("messages", "why"),
    [
        ([], "must be the user's"),
        ([HumanMessage(" ")], "must be the user's"),
        ([AIMessage("Hello.")], "must be the user's"),
        ([HumanMessage(["See", {"type": "image", "url": "a.png"}])], "more than text"),
        ([AIMessage("A", response_metadata={"memory": {"recent": 1}}), HumanMessage("B")], "damaged"),
    ],
)
async def test_messages_that_cannot_be_answered_are_refused(ollama, messages, why):
    with pytest.raises(UsageError, match=why):
        await build_graph("agent").ainvoke({"messages": messages})
    assert not ollama.requests


@pytest.mark.parametrize(
    ("name", "settings", "why"),
    [
        ("refection", {}, "No graph"),
        ("agent", {"aprove": "all"}, "aprove"),
        ("repair", {"files": "a"}, "list"),
    ],
)
def test_a_bad_name_or_setting_is_refused_at_once(name, settings, why):
    with pytest.raises(UsageError, match=why):
        build_graph(name, **settings)


@pytest.mark.parametrize(("decision", "rate"), [("approve", 2), ("reject", 1)])
async def test_an_approval_is_an_interrupt_of_the_enclosing_graph(cart, decision, rate):
    @dataclass
    class Context:
        user: str

    graph = inside_another(build_graph("supervisor"), context_schema=Context)
    waiting = await graph.ainvoke(saying(EDIT), THREAD, context=Context("kim"))
    assert (cart.read_text(), "+RATE = 2" in asked(waiting)["preview"]) == ("RATE = 1\n", True)
    result = await graph.ainvoke(deciding(waiting, decision), THREAD)
    assert cart.read_text() == f"RATE = {rate}\n"
    assert result["messages"][-1].response_metadata["status"] == ("success" if rate == 2 else "failed")


@pytest.mark.parametrize("in_notebook", [False, True])
def test_invoke_works_with_a_checkpointer_that_is_not_async(cart, in_notebook):
    def script():
        saver = BlockingSaver()
        waiting = build_graph("agent", checkpointer=saver).invoke(saying(EDIT), THREAD)
        build_graph("agent", checkpointer=saver).invoke(deciding(waiting, "approve"), THREAD)

    async def cell():
        script()

    asyncio.run(cell()) if in_notebook else script()
    assert cart.read_text() == "RATE = 2\n"


async def test_only_an_offered_choice_answers_an_approval(cart):
    graph = saved("agent")
    waiting = await graph.ainvoke(saying(EDIT), THREAD)
    request = asked(waiting)
    wrong = [{"decision": "no"}, {"decision": "always"}, {"decision": "edit"}, {"decision": []}, {}]
    for value in [False, "approve", {"decision": "approve"}, *({"id": request["id"], **w} for w in wrong)]:
        waiting = await graph.ainvoke(Command(resume=value), THREAD)
        assert "That was no answer" in asked(waiting)["warning"]
        assert cart.read_text() == "RATE = 1\n"
    await graph.ainvoke(deciding(waiting, "approve"), THREAD)
    assert cart.read_text() == "RATE = 2\n"


async def test_a_file_that_changed_while_its_approval_waited_is_not_overwritten(cart):
    graph = saved("agent")
    waiting = await graph.ainvoke(saying(EDIT), THREAD)
    cart.write_text("RATE = 7\n")
    await graph.ainvoke(deciding(waiting, "approve"), THREAD)
    assert cart.read_text() == "RATE = 7\n"


async def test_an_approval_does_not_carry_over_to_another_workspace(cart, tmp_path, monkeypatch):
    graph = saved("agent")
    waiting = await graph.ainvoke(saying(EDIT), THREAD)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="began in"):
        await graph.ainvoke(deciding(waiting, "approve"), THREAD)


async def test_a_request_cannot_choose_the_mode_or_the_workspace(cart, workspace, tmp_path, monkeypatch):
    graph = saved("agent")
    monkeypatch.setenv("AGENT_TUI_APPROVE", "none")
    monkeypatch.setenv("AGENT_TUI_WORKSPACE", str(workspace))
    (tmp_path / "cart.py").write_text("RATE = 1\n")
    wishes = {"approve": "all", "workspace": str(tmp_path), "test": "touch ran"}
    config = {"configurable": THREAD["configurable"] | wishes}
    result = await graph.ainvoke(saying(EDIT) | wishes, config, context={"settings": wishes, **wishes})
    assert result["messages"][-1].response_metadata["status"] == "failed"
    assert {path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == {"RATE = 1\n"}


async def test_the_state_inside_can_be_read_but_not_edited(cart):
    graph = saved("agent")
    await graph.ainvoke(saying(EDIT), THREAD)
    inner = (await graph.aget_state(THREAD, subgraphs=True)).tasks[0].state
    assert inner.values["task"] == EDIT
    with pytest.raises(InvalidUpdateError, match="cannot be edited"):
        await graph.aupdate_state(inner.config, {"test": "touch ran"})
    with pytest.raises(InvalidUpdateError, match="cannot be edited"):
        graph.update_state(inner.config, {"test": "touch ran"})


@needs_sandbox
async def test_a_command_cannot_write_outside_the_workspace(ollama, workspace):
    runs_commands(ollama, "touch inside ../outside")
    await build_graph("agent", approve="all").ainvoke(saying("Go"))
    assert ((workspace / "inside").exists(), (workspace.parent / "outside").exists()) == (True, False)


async def test_a_command_that_was_cut_short_is_put_to_whoever_takes_over(ollama, workspace):
    runs_commands(ollama, "echo ran >> log; sleep 60")
    graph, run = saved("agent", approve="all"), {"configurable": {"thread_id": "one", "run_id": "first"}}
    worker = asyncio.create_task(graph.ainvoke(saying("Go"), run))
    await until((workspace / "log").exists)
    worker.cancel()
    await asyncio.wait([worker])
    waiting = await graph.ainvoke(saying("Go"), run)
    assert asked(waiting)["kind"] == "unknown_outcome"
    result = await graph.ainvoke(deciding(waiting, "reject"), THREAD)
    assert (len(result["messages"]), (workspace / "log").read_text()) == (2, "ran\n")


@pytest.mark.parametrize(("decision", "times"), [("reject", 1), ("approve", 2)])
async def test_a_run_that_lost_its_checkpoints_asks_before_it_acts_again(ollama, workspace, decision, times):
    runs_commands(ollama, "echo ran >> log")
    run = {"configurable": {"thread_id": "one", "run_id": "first"}}
    await saved("agent", approve="all").ainvoke(saying("Go"), run)
    second_worker = saved("agent", approve="all")
    waiting = await second_worker.ainvoke(saying("Go"), run)
    assert asked(waiting)["kind"] == "unknown_outcome"
    await second_worker.ainvoke(deciding(waiting, decision), THREAD)
    assert (workspace / "log").read_text() == "ran\n" * times


async def test_an_approval_that_is_sent_twice_at_once_acts_once(ollama, workspace):
    runs_commands(ollama, "echo ran >> log")
    graph = saved("agent")
    approval = deciding(await graph.ainvoke(saying("Go"), THREAD), "approve")
    results = await asyncio.gather(graph.ainvoke(approval, THREAD), graph.ainvoke(approval, THREAD))
    assert all(result["messages"][-1].text.startswith("Done.") for result in results)
    assert (workspace / "log").read_text() == "ran\n"


async def test_a_background_subagent_is_refused_in_words_that_the_model_can_act_on(ollama):
    large(ollama).script(native(call("task", description="Look", background=True)), "I could not.")
    await build_graph("agent", approve="all").ainvoke(saying("Go"))
    assert "without background" in ollama.prompt()


async def test_a_run_stops_at_its_step_limit_and_can_go_on(ollama):
    large(ollama).script(native(call("ls", path=".")), "Empty.")
    graph, events = saved("agent", max_steps=3), []
    with pytest.raises(Stop, match="after 3 steps"):
        async for _, event in graph.astream(saying("Go"), THREAD, stream_mode="custom", subgraphs=True):
            events.append(event)
    assert {"model_started", "tool_finished"} <= {event["type"] for event in events}
    assert (events[-1]["level"], "after 3 steps" in events[-1]["message"]) == ("error", True)
    assert (await graph.ainvoke(None, THREAD))["messages"][-1].text == "Empty."


async def test_a_run_stops_at_its_time_limit(ollama):
    large(ollama).script(Hold())
    with pytest.raises(Stop, match="timeout"):
        await build_graph("agent", timeout=0.05).ainvoke(saying("Go"))
