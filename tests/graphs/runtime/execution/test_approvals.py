import pytest

from support.engine import Refusal, open_engine
from support.replies import ANSWER, call, native

WRITE = native(call("write_file", path="a.txt", content="one"))


async def test_a_stale_id_or_a_decision_not_offered_is_refused(workspace, model):
    model.script(WRITE, "Done.")
    async with open_engine(workspace, graph="agent") as engine:
        asked = await engine.ask("Write it", until="approval_requested")
        engine.answer({"id": "other"}, "approve")
        assert "No approval" in (await engine.until("refused"))["message"]
        engine.answer(asked, "accept")
        assert "Choose from" in (await engine.until("refused"))["message"]
        engine.answer(asked, "reject")
        engine.answer(asked, "approve")
        with pytest.raises(Refusal, match="No approval"):
            await engine.until("session_finished")
        await engine.until("session_finished")
    assert not (workspace / "a.txt").exists()


async def test_cancel_withdraws_and_continue_asks_again(workspace, model):
    model.script(WRITE)
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("Write it", until="approval_requested")
        engine.send("cancel")
        await engine.until("approval_resolved", decision="withdrawn")
        await engine.until("session_finished", status="cancelled")
        engine.send("continue")
        await engine.until("approval_requested")
    assert not (workspace / "a.txt").exists()


async def test_a_waiting_approval_survives_a_restart(workspace, model):
    model.script(WRITE, "Done.")
    async with open_engine(workspace, graph="agent") as engine:
        asked = await engine.ask("Write it", until="approval_requested")
    async with open_engine(workspace, {"resume": ""}) as engine:
        assert asked in engine.of("opened")[0]["events"] and engine.of("opened")[0]["unfinished"]
        engine.answer(asked, "approve")
        await engine.until("session_finished", status="success")
    assert (workspace / "a.txt").read_text() == "one"
    assert not engine.of("approval_requested")


@pytest.mark.parametrize(("mode", "written"), [("edits", True), ("none", False)])
async def test_an_unattended_run_waits_and_goes_on_under_another_mode(workspace, model, mode, written):
    model.script(WRITE, "Done.")
    async with open_engine(workspace, {"unattended": True}, graph="agent") as engine:
        assert (await engine.ask("Write it"))["status"] == "waiting"
    async with open_engine(workspace, {"unattended": True, "resume": engine.session}, approve=mode) as engine:
        engine.send("continue")
        assert (await engine.until("session_finished"))["status"] != "waiting"
    assert (workspace / "a.txt").exists() == written


async def test_a_change_of_mode_answers_what_waits(workspace, model):
    model.script(WRITE, "Done.")
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("Write it", until="approval_requested")
        engine.send("configure", flags={"approve": "edits"})
        await engine.until("session_finished", status="success")
    assert (workspace / "a.txt").exists()


async def two_commands_wait(engine, model, first, second):
    """Each is asked for by a subagent of its own."""

    def reply(request):
        prompt = str(request["messages"])
        if "format" not in request:
            return "Done."
        command = first if "job one" in prompt else second
        return ANSWER if command in prompt else call("execute", command=command)

    model.script(native(call("task", description="job one"), call("task", description="job two")))
    model.fallback = reply
    asked = [
        await engine.ask("Do both", until="approval_requested"),
        await engine.until("approval_requested"),
    ]
    return sorted(asked, key=lambda request: first not in request["preview"])


async def test_of_two_approvals_only_the_approved_one_runs_and_once(workspace, model):
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        first, second = await two_commands_wait(engine, model, "echo a >> out", "echo b >> out")
        engine.answer(first, "approve")
        await engine.until("tool_finished", tool="execute")
        engine.answer(second, "reject")
        await engine.until("session_finished")
    assert (workspace / "out").read_text() == "a\n"
    assert len(engine.of("approval_requested")) == 2


async def test_always_answers_a_like_approval_that_waits(workspace, model):
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        first, _ = await two_commands_wait(engine, model, "mkdir -p out", "mkdir -p out")
        engine.answer(first, "always")
        await engine.until("session_finished", status="success")
    assert [event["decision"] for event in engine.of("approval_resolved")] == ["always", "approve"]


def delegate_in_background(model):
    def reply(request):
        if "format" not in request:
            return "Done."
        return ANSWER if "touch out" in str(request["messages"]) else call("execute", command="touch out")

    model.script(native(call("task", description="make it", background=True)))
    model.fallback = reply


async def test_a_background_subagents_approval_survives_a_restart(workspace, model):
    delegate_in_background(model)
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        asked = await engine.ask("Delegate", until="approval_requested")
    async with open_engine(workspace, {"resume": ""}) as engine:
        engine.answer(asked, "approve")
        await engine.until("session_finished", status="success")
    assert (workspace / "out").exists()


async def test_a_tool_that_asks_a_question_is_not_shown_as_stopped(workspace, model):
    model.script(native(call("ask_user", question="Which?")), "Done.")
    async with open_engine(workspace, graph="agent") as engine:
        engine.answer(await engine.ask("Pick", until="approval_requested"), "respond", "That one")
        await engine.until("session_finished")
    assert [event["ok"] for event in engine.of("tool_finished")] == [True]


async def test_a_background_subagents_approval_is_routed_and_the_run_waits_for_it(workspace, model):
    delegate_in_background(model)
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        asked = await engine.ask("Delegate", until="approval_requested")
        engine.answer(asked, "approve")
        await engine.until("session_finished", status="success")
    assert (workspace / "out").exists()
    assert engine.of("graph_loaded")[-1]["path"] == [asked["role"]]
    assert f"{asked['role']}/tools" in engine.visited()
