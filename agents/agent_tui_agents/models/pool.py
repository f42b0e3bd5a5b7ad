"""Chooses the model, server and window for each role."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.model import Model
from agent_tui_agents.models.server.exchange import Description
from agent_tui_agents.models.server.ollama import Server, is_cloud_name, same_model
from agent_tui_agents.models.server.ollama_runner import OllamaRunner
from agent_tui_agents.models.setup.hardware import memory_of
from agent_tui_agents.models.sizing import WINDOWS, Memory
from agent_tui_agents.settings.hosts import is_local
from agent_tui_agents.settings.schema import RoleModel, Settings
from agent_tui_agents.state import Message

ROOM_FOR_A_MODEL = 0.6  # of the system's memory
_assigned: ContextVar[RoleModel | None] = ContextVar("assigned", default=None)


class Models:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._servers: dict[str, Server] = {}
        self._models: dict[tuple[str, str], Model] = {}

    def server(self, host: str = "") -> Server:
        host = host or self.settings.host
        if host not in self._servers:
            self._servers[host] = Server(self.settings, host)
        return self._servers[host]

    @contextmanager
    def assigned(self, member: str, model: str) -> Iterator[None]:
        """Makes a member's model the default for every role inside it. Settings beat the team file."""
        from_team = RoleModel(model=model) if model else _assigned.get()
        token = _assigned.set(self.settings.roles.get(member) or from_team)
        try:
            yield
        finally:
            _assigned.reset(token)

    async def get(self, role: str = "") -> Model:
        override = self.settings.roles.get(role) or _assigned.get() or RoleModel()
        server = self.server(override.host)
        name = override.model or self.settings.model
        key = (server.url, name)
        if key not in self._models:
            opened = await self._open(server, name or await self._best_installed(server))
            self._models.setdefault(key, opened)  # a parallel call may have opened it, and learnt from it
        return self._models[key]

    async def warm(self, messages: Sequence[Message]) -> None:
        """Loads the model and has it read `messages` while the user types. A real call reports any fault."""
        with suppress(Stop):
            await (await self.get()).runner.warm(messages)

    async def close(self) -> None:
        for server in self._servers.values():
            await server.close()

    async def _open(self, server: Server, name: str) -> Model:
        self._refuse_cloud(name, is_cloud_name(name))
        about = await server.describe(name)
        self._refuse_cloud(name, about.remote)
        if "completion" not in about.capabilities:
            raise Stop(f"{name} cannot chat. Choose another model with --model.")
        wanted = self.settings.num_ctx or about.configured_window or await _window(server, name, about)
        window = min(wanted, about.trained_window or wanted)
        runner = OllamaRunner(server, name, window, thinks="thinking" in about.capabilities)
        return Model(runner, name, about, window)

    def _refuse_cloud(self, name: str, remote: bool) -> None:
        if remote and not self.settings.allow_cloud:
            raise Stop(
                f"{name} runs in Ollama's cloud, so your text would leave this machine. "
                "Choose a local model, or set allow_cloud = true in config.toml."
            )

    async def _best_installed(self, server: Server) -> str:
        """On another machine, only a model that is loaded is known to fit."""
        memory = await _memory(server)
        proven = [] if is_local(server.url) else [model.name for model in await server.loaded()]
        rows = [row for row in await server.models() if not row["remote"]]
        rows.sort(key=lambda row: (row["name"] not in proven, memory.rank(row["size"], ROOM_FOR_A_MODEL)))
        for row in rows:
            if "completion" in (await server.describe(row["name"])).capabilities:
                return row["name"]
        raise Stop("The server has no local chat model. Run `agent-tui setup` to get one.")


async def _memory(server: Server) -> Memory:
    memory = await asyncio.to_thread(memory_of, server.url)
    if memory.graphics and {model.size_on_gpu for model in await server.loaded()} == {0}:
        return Memory(memory.system)  # the server makes no use of the card
    return memory


async def _window(server: Server, name: str, about: Description) -> int:
    for model in await server.loaded():
        if same_model(model.name, name) and model.size_on_gpu == model.size and model.window > WINDOWS[-1]:
            return min(model.window, WINDOWS[0])  # it is seen to fit
    weights = next((row["size"] for row in await server.models() if same_model(row["name"], name)), 0)
    return (await _memory(server)).window(weights, about.bytes_per_token)
