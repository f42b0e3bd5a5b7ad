from contextlib import asynccontextmanager

import pytest

from agent_tui.server import client
from agent_tui.server.client import HttpLink, attach
from agent_tui_agents.errors import UsageError
from support.engine import Driver, Refusal


@asynccontextmanager
async def attached(api, session=None, token=None, **flags):
    driver = Driver(HttpLink(api.url, token or api.token, session, flags))
    try:
        await driver.until("opened")
        yield driver
    finally:
        await driver.link.close()


async def test_the_run_goes_on_after_quitting_and_its_approval_is_there_again(
    api, ollama, workspace, write_note
):
    ollama.script(write_note, "Written.")
    async with attached(api) as first:
        asked = await first.ask("Write a note", until="approval_requested")
    async with attached(api, session="") as second:
        opened = second.of("opened")[0]
        assert opened["running"] and opened["events"][: len(first.events)] == first.events
        second.answer(asked, "approve")
        assert (await second.until("session_finished"))["summary"].startswith("Written.")
    assert (workspace / "note.txt").exists()


async def test_it_reconnects_to_a_restarted_server_and_keeps_its_narrower_mode(
    serve, ollama, write_note, monkeypatch
):
    monkeypatch.setattr(client, "RETRY_SECONDS", 0.01)
    api = await serve(approve="all")
    ollama.script(write_note, "Written.")
    async with attached(api, approve="ask") as engine:
        asked = await engine.ask("Write a note", until="approval_requested")
        await api.stop()
        assert "Lost the connection" in (await engine.until("refused"))["message"]
        await serve(port=api.base_url.port, approve="all")
        assert "approval_resolved" not in [
            event["type"] for event in (await engine.until("opened"))["events"]
        ]
        engine.answer(asked, "approve")
        assert (await engine.until("session_finished"))["summary"].startswith("Written.")


async def test_sessions_are_switched_listed_exported_and_deleted(api, ollama, tmp_path):
    ollama.script("One.", "Two.")
    async with attached(api) as engine:
        await engine.ask("First")
        first = engine.session
        engine.send("open")
        assert (await engine.until("opened"))["events"] == []
        await engine.ask("Second")
        await engine.query("export", format="markdown", path=str(tmp_path / "out.md"))
        assert "Two." in (tmp_path / "out.md").read_text()
        await engine.query("delete_session", id=first)
        assert [info["title"] for info in await engine.query("sessions")] == ["Second"]


async def test_a_rewind_shows_the_earlier_branch(api, ollama):
    ollama.script("One.", "Other.")
    async with attached(api) as engine:
        await engine.ask("First")
        engine.send("rewind", checkpoint=(await engine.query("checkpoints"))[0]["id"])
        assert "One." not in str(await engine.until("opened"))
        assert (await engine.ask("Instead"))["summary"] == "Other."


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"token": "wrong"}, "AGENT_TUI_TOKEN"),
        ({"approve": "all"}, "approval modes"),
        ({"session": "x"}, "No session"),
    ],
)
async def test_a_refused_attach_says_why(api, options, cause):
    with pytest.raises(Refusal, match=cause):
        async with attached(api, **options):
            pass


def test_this_machines_token_is_not_offered_to_another():
    client.stored_token()
    with pytest.raises(UsageError, match="AGENT_TUI_TOKEN"):
        attach("box", {"workspace": ".", "flags": {}})
