"""The free loop, where the model chooses each tool."""

import asyncio
import json

import pytest

from support.acting import block, carry_out, order, play
from support.engine import open_engine
from support.files import read_tree, write_files
from support.ollama import Hold, Raw, chunk, done
from support.replies import ANSWER, call, large, native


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
    assert [(e["tool"], e["ok"]) for e in engine.of("tool_finished")] == [("execute", False), ("task", False)]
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


FREE = order("open_ended_task")
GUIDE = "# Guide\n\nRun it:\n\n```sh\nmake\n```\n\nThat is all.\n"
FENCE_IN_STRING = 'HELP = """\n```\nmake\n```\n"""\n'


@pytest.mark.parametrize(
    ("path", "replies", "content"),
    [
        ("a.json", ['Here:\n```json\n{"a": 1}\n```'], '{"a": 1}\n'),
        ("a.md", [GUIDE], GUIDE),
        ("a.py", [block(FENCE_IN_STRING)], FENCE_IN_STRING),
        ("a.py", ["", block("a = 1")], "a = 1\n"),
        ("a.py", ["<think>Let me see.</think>", block("a = 1")], "a = 1\n"),
        ("a.py", [f"Perhaps\n{block('a = 0')}\n</think>\n{block('a = 1')}"], "a = 1\n"),
    ],
)
async def test_a_files_content_is_written_whole_as_plain_text(ollama, workspace, path, replies, content):
    play(ollama, FREE, call("write_file", path=path), *replies, "Done.")
    await carry_out(workspace, "Create a config", graph="agent")
    assert (workspace / path).read_text() == content


async def test_a_file_is_not_emptied_by_an_empty_reply(ollama, workspace):
    write_files(workspace, {"a.py": "a = 1\n"})
    play(ollama, FREE, call("read_file", path="a.py"), call("write_file", path="a.py"), "")
    finished, _ = await carry_out(workspace, "Tidy up", graph="agent")
    assert (finished["status"], (workspace / "a.py").read_text()) == ("failed", "a = 1\n")


@pytest.mark.parametrize(
    ("lines", "read", "content"),
    [(40, {}, "a0 = 1\n# ... rest unchanged ...\n"), (5000, {"offset": 4998}, "a0 = 1\n")],
    ids=["the rest is left out", "only the end was read"],
)
async def test_a_rewrite_that_would_lose_text_is_refused(ollama, workspace, lines, read, content):
    text = "".join(f"a{n} = 0\n" for n in range(lines))
    write_files(workspace, {"a.py": text})
    steps = call("read_file", path="a.py", **read), call("write_file", path="a.py", content=content)
    large(ollama).script(*map(native, steps), "Done.")
    finished, _ = await carry_out(workspace, "Set a0", graph="agent")
    assert (finished["status"], (workspace / "a.py").read_text()) == ("failed", text)


TOUCH = {"name": "execute", "arguments": {"command": "touch x"}}
AGAIN = call("execute", command="touch x")  # under a schema


@pytest.mark.parametrize(
    "garbled",
    [
        ["<function=execute>\n<parameter=command>touch x</parameter>\n</function>", AGAIN],
        [json.dumps(TOUCH)[:-2], AGAIN],
        [Raw([chunk(thinking=f"I will call it.\n<tool_call>{json.dumps(TOUCH)}</tool_call>"), done()])] * 2,
        [Raw([{"error": "error parsing tool call: raw='{'"}], 500), AGAIN],
    ],
    ids=["markup", "broken JSON", "inside thinking", "refused by the server"],
)
async def test_a_garbled_call_runs_or_is_asked_for_again(ollama, workspace, garbled):
    play(large(ollama), *garbled, "Made it.")
    finished, _ = await carry_out(workspace, "Go", graph="agent")
    assert (finished["status"], read_tree(workspace)) == ("success", {"x": b""})
    assert finished["summary"].startswith("Made it.")


@pytest.mark.parametrize(
    ("step", "decision"),
    [
        (call("execute", command="exit 3"), "approve"),
        (call("execute", command="true"), "reject"),
        (call("edit_file", path="a.py", old="1", new="2"), "reject"),
    ],
)
async def test_a_claim_of_success_does_not_hide_a_step_that_failed(ollama, workspace, step, decision):
    write_files(workspace, {"a.py": "a = 1\n"})
    large(ollama).script(native(step), "It passed.")
    async with open_engine(workspace, graph="agent") as engine:
        engine.answer(await engine.ask("Go", until="approval_requested"), decision)
        finished = await engine.until("session_finished")
    assert (finished["status"], "Not done" in finished["summary"]) == ("failed", True)


async def test_an_only_edit_that_missed_is_a_failure(ollama, workspace):
    write_files(workspace, {"a.py": "a = 1\n"})
    large(ollama).script(native(call("edit_file", path="a.py", old="zebra", new="2")), "Done.")
    finished, _ = await carry_out(workspace, "Go", graph="agent")
    assert (finished["status"], "Not changed: `a.py`" in finished["summary"]) == ("failed", True)


async def test_a_retry_makes_good_a_call_with_wrong_argument_names(ollama, workspace):
    write_files(workspace, {"a.py": "a = 1\n"})
    steps = call("edit_file", where="a.py"), call("edit_file", path="a.py", old="1", new="2")
    large(ollama).script(*map(native, steps), "Done.")
    finished, _ = await carry_out(workspace, "Go", graph="agent")
    assert (finished["status"], finished["summary"]) == ("success", "Done.\n\nChanged `a.py`.")
