import pytest

from agent_tui_agents.errors import ToolError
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


async def test_a_fact_is_remembered_in_the_encoding_of_the_memory(agent, workspace):
    (workspace / "AGENTS.md").write_text("- 존댓말을 쓴다", "utf-16")
    await agent.use("remember", fact="짧게 답한다")
    assert (workspace / "AGENTS.md").read_text("utf-16") == "- 존댓말을 쓴다\n- 짧게 답한다\n"
    assert "- 존댓말을 쓴다\n- 짧게 답한다" in agent.harness.header


async def test_a_fact_that_would_never_be_read_is_not_said_to_be_remembered(agent, workspace):
    (workspace / "AGENTS.md").write_text("- Be brief.\n" * 400)
    with pytest.raises(ToolError, match="Not remembered"):
        await agent.preview("remember", fact="Use tabs")
