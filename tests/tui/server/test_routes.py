import asyncio

from agent_tui.server import hosted, hub, streams
from support.ollama import Hold, Raw


async def test_the_overview_and_a_ping(api, ollama, workspace):
    overview = (await api.get("/api/tools/overview")).json()
    assert (overview["model"], overview["server"], overview["workspace"]) == (
        "tiny",
        ollama.url,
        str(workspace),
    )
    assert "supervisor" in overview["graphs"]
    ollama.script("Pong.", Raw([{"error": "out of memory"}], 500))
    assert (await api.post("/api/tools/llm/ping", json={"prompt": "Ping"})).json()["output"] == "Pong."
    failed = await api.post("/api/tools/llm/ping", json={"prompt": "Ping"})
    assert failed.status_code == 502 and "out of memory" in failed.json()["detail"]


async def test_an_edit_is_approved_and_then_rewound(api, ollama, workspace, write_note):
    ollama.script(write_note, "Written.")
    session = await api.start("Write a note", graph=" Agent")
    path = f"/api/sessions/{session}"
    asked = (await api.events(session, until="approval_requested"))[-1]
    assert (await api.get(path)).json()["approvals"] == [asked]

    answer = f"{path}/approvals/{asked['id']}"
    assert (await api.post(answer, json={"decision": "approve"})).status_code == 200
    assert (await api.post(answer, json={"decision": "approve"})).status_code == 400
    rest = await api.events(session, **{"Last-Event-ID": str(asked["seq"])})
    assert (rest[0]["seq"], rest[-1]["status"]) == (asked["seq"] + 1, "success")
    assert (workspace / "note.txt").read_text() == "hi\n"

    first = (await api.get(f"{path}/checkpoints")).json()[0]
    assert (await api.post(f"{path}/rewind", json={"checkpoint": first["id"]})).status_code == 200
    assert not (workspace / "note.txt").exists()
    assert (await api.events(session))[-1]["type"] == "rewound"


async def test_a_cancelled_run_can_go_on(api, ollama):
    ollama.script(hold := Hold(), "Finished.")
    session = await api.start()
    await asyncio.to_thread(hold.reached.wait)
    assert (await api.post(f"/api/sessions/{session}/cancel")).json()["status"] == "cancelled"
    await api.post(f"/api/sessions/{session}/continue")
    assert (await api.events(session))[-1]["summary"] == "Finished."


async def test_a_conversation_outlives_its_idle_engine(api, ollama):
    ollama.script("One.", "Two.")
    first = await api.events(session := await api.start("My name is Mina"))
    await api.hub.tidy(0)
    assert not api.hub.open and await api.events(session) == first
    await api.post(f"/api/sessions/{session}/messages", json={"text": "Again"})
    assert (await api.events(session))[-1]["summary"] == "Two."
    assert "Mina" in ollama.prompt()


async def test_the_list_is_paged_newest_first(api, ollama):
    ollama.fallback = lambda request: "Hi."
    for task in "abc":
        await api.events(await api.start(task))
    first = (await api.get("/api/sessions?limit=2")).json()
    last = (await api.get(f"/api/sessions?limit=2&offset={first['next_offset']}")).json()
    assert [info["title"] for info in first["sessions"] + last["sessions"]] == ["c", "b", "a"]
    assert (last["total"], last["next_offset"]) == (3, None)


async def test_too_many_busy_sessions_are_refused(api, ollama, monkeypatch):
    monkeypatch.setattr(hub, "MAX_OPEN", 1)
    ollama.script(Hold())
    await api.start()
    assert (await api.post("/api/sessions", json={"task": "One more"})).status_code == 429


async def test_readers_that_fall_behind_lose_and_reorder_nothing(api, ollama, monkeypatch):
    monkeypatch.setattr(hosted, "RECENT", 2)
    monkeypatch.setattr(streams, "PAGE", 3)
    ollama.fallback = lambda request: "Some words. " * 20

    async def read_one():
        session = await api.start()
        seen = await asyncio.gather(*(api.events(session) for _ in range(5)))
        stored = (await api.get(f"/api/sessions/{session}")).json()["events"]
        assert [event["seq"] for event in stored] == list(range(1, len(stored) + 1))
        assert seen == [stored] * 5 and stored[-1]["status"] == "success"

    await asyncio.gather(*(read_one() for _ in range(20)))
