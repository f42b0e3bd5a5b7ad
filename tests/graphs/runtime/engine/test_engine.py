import asyncio
import threading

import pytest

from agent_tui_graphs.runtime.storage import sessions
from support.acting import play
from support.engine import Refusal, open_engine
from support.ollama import Handler, Hold, ScriptedOllama
from support.replies import call, native

WRITE = native(call("write_file", path="a.txt", content="one"))


async def reached(hold):
    assert await asyncio.to_thread(hold.reached.wait, 30)


async def test_a_run_is_a_numbered_stream_and_a_follow_up_continues_it(workspace, model):
    model.script("Paris.", "About two million.")
    async with open_engine(workspace, graph="Agent") as engine:
        finished = await engine.ask("Capital of France?")
        await engine.ask("Its population?")
    assert (finished["status"], finished["summary"]) == ("success", "Paris.")
    assert set(finished["spent"]) == {"loading", "reading", "writing", "tools", "waiting"}
    assert [event["seq"] for event in engine.events] == list(range(1, len(engine.events) + 1))
    assert engine.events[0]["type"] == "session_started" and engine.events[0]["graph"] == "agent"
    assert "Paris." in model.prompt()


async def test_the_conversation_survives_a_switch_of_graph(workspace, model):
    model.script("Paris.")
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("Capital of France?")
        engine.send("configure", flags={"graph": "coder"})
        play(model, "Two million.")
        assert (await engine.ask("Its population?"))["status"] == "success"
    assert "Paris." in model.prompt()
    assert [event["graph"] for event in engine.of("graph_loaded")] == ["agent", "coder"]


async def test_bad_settings_are_fatal_at_launch_and_harmless_later(workspace, model):
    with pytest.raises(Refusal, match="No graph is called 'nope'"):
        async with open_engine(workspace, graph="nope"):
            pass
    model.script("Hello.")
    async with open_engine(workspace, graph="agent") as engine:
        for flags in ({"graph": "nope"}, {"max_steps": 0}):
            engine.send("configure", flags=flags)
            assert (await engine.until("refused"))["usage"]
        assert (await engine.ask("Hi"))["status"] == "success"


async def test_it_opens_with_the_server_down_and_goes_on_after_a_restart(workspace, model):
    model.script(WRITE)
    async with open_engine(workspace, graph="agent") as engine:
        asked = await engine.ask("Write it", until="approval_requested")
        model.shutdown()
        model.server_close()
        async with open_engine(workspace, graph="agent") as other:
            assert model.url in (await other.ask("Hi", until="refused"))["message"]
        engine.answer(asked, "approve")
        assert (await engine.until("session_finished"))["status"] == "failed"
        super(ScriptedOllama, model).__init__(model.server_address, Handler)
        threading.Thread(target=model.serve_forever, args=(0.01,), daemon=True).start()
        model.script("Written.")
        engine.send("continue")
        assert (await engine.until("session_finished"))["status"] == "success"
    assert len(engine.of("tool_started")) == 1


async def test_cancel_reaches_the_server_and_closes_what_was_open(workspace, model):
    model.script(hold := Hold("Half"), "Whole.")
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("Talk", until="model_text")
        engine.send("cancel")
        assert (await engine.until("session_finished"))["status"] == "cancelled"
        assert await asyncio.to_thread(hold.dropped.wait, 30)
        assert engine.of("node_finished")[-1]["outcome"] == "cancelled"
        assert len(engine.of("model_finished")) == 1
        engine.send("continue")
        assert (await engine.until("session_finished"))["summary"] == "Whole."


async def test_steering_reaches_the_next_step(workspace, model):
    model.script(WRITE, "Done.")
    async with open_engine(workspace, graph="agent") as engine:
        asked = await engine.ask("Write it", until="approval_requested")
        assert (await engine.ask("Be brief", until="user_message"))["steering"]
        engine.answer(asked, "approve")
        await engine.until("session_finished")
        await engine.query("log")
    assert "Be brief" in model.prompt()
    assert len(engine.of("session_started")) == 1


async def test_steering_that_comes_too_late_starts_a_follow_up(workspace, model):
    model.script(hold := Hold(), "Also done.")
    async with open_engine(workspace, graph="agent") as engine:
        engine.send("send", text="First")
        await reached(hold)
        await engine.ask("And second", until="user_message") and await engine.until("user_message")
        hold.release.set()
        while (await engine.until("session_finished"))["summary"] != "Also done.":
            pass
    assert model.prompt().count("And second") == 1


async def test_the_inspector_shows_a_nodes_input_output_and_exact_call(workspace, model):
    model.script("Paris.")
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("Capital?")
        visit = await engine.query("visit", visit=engine.of("model_started")[0]["visit"])
        with pytest.raises(Refusal, match="no query 'nope'"):
            await engine.query("nope")
    assert visit["input"]["task"] == "Capital?" and visit["output"]["attempt"]["text"] == "Paris."
    assert [one["reply"] for one in visit["calls"]] == ["Paris."]
    assert visit["calls"][0]["messages"][-1]["content"] == model.requests[0]["messages"][-1]["content"]


async def test_a_full_disk_stops_the_run_and_loses_nothing(workspace, model, monkeypatch):
    logs, open_log = [], sessions.open_log
    monkeypatch.setattr(sessions, "open_log", lambda session: logs.append(open_log(session)) or logs[-1])
    long = " ".join(map(str, range(3000)))
    model.script(WRITE, long, long)
    async with open_engine(workspace, graph="agent") as engine:
        asked = await engine.ask("Write it", until="approval_requested")
        logs[0]._database.execute("PRAGMA max_page_count = 1")
        engine.answer(asked, "approve")
        finished = await engine.until("session_finished")
        assert finished["status"] == "failed" and "disk is full" in finished["summary"]
        logs[0]._database.execute("PRAGMA max_page_count = 100000")
        engine.send("continue")
        while (message := await engine.next())["type"] != "session_finished":
            if message["type"] == "approval_requested":
                engine.answer(message, "approve")
        assert message["status"] == "success"
    assert sessions.events(engine.session) == engine.events


async def test_sessions_run_side_by_side_without_mixing(workspace, model):
    model.fallback = lambda request: "Echo " + request["messages"][-1]["content"].split()[-1]

    async def run(number):
        async with open_engine(workspace, graph="agent") as engine:
            return (await engine.ask(f"Say {number}"))["summary"]

    assert await asyncio.gather(*map(run, range(5))) == [f"Echo {number}" for number in range(5)]
