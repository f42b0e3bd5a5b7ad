from support.acting import block, order, play
from support.replies import ACCEPT, object_to


async def test_the_supervisor_edits_the_servers_workspace_once_it_is_approved(connect, server):
    cart = server.workspace / "cart.py"
    cart.write_text("RATE = 1\n")
    play(server.ollama, order("change_value"), block("RATE = 2"))
    async with connect("supervisor") as first:
        asked = await first.ask("Set RATE to 2 in cart.py", until="approval_requested")
    assert ("+RATE = 2" in asked["preview"], cart.read_text()) == (True, "RATE = 1\n")
    async with connect(resume=first.session) as engine:
        replayed = {event["type"] for event in engine.of("opened")[0]["events"]}
        assert {"routed", "model_started", "approval_requested"} < replayed
        engine.answer(asked, "approve")
        finished = await engine.until("session_finished")
    assert (finished["status"], cart.read_text()) == ("success", "RATE = 2\n")
    assert any("+RATE = 2" in event.get("diff", "") for event in engine.of("tool_finished"))
    assert "coder" in engine.of("ready")[0]["topology"]["subgraphs"]["supervisor"]["subgraphs"]


async def test_a_rejected_edit_is_a_failure(connect, server):
    cart = server.workspace / "cart.py"
    cart.write_text("RATE = 1\n")
    play(server.ollama, order("change_value"), block("RATE = 2"))
    async with connect("supervisor") as engine:
        engine.answer(await engine.ask("Set RATE to 2 in cart.py", until="approval_requested"), "reject")
        finished = await engine.until("session_finished")
    assert (finished["status"], cart.read_text()) == ("failed", "RATE = 1\n")


async def test_drafts_and_critiques_reach_their_pane_and_the_answer_is_said_once(connect, server):
    play(server.ollama, order("write_text"), "It is new.", object_to("Vague."), "Search is faster.", ACCEPT)
    async with connect("reflection") as engine:
        finished = await engine.ask("Announce the faster search")
    assert [draft["text"] for draft in engine.of("draft")] == ["It is new.", "Search is faster."]
    assert [critique["accepted"] for critique in engine.of("critique")] == [False, True]
    assert [said["message"] for said in engine.of("said") if said["message"]] == [finished["summary"]]
