import asyncio
import json

from support.engine import open_engine
from support.ollama import Hold
from support.replies import ANSWER, call, large, native


async def test_a_model_without_tool_support_reads_then_edits(ollama, workspace):
    (workspace / "cart.py").write_text("def tax():\n    return 0.19\n")
    ollama.script("```\nreturn 0.21\n```", "Done.")
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        await engine.ask("Raise the 0.19 in @cart.py")
    assert [event["tool"] for event in engine.of("tool_finished")] == ["read_file", "edit_file"]
    assert (workspace / "cart.py").read_text() == "def tax():\n    return 0.21\n"
    assert not any(request.get("tools") for request in ollama.requests)


async def test_a_given_command_runs_as_it_is_and_its_changes_are_named(ollama, workspace):
    ollama.script("It made a file.")
    async with open_engine(workspace, graph="agent", approve="all") as engine:
        finished = await engine.ask("Run `mkdir out && touch out/made`")
    assert finished["summary"] == "It made a file.\n\nChanged: `out/made`."


async def test_a_new_file_can_draw_on_one_that_exists(ollama, workspace):
    (workspace / "cart.py").write_text("def tax(): ...\n")
    ollama.script("```\n- tax\n```")
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        await engine.ask("Create notes.md with the functions of cart.py")
    assert (workspace / "notes.md").read_text() == "- tax\n"
    assert ("def tax" in ollama.prompt(0), len(ollama.requests)) == (True, 1)


async def test_a_files_content_is_written_as_plain_text(ollama, workspace):
    ollama.script(call("write_file", path="a.json"), 'Here:\n```json\n{"a": 1}\n```', ANSWER, "Done.")
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        await engine.ask("Create a config")
    assert (workspace / "a.json").read_text() == '{"a": 1}\n'


async def test_a_native_call_keeps_json_content_as_text(ollama, workspace):
    large(ollama).script(native(call("write_file", path="a.json", content='{ "a":1 }')), "Done.")
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        await engine.ask("Create a config")
    assert (workspace / "a.json").read_text() == '{ "a":1 }'
    assert len(json.dumps([ollama.requests[0]["messages"], ollama.requests[0]["tools"]])) < 4000


async def test_a_call_written_as_text_goes_to_the_gate(ollama, workspace):
    large(ollama).script({"name": "execute", "arguments": {"command": "touch x"}})
    async with open_engine(workspace, graph="agent") as engine:
        assert (await engine.ask("Go", until="approval_requested"))["preview"] == "touch x"


async def test_the_third_repeat_of_a_failing_edit_stops(ollama, workspace):
    (workspace / "a.py").write_text("total = price * 2\n")
    large(ollama).fallback = lambda r: native(
        call("edit_file", path="a.py", old="total = prize * 2", new="x")
    )
    async with open_engine(workspace, graph="agent", approve="all") as engine:
        finished = await engine.ask("Go")
    assert (finished["status"], len(ollama.requests)) == ("failed", 3)
    assert "total = price * 2" in ollama.prompt(1)


async def test_a_question_waits_for_its_answer(ollama, workspace):
    large(ollama).script(native(call("ask_user", question="Which colour?")), "Blue it is.")
    async with open_engine(workspace, graph="agent", approve="all") as engine:
        engine.answer(await engine.ask("Paint", until="approval_requested"), "respond", "blue")
        await engine.until("session_finished")
    assert "The user answers: blue" in ollama.prompt()


async def test_steering_reaches_the_next_step(ollama, workspace):
    large(ollama).script(held := Hold(rest='{"name": "ls", "arguments": {}}'), "In French, then.")
    async with open_engine(workspace, graph="agent") as engine:
        engine.send("send", text="List")
        await asyncio.to_thread(held.reached.wait, 30)
        engine.send("send", text="Use French")
        await engine.until("user_message", steering=True)
        held.release.set()
        await engine.until("session_finished")
    assert "Use French" in ollama.requests[1]["messages"][-1]["content"]


def subagents(ollama, *parent):
    """The parent follows its script; a subagent runs its task as a command, then reports."""
    script = iter(parent)

    def reply(request):
        messages = request["messages"]
        if request.get("tools"):
            step = next(script)
            return step(request) if callable(step) else step
        if not request.get("format"):
            return "Reported."
        return ANSWER if len(messages) > 2 else call("execute", command=messages[1]["content"].split("\n")[0])

    large(ollama).fallback = reply


async def test_of_two_approvals_at_once_only_the_approved_one_runs(ollama, workspace):
    tasks = (call("task", description=f"echo ran >> {name}") for name in ("yes", "no"))
    subagents(ollama, native(*tasks), "Both reported.")
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        engine.send("send", text="My private plan")
        waiting = [await engine.until("approval_requested") for _ in range(2)]
        for asked in waiting:
            assert asked["role"].startswith("subagent-")
            engine.answer(asked, "approve" if "yes" in asked["preview"] else "reject")
        assert (await engine.until("session_finished"))["summary"] == "Both reported."
    assert {path.name: path.read_text() for path in workspace.iterdir()} == {"yes": "ran\n"}
    assert not any("private plan" in str(r) for r in ollama.requests if not r.get("tools"))
    assert "execute" not in str(ollama.requests[-1]["messages"])


async def test_a_subagent_cannot_write_in_a_read_only_session(ollama, workspace):
    subagents(ollama, native(call("task", description="touch x")), "It could not.")
    async with open_engine(workspace, graph="agent", approve="none") as engine:
        await engine.ask("Go")
    assert [(e["tool"], e["ok"]) for e in engine.of("tool_finished")] == [("execute", False), ("task", True)]
    assert list(workspace.iterdir()) == []


async def test_a_background_subagent_asks_by_name_and_can_be_awaited(ollama, workspace):
    def wait(request):
        name = request["messages"][-1]["content"].split()[1].rstrip(".")
        return native(call("subagent", action="wait", name=name))

    subagents(ollama, native(call("task", description="touch x", background=True)), wait, "Finished.")
    async with open_engine(workspace, graph="agent", approve="edits") as engine:
        asked = await engine.ask("Go", until="approval_requested")
        assert asked["role"].startswith("subagent-")
        engine.answer(asked, "approve")
        await engine.until("session_finished")
    assert "done\nReported." in ollama.prompt()
    assert (workspace / "x").exists()
