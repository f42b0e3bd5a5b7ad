import pytest

from agent_tui_agents.tools import agency


@pytest.mark.parametrize(
    ("given", "text", "status"),
    [
        ("1. [x] Read it", "Read it", "done"),
        ("- [>] Read it", "Read it", "doing"),
        ("[ ] Read it", "Read it", "pending"),
        ({"id": "1", "content": "Read it", "status": "in_progress"}, "Read it", "doing"),
        ({"status": "Completed", "step": "Read it"}, "Read it", "done"),
        ({"task": "Read it", "done": True}, "Read it", "done"),
        ({"priority": "high", "title": "Read it", "status": "pending"}, "Read it", "pending"),
    ],
)
async def test_a_todo_shows_its_text_and_status_in_any_shape(agent, monkeypatch, given, text, status):
    events = []
    monkeypatch.setattr(agency, "emit", events.append)
    result = await agent.use("write_todos", todos=[given, "", {}, None])
    assert events[0]["items"] == result["update"]["todos"] == [{"text": text, "status": status}]
