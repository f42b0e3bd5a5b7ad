import pytest

from agent_tui_agents.backends import shell


async def test_the_model_gets_clean_output_and_the_exit_code(agent):
    result = await agent.use("execute", command=r"printf '10%%\r\033[31mdone\033[0m\r\n'; exit 2")
    assert (result["text"], result["ok"]) == ("done\n[Exit code 2.]", False)


async def test_a_timeout_says_what_to_do(agent):
    agent.settings.commands.timeout = 0.1
    assert "stopped after 0.1 s" in await agent.text("execute", command="sleep 60")


@pytest.mark.parametrize(
    ("program", "unsandboxed", "warns", "always_asks"),
    [("bwrap", False, False, False), ("bwrap", True, True, True), (None, False, True, False)],
)
async def test_an_unconfined_command_says_so(agent, monkeypatch, program, unsandboxed, warns, always_asks):
    monkeypatch.setattr(shell, "bubblewrap", lambda: program)
    action = await agent.preview("execute", command="ls", unsandboxed=unsandboxed)
    assert ("unconfined" in action.get("warning", ""), "always_ask" in action) == (warns, always_asks)


async def test_a_closing_comment_lets_one_command_out(agent, tmp_path):
    command = "touch ../out  # unsandboxed"
    assert "unconfined" in (await agent.preview("execute", command=command))["warning"]
    await agent.use("execute", command=command)
    assert (tmp_path / "out").exists()
