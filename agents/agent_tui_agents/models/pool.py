"""Chooses the model, server and window for each role."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import psutil

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.model import Model
from agent_tui_agents.models.server.ollama import Server, is_cloud_name
from agent_tui_agents.models.server.ollama_runner import OllamaRunner
from agent_tui_agents.settings.hosts import is_local
from agent_tui_agents.settings.schema import RoleModel, Settings
from agent_tui_agents.state import Message

GIB = 2**30
WINDOW_BY_MEMORY = ((60 * GIB, 32768), (30 * GIB, 16384), (0, 8192))
_assigned: ContextVar[RoleModel | None] = ContextVar("assigned", default=None)


class Models:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._servers: dict[str, Server] = {}
        self._models: dict[tuple[str, str], Model] = {}

    def server(self, host: str = "") -> Server:
        host = host or self.settings.host
        if host not in self._servers:
            self._servers[host] = Server(host)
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
        memory = psutil.virtual_memory().total if is_local(server.url) else 0
        by_memory = next(size for least, size in WINDOW_BY_MEMORY if memory >= least)
        wanted = self.settings.num_ctx or about.configured_window or by_memory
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
        """The largest chat model that leaves room in memory or, if none does, the smallest."""
        room = psutil.virtual_memory().total * 0.6
        local = [row for row in await server.models() if not row["remote"]]
        for row in sorted(local, key=lambda row: row["size"] if row["size"] > room else -row["size"]):
            if "completion" in (await server.describe(row["name"])).capabilities:
                return row["name"]
        raise Stop("The server has no local chat model. Run `agent-tui setup` to get one.")
