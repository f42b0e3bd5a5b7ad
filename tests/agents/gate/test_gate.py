import pytest

from support.engine import open_engine
from support.replies import call, large, native

EDIT = call("edit_file", path="a.txt", old="one", new="two")
COMMAND = call("execute", command="echo ran >> log")


@pytest.fixture
def file(workspace, ollama):
    large(ollama).fallback = lambda request: "Done."
    (workspace / "a.txt").write_text("one\n")
    return workspace / "a.txt"


async def decide(workspace, decision, text=None):
    async with open_engine(workspace, graph="agent") as engine:
        asked = await engine.ask("Change it", until="approval_requested")
        engine.answer(asked, decision, text)
        return asked, await engine.until("session_finished")


async def test_an_approved_edit_is_what_was_shown(ollama, workspace, file):
    ollama.script(native(EDIT))
    asked, finished = await decide(workspace, "approve")
    assert asked["message"].startswith("agent asks to edit a.txt")
    assert "-one\n+two" in asked["preview"]
    assert file.read_text() == "two\n"
    assert finished["summary"].endswith("Changed `a.txt`.")


async def test_a_rejections_reason_reaches_the_agent(ollama, workspace, file):
    ollama.script(native(EDIT))
    _, finished = await decide(workspace, "reject", "use three")
    assert file.read_text() == "one\n"
    assert "use three" in ollama.prompt()
    assert (finished["status"], "Not changed: `a.txt`." in finished["summary"]) == ("failed", True)


async def test_an_edited_action_is_what_runs_and_what_the_agent_is_told(ollama, workspace, file):
    ollama.script(native(EDIT))
    await decide(workspace, "edit", "three")
    assert file.read_text() == "three\n"
    assert ollama.requests[-1]["messages"][-2]["tool_calls"][0]["function"]["arguments"]["new"] == "three"


@pytest.mark.parametrize(
    ("mode", "edits", "runs", "asks"),
    [("none", False, False, 0), ("ask", True, True, 2), ("edits", True, True, 1), ("all", True, True, 0)],
)
async def test_the_modes(ollama, workspace, file, mode, edits, runs, asks):
    ollama.script(native(EDIT, COMMAND))
    async with open_engine(workspace, graph="agent", approve=mode) as engine:
        engine.send("send", text="Go")
        for _ in range(asks):
            engine.answer(await engine.until("approval_requested"), "approve")
        await engine.until("session_finished")
    assert len(engine.of("approval_requested")) == asks
    assert (file.read_text() == "two\n", (workspace / "log").exists()) == (edits, runs)


async def test_a_file_changed_while_waiting_is_not_overwritten(ollama, workspace, file):
    ollama.script(native(EDIT))
    async with open_engine(workspace, graph="agent") as engine:
        asked = await engine.ask("Change it", until="approval_requested")
        file.write_text("one\nmine\n")
        engine.answer(asked, "approve")
        await engine.until("session_finished")
    assert file.read_text() == "one\nmine\n"
    assert "changed while this waited" in ollama.prompt()


async def test_always_never_runs_what_was_rejected_before(ollama, workspace, file):
    file.write_text("one\nred\nold\n")
    ollama.script(native(EDIT, EDIT | {"old": "red", "new": "blue"}, EDIT | {"old": "old", "new": "new"}))
    async with open_engine(workspace, graph="agent") as engine:
        engine.answer(await engine.ask("Go", until="approval_requested"), "reject")
        engine.answer(await engine.until("approval_requested"), "always")
        await engine.until("session_finished")
    assert file.read_text() == "one\nblue\nnew\n"


@pytest.mark.parametrize("sneaky", ["git status; rm a.txt", "git status $(rm a.txt)"])
async def test_always_does_not_cover_a_chained_command(ollama, workspace, file, sneaky):
    ollama.script(native(call("execute", command="git status"), call("execute", command=sneaky)))
    async with open_engine(workspace, graph="agent") as engine:
        engine.answer(await engine.ask("Go", until="approval_requested"), "always")
        assert (await engine.until("approval_requested"))["preview"] == sneaky
    assert file.exists()


async def test_a_waiting_approval_survives_a_restart_and_runs_once(ollama, workspace, file):
    ollama.script(native(COMMAND))
    async with open_engine(workspace, {"unattended": True}, graph="agent") as engine:
        assert (await engine.ask("Go"))["status"] == "waiting"
    async with open_engine(workspace, {"resume": engine.session}, approve="all") as engine:
        if not engine.of("opened")[0]["running"]:
            engine.send("continue")
        assert (await engine.until("session_finished"))["status"] == "success"
    assert (workspace / "log").read_text() == "ran\n"


async def test_reading_a_secret_asks(ollama, workspace, file):
    (workspace / ".env").write_text("KEY=hunter2\n")
    ollama.script(native(call("read_file", path=".env")))
    await decide(workspace, "reject")
    assert "hunter2" not in ollama.prompt()


async def test_bad_arguments_go_back_as_advice(ollama, workspace, file):
    ollama.script(native(call("read_file"), call("read_file", path="a.txt", limit="1"), call("fly")))
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("Go")
    assert [event["ok"] for event in engine.of("tool_finished")] == [False, True]
    assert "path is missing" in ollama.prompt()
    assert "no tool named fly" in ollama.prompt()
