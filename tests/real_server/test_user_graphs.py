import json
import subprocess
import sys

import pytest

from support.engine import Refusal


def talk(events):
    return [event["message"] for event in events if event["type"] in ("user_message", "said")]


def past(engine):
    return engine.of("opened")[-1]["events"]


async def checkpoint(engine, label):
    return next(each["id"] for each in await engine.query("checkpoints") if each["label"] == label)


async def test_a_run_is_drawn_and_streamed_at_every_depth(connect):
    async with connect("chat") as engine:
        finished = await engine.ask("hello")
        visit = await engine.query("visit", visit=engine.of("node_started")[-1]["visit"])
        state = await engine.query("state")
    inner = engine.of("ready")[0]["topology"]["subgraphs"]["writer"]
    assert inner["nodes"] == ["__start__", "outline", "write", "__end__"]
    assert engine.visited() == ["writer", "writer/outline", "writer/write"]
    assert "".join(event["text"] for event in engine.of("model_text")) == "You said hello"
    assert talk(engine.events) == ["hello", "You said hello"]
    assert engine.of("draft")[0]["text"] == "An outline"
    assert (finished["status"], finished["summary"]) == ("success", "You said hello")
    assert visit["output"]["messages"][0]["content"] == state["messages"][-1]["content"] == "You said hello"


async def test_a_thread_is_listed_and_opens_with_its_whole_conversation(connect):
    async with connect("chat") as first:
        await first.ask("one walrus")
        await first.ask("two")
    async with connect("count") as engine:
        assert {"chat", "count"} < {graph["name"] for graph in await engine.query("graphs")}
        listed = (await engine.query("sessions", search="walrus"))[0]
        assert (listed["id"], listed["graph"], listed["status"]) == (first.session, "chat", "success")
        engine.send("open", session=listed["id"])
        await engine.until("opened")
        assert talk(past(engine)) == ["one walrus", "You said one walrus", "two", "You said two"]
        assert (await engine.ask("three"))["summary"] == "You said three"
        assert talk(engine.events) == ["three", "You said three"]


async def test_a_thread_is_exported_renamed_and_deleted(connect, workspace):
    async with connect("chat") as engine:
        await engine.ask("hello")
        thread = engine.session
        await engine.query("rename_session", id=thread, title="Narwhal")
        await engine.query("export", path="talk.md")
        engine.send("open")
        await engine.until("opened")
        await engine.query("delete_session", id=thread)
        assert await engine.query("sessions", search="narwhal") == []
    assert (workspace / "talk.md").read_text().startswith("# Narwhal")
    assert "You said hello" in (workspace / "talk.md").read_text()


@pytest.mark.parametrize("streams_are_kept", [True, False])
async def test_an_interrupt_in_a_subgraph_waits_for_the_user_to_come_back(
    connect, monkeypatch, streams_are_kept
):
    if not streams_are_kept:
        monkeypatch.setattr("agent_tui_graphs.runtime.execution.server_reopening.RECORDING_SECONDS", 0)
    async with connect("letter") as first:
        await first.ask("hi", until="approval_requested")
    async with connect(resume=first.session) as engine:
        (asked,) = [event for event in past(engine) if event["type"] == "approval_requested"]
        assert (asked["preview"], talk(past(engine))) == ("Send it to whom?", ["hi", "You said hi"])
        engine.answer(asked, "respond", "Kim")
        assert (await engine.until("session_finished"))["summary"] == "Sent to Kim"
    assert talk(engine.events) == ["Sent to Kim"]


async def test_a_tool_call_is_approved_and_shown_with_its_result(connect):
    async with connect("tools") as engine:
        asked = await engine.ask("add", until="approval_requested")
        assert (asked["tool"], list(asked["choices"])) == ("add", ["approve", "reject"])
        engine.answer(asked, "approve")
        await engine.until("session_finished", status="success")
    assert [(event["tool"], event["output"]) for event in engine.of("tool_finished")] == [("add", "3")]


async def test_parallel_interrupts_each_get_their_own_answer(connect):
    async with connect("both") as engine:
        one = await engine.ask("", until="approval_requested", input={"number": 1})
        other = await engine.until("approval_requested")
        engine.answer(other, "respond", other["preview"].lower())
        await engine.until("node_finished", outcome="done")
        engine.answer(one, "respond", one["preview"].lower())
        finished = await engine.until("session_finished")
    assert sorted(finished["output"]["seen"]) == ["Left? left?", "Right? right?"]
    assert len(engine.of("approval_requested")) == 2


async def test_an_answer_is_not_sent_once_another_client_has_given_one(connect):
    async with connect("letter") as late:
        asked = await late.ask("hi", until="approval_requested")
        async with connect(resume=late.session) as other:
            other.answer(asked, "respond", "Kim")
            await other.until("session_finished")
        late.answer(asked, "respond", "Lee")
        assert "was not sent" in (await late.until("session_finished"))["summary"]
        late.send("continue")
        await late.until("opened")
    assert talk(past(late))[-1] == "Sent to Kim"


async def test_a_run_goes_on_after_quitting_and_is_joined_again(connect, workspace):
    signal = workspace / "go"
    async with connect("slow") as first:
        await first.ask(str(signal), until="draft")
    async with connect("slow", resume="") as engine:
        assert (engine.session, engine.of("opened")[0]["running"]) == (first.session, True)
        await engine.until("node_started", node="wait")
        signal.touch()
        assert (await engine.until("session_finished"))["summary"] == "It is there."
    assert talk(past(engine) + engine.events) == [str(signal), "It is there."]


async def test_a_second_run_on_a_busy_thread_is_refused(connect, workspace):
    async with connect("slow") as engine:
        await engine.ask(str(workspace))
        async with connect(resume=engine.session) as other:
            await engine.ask(str(workspace / "go"), until="draft")
            with pytest.raises(Refusal, match="Another client"):
                await other.ask("me too")
            (workspace / "go").touch()
            await other.until("session_finished", status="success")


async def test_a_cancelled_run_is_picked_up_where_it_stopped(connect, workspace):
    async with connect("slow") as engine:
        await engine.ask(str(workspace / "go"), until="draft")
        await engine.until("node_started", node="wait")
        engine.send("cancel")
        await engine.until("session_finished", status="cancelled")
        (workspace / "go").touch()
        engine.send("continue")
        await engine.until("session_finished", status="success")
    assert engine.visited() == ["outline", "wait", "wait"]


async def test_a_breakpoint_stops_the_run_and_a_step_runs_one_node(connect):
    async with connect("count") as engine:
        engine.send("breakpoints", nodes=[["double"]])
        assert (await engine.ask('{"number": 5}', until="paused"))["node"] == "double"
        engine.send("step")
        await engine.until("paused", node="invert")
        assert (await engine.query("state"))["number"] == 10
        engine.send("continue")
        assert (await engine.until("session_finished"))["output"]["seen"] == ["double", "invert"]
        engine.send("breakpoints", nodes=[["double", "inner"]])
        assert "top graph" in (await engine.until("refused"))["message"]


async def test_a_failure_is_explained_and_mended_by_a_fork_with_edited_state(connect):
    async with connect("count") as engine:
        failed = await engine.ask("", input={"number": 0})
        assert (failed["status"], "by zero" in failed["summary"]) == ("failed", True)
        before = await checkpoint(engine, "invert")
        engine.send("rewind", checkpoint=before, state={"number": 4, "seen": ["edited"]})
        await engine.until("rewound")
        assert (await engine.until("session_finished"))["output"] == {
            "number": 25,
            "seen": ["edited", "invert"],
        }
        assert (await engine.query("state", checkpoint=before))["number"] == 0


async def test_a_fork_replaces_a_message_and_keeps_the_old_branch(connect):
    async with connect("chat") as engine:
        await engine.ask("one")
        await engine.ask("two")
        engine.send("rewind", checkpoint=await checkpoint(engine, "You: two"), text="zwei")
        await engine.until("rewound")
        await engine.until("session_finished")
        said = [message["content"] for message in (await engine.query("state"))["messages"]]
        current = {each["label"]: each["current"] for each in await engine.query("checkpoints")}
    assert talk(past(engine)) == ["one", "You said one"]
    assert said == ["one", "You said one", "zwei", "You said zwei"]
    assert (current["You: one"], current["You: two"], current["You: zwei"]) == (True, False, True)


async def test_a_fork_can_remove_one_message_and_add_another(connect):
    async with connect("chat") as engine:
        await engine.ask("one")
        before = await checkpoint(engine, "writer")
        engine.send("rewind", checkpoint=before, state={"messages": []}, text="uno")
        await engine.until("rewound")
        finished = await engine.until("session_finished")
    assert [message["content"] for message in finished["output"]["messages"]] == ["uno", "You said uno"]


async def test_a_rewind_asks_again_and_takes_another_answer(connect):
    async with connect("letter") as engine:
        engine.answer(await engine.ask("hi", until="approval_requested"), "respond", "Kim")
        await engine.until("session_finished")
        engine.send("rewind", checkpoint=await checkpoint(engine, "post"))
        engine.send("continue")
        engine.answer(await engine.until("approval_requested"), "respond", "Lee")
        assert (await engine.until("session_finished"))["summary"] == "Sent to Lee"


def test_the_command_waits_for_an_answer_and_resumes_with_one(server, workspace):
    def run(*words):
        command = [sys.executable, "-Pm", "agent_tui", *words, "--server", server.url]
        return subprocess.run(command, cwd=workspace, input="", capture_output=True, text=True, timeout=120)

    waiting = run("run", "hi", "-g", "letter")
    thread = json.loads(run("sessions", "--json").stdout)[0]["id"]
    assert waiting.returncode == 3
    assert f"run --server {server.url} --resume {thread} --answer JSON" in waiting.stderr
    resumed = run("run", "--resume", thread, "--answer", '"Kim"')
    assert (resumed.returncode, resumed.stdout) == (0, "Sent to Kim\n")
    assert "letter" in run("graphs").stdout
