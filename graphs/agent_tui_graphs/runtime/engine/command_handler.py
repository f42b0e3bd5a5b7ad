"""What an engine has in hand (settings, a graph, a session), and the commands that change those."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from importlib import import_module
from typing import Any

import langsmith

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.harness import Harness
from agent_tui_agents.settings.hosts import is_local, public
from agent_tui_graphs.protocol.commands import Command, Launch, Query, Rewind
from agent_tui_graphs.protocol.link import Message, Ready
from agent_tui_graphs.protocol.queries import SessionInfo
from agent_tui_graphs.runtime.engine.host import Host
from agent_tui_graphs.runtime.engine.launching import Restart, Setup, for_session, set_up, with_flags
from agent_tui_graphs.runtime.engine.refusal import refusal
from agent_tui_graphs.runtime.engine.replies import answer
from agent_tui_graphs.runtime.execution.debugger import Debugger
from agent_tui_graphs.runtime.execution.session_runner import SessionRunner
from agent_tui_graphs.runtime.sources import topology
from agent_tui_graphs.runtime.sources.program import Program, built_in
from agent_tui_graphs.runtime.storage import sessions
from agent_tui_graphs.runtime.storage.session import Session

MODEL_SETTINGS = {"model", "host", "tokens", "roles", "allow_cloud", "num_ctx", "parallel", "think"}
MODEL_PATIENCE = 1  # seconds that `ready` waits for the server to name the model
IMPORT_PATIENCE = 5  # seconds before the user hears that their graph is slow to load


class CommandHandler:
    def __init__(
        self, setup: Setup, stored: SessionInfo | None, post: Callable[[Message], None], host: Host | None
    ) -> None:
        """Blocks on imports and the disk."""
        langsmith.configure(enabled=False)  # whatever the environment says, nothing is uploaded
        self.setup, self.post, self.host = setup, post, host
        self.debugger = Debugger()
        self._cleanup = AsyncExitStack()  # what the factory of a user's graph holds open
        self._program = self._built_in(setup)
        self._fault: Stop | None = None  # why a user's graph did not load
        self._background: set[asyncio.Task[None]] = set()
        self._model, self._window = setup.settings.model, 0
        self._shown: Ready | None = None
        self.runner = self._runner_for(Session(stored))

    @staticmethod
    def _built_in(setup: Setup) -> Program | None:
        if setup.source:
            return None
        import_module("agent_tui_agents.models.pool")  # here, in a thread, and not later on the event loop
        return built_in(setup.settings)

    def _runner_for(self, session: Session) -> SessionRunner:
        harness = Harness(self.setup.settings, session)
        return SessionRunner(session, harness, self.debugger, self.setup.launch, self.keep_output)

    @property
    def program(self) -> Program:
        if self._program is None:
            raise self._fault or Stop("The graph is still loading.")
        return self._program

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    async def start(self, idle: bool) -> None:
        await self._load(opening=True)
        if self.host:
            self.host.started()
            if idle and self._window and not self.setup.launch.get("unattended"):
                self.runner.warm()

    async def _load(self, opening: bool = False) -> None:
        """Finishes what the settings now ask for, and tells the front end."""
        self._model, self._window, self._fault = self.setup.settings.model, 0, None
        if self.setup.source is None:
            await asyncio.wait([self._spawn(self._find_model())], timeout=MODEL_PATIENCE)
        elif self._program is None:
            loading = self._spawn(self._load_user_graph())
            if not (await asyncio.wait([loading], timeout=IMPORT_PATIENCE))[0]:
                self._announce(opening)
                opening = False
                slow = (
                    f"Still importing {self.setup.source.name}. Work done at import time delays every start."
                )
                self.runner.journal.emit({"type": "notice", "level": "warning", "message": slow})
                await loading
        self._announce(opening)
        if self._fault:
            self.post(refusal(self._fault))
        elif self.runner.approvals.waiting and not self.setup.launch.get("unattended"):
            await self._settle()

    async def _settle(self) -> None:
        self.runner.approvals.gated = not self.program.from_user
        if self.runner.approvals.settle():
            await self._go_on(None)

    async def _load_user_graph(self) -> None:
        from agent_tui_graphs.runtime.sources.user_graphs.loader import load

        assert self.setup.source
        try:
            self._program = await load(self.setup.source, self._cleanup)
        except Stop as error:
            self._fault = error

    async def _find_model(self) -> None:
        with suppress(Stop):  # a send says what is wrong
            model = await self.runner.harness.models.get("")
            self._model, self._window = model.name, model.window
            if self._shown:
                self._announce()

    def _announce(self, opening: bool = False) -> None:
        settings, program = self.setup.settings, self._program
        hosts = {settings.host, *(role.host for role in settings.roles.values() if role.host)}
        own = self.setup.source is not None
        ready: Ready = {
            "type": "ready",
            "workspace": str(settings.workspace),
            "graph": program.name if program else settings.graph,
            "topology": program.topology if program else topology.empty(),
            "own_graph": own,
            "model": "" if own else self._model,
            "host": public(settings.host),
            "remote_hosts": [] if own else sorted(public(host) for host in hosts if not is_local(host)),
            "window": self._window,
            "approve": settings.approve,
            "max_steps": settings.max_steps,
            "pause_drafts": settings.reflection.pause,
        }
        if program and program.input_schema:
            asked = program.converses and self.runner.session.turn is not None  # its state has them now
            ready["input_schema"] = program.input_schema | ({"required": []} if asked else {})
        if self.setup.untrusted:
            ready["untrusted"] = self.setup.untrusted
        if ready != self._shown:
            self._shown = ready
            self.post(ready)
        if opening:
            self._show_session()

    def _show_session(self) -> None:
        session = self.runner.session
        past, unfinished = session.journal.past(), session.unfinished
        self.post(
            {
                "type": "opened",
                "session": session.id,
                "events": past,
                "running": False,
                "unfinished": unfinished,
            }
        )
        session.journal.deliver = self.post

    async def carry_out(self, command: Command) -> None:
        runner = self.runner
        match command["type"]:
            case "send" | "compact" | "save":
                await self._request(dict(command))
            case "answer":
                runner.approvals.gated = not self.program.from_user
                runner.approvals.answer(command)
                await self._go_on(None)
            case "cancel":
                await runner.cancel()
            case "pause":
                self.debugger.go(0)
            case "step" | "continue":
                await self._go_on(command)
                self.debugger.go(1 if command["type"] == "step" else None)
            case "breakpoints":
                self.debugger.breakpoints = command["nodes"]
            case "prune" | "explore":
                runner.wish(command["type"], command["thought"])
            case "configure":
                launch = with_flags(self.setup.launch, command["flags"])
                await self._change(launch | {"trust": command.get("trust", False)})
            case "reload":
                await self._change(self.setup.launch, reload=True)
            case "open":
                await self._open(command.get("session"))
            case "rewind":
                await self._rewind(command)
            case "query":
                self._spawn(self._reply(command))
            case unknown:
                raise UsageError(f"There is no command {unknown!r}.")

    async def _reply(self, query: Query) -> None:
        try:
            from agent_tui_graphs.runtime.engine.queries import Queries

            queries = Queries(self.runner, lambda: self.program, self._printed)
            self.post({"type": "reply", "id": query["id"], "result": await answer(queries, query)})
        except Exception as error:
            self.post({"type": "reply", "id": query["id"], "error": refusal(error)["message"]})

    async def _model_for_run(self) -> str:
        """Raises, with advice, when the server or the model is missing."""
        if self.program.from_user:
            return ""
        model = await self.runner.harness.models.get("")
        self._model, self._window = model.name, model.window
        self._announce()
        return model.name

    async def _request(self, request: dict[str, Any]) -> None:
        runner = self.runner
        if request["type"] == "send" and (runner.running or runner.approvals.waiting):
            if not self.program.converses:
                runner.require_idle()
            runner.steer(request["text"])
            await self._go_on(None)
            return
        runner.require_idle()
        request = self.program.checked(request, runner.session)
        runner.begin(self.program, request, await self._model_for_run())
        self._announce()

    async def _go_on(self, command: Command | None) -> None:
        """Picks up the session's turn, unless it is running already."""
        session = self.runner.session
        if self.runner.running:
            return
        if not (session.turn and session.unfinished):
            if command and self.debugger.paused:
                return  # a pause that was set for the next run
            raise UsageError("There is no unfinished run to continue. Send a message to start one.")
        await self._return_to(session.turn["graph"], command or {"type": "continue"})
        if not self.runner.running:
            self.runner.resume(self.program, await self._model_for_run())

    async def _return_to(self, graph: str | None, command: Command) -> None:
        """Loads the graph that `command` needs. If that takes a new process, it is repeated there."""
        if graph and graph != self.program.name:
            try:
                await self._change(with_flags(self.setup.launch, {"graph": graph}))
            except Restart as restart:
                restart.commands.append(command)
                raise

    def _admit(self, setup: Setup, session: SessionInfo | None, reload: bool = False) -> None:
        try:
            if self.host:
                self.host.admit(setup, reload)
        except Restart as restart:
            restart.launch.pop("resume", None)
            if session:
                restart.launch["resume"] = session["id"]
            restart.commands.append({"type": "breakpoints", "nodes": self.debugger.breakpoints})
            raise

    async def _change(self, launch: Launch, reload: bool = False) -> None:
        setup = await asyncio.to_thread(set_up, launch)
        old, new = self.setup.settings, setup.settings
        if reload:
            await self.runner.suspend()
        if (
            reload
            or setup.source != self.setup.source
            or (old.graph, old.trusted) != (new.graph, new.trusted)
        ):
            if setup.source or self.setup.source:
                self.runner.require_idle(waiting_too=False)
            self._admit(setup, self.runner.session.info, reload)
            self._program = await asyncio.to_thread(self._built_in, setup)
        self.setup = setup
        harness = self.runner.harness
        harness.settings = new
        if old.model_dump(include=MODEL_SETTINGS) != new.model_dump(include=MODEL_SETTINGS):
            vars(harness).pop("models", None)  # made afresh when next used
        await self._load()

    async def _open(self, wanted: str | None) -> None:
        stored = await asyncio.to_thread(sessions.find_mended, wanted) if wanted else None
        if stored and stored["id"] == self.runner.session.id:
            return
        launch = for_session(self.setup.launch, stored, flags_win=False) if stored else self.setup.launch
        setup = await asyncio.to_thread(set_up, launch)
        session = await asyncio.to_thread(Session, stored)
        try:
            if (setup.source, setup.settings.graph) != (self.setup.source, self.setup.settings.graph):
                self._admit(setup, stored)
                self._program = await asyncio.to_thread(self._built_in, setup)
        except BaseException:
            session.close()
            raise
        await self.runner.close()
        self.setup, self.runner = setup, self._runner_for(session)
        await self._load(opening=True)

    async def _rewind(self, command: Rewind) -> None:
        from agent_tui_graphs.runtime.engine.rewind import rewind

        timeline = self.runner.timeline
        if command.get("state") or timeline.find(command["checkpoint"])[1]["next"]:
            await self._return_to(timeline.graph_at(command["checkpoint"]), command)
        if model := command.get("model"):
            await self._change(with_flags(self.setup.launch, {"model": model}))
        text = command.get("text", "").strip()
        inside = await rewind(self.runner, self.program, command, self._show_session)
        if text and not inside:
            await self._request({"type": "send", "text": text})
        elif self.runner.session.unfinished and (text or model or command.get("state")):
            await self._go_on(None)

    def keep_output(self) -> None:
        """Moves what the graph has printed to the session's log file."""
        if self.host and self.runner.session.info and (printed := self.host.printed()):
            with suppress(OSError), open(self.runner.session.folder / "output.log", "ab") as file:
                file.write(printed)

    def _printed(self) -> bytes:
        """What the graph has printed and the session's log file does not hold."""
        self.keep_output()
        return self.host.printed(keep=True) if self.host else b""

    async def close(self) -> None:
        for task in self._background:
            task.cancel()
        await self.runner.close()
        await self._cleanup.aclose()
