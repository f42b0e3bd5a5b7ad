from types import SimpleNamespace

import pytest

from agent_tui_agents.harness import Harness
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.tools.base import Caller
from agent_tui_agents.tools.editing import CHANGE_FILES
from agent_tui_agents.tools.registry import tools_of


class Agent:
    """Calls tools directly, and keeps what they add to its state."""

    def __init__(self, harness):
        self.harness, self.settings = harness, harness.settings
        self.state = {"scratch": {}, "seen": {}}
        self.caller = Caller(harness, "coder", self.state, room=1000)

    async def tool(self, name):
        return (await tools_of(self.harness) | {"change_files": CHANGE_FILES})[name]

    async def preview(self, name, /, **args):
        return (await self.tool(name)).prepare(args, self.caller)

    async def use(self, name, /, **args):
        await self.preview(name, **args)
        result = await (await self.tool(name)).run(args, self.caller)
        self.state["seen"] |= result.get("seen", {})
        self.state["scratch"] |= result.get("update", {}).get("scratch", {})
        return result

    async def text(self, name, /, **args):
        return (await self.use(name, **args))["text"]


@pytest.fixture
async def agent(workspace, tmp_path):
    harness = Harness(Settings(workspace=workspace), SimpleNamespace(folder=tmp_path / "session"))
    async with harness.cleanup:
        yield Agent(harness)
