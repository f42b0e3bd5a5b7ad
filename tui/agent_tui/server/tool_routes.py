"""`/api/tools`: checks that need no session."""

import asyncio
import time

from fastapi import APIRouter, HTTPException

from agent_tui.server.bodies import CommandResult, Overview, Ping, Pong, Problem, RunCommand
from agent_tui.server.bounds import Bounds
from agent_tui_agents.backends.sandbox import why_no_sandbox
from agent_tui_agents.backends.shell import Shell
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import Stop, ToolError
from agent_tui_agents.models.pool import Models
from agent_tui_agents.settings.hosts import public

MAX_COMMANDS = 4


def tool_routes(bounds: Bounds) -> APIRouter:
    router, settings = APIRouter(prefix="/api/tools", tags=["tools"]), bounds.settings
    shell, slots = Shell(Workspace(settings.workspace), settings.commands), asyncio.Semaphore(MAX_COMMANDS)

    @router.get("/overview")
    async def overview() -> Overview:
        return Overview(
            model=settings.model,
            server=public(settings.host),
            workspace=str(settings.workspace),
            approve=settings.approve,
            graph=settings.graph,
            graphs=bounds.graphs(),
            commands=settings.serve.allow,
        )

    @router.post("/llm/ping", responses={502: {"model": Problem, "description": "The model server failed"}})
    async def ping(body: Ping) -> Pong:
        """Gets one short reply from the model."""
        models, start = Models(settings), time.monotonic()
        try:
            model = await models.get()
            if model.estimate(body.prompt) > model.window:
                raise HTTPException(413, f"The prompt does not fit the window of {model.window} tokens.")
            output = await model.ping(body.prompt)
        except Stop as error:
            raise HTTPException(502, str(error)) from None
        finally:
            await models.close()
        return Pong(model=model.name, output=output, latency_ms=round((time.monotonic() - start) * 1000))

    @router.post("/command")
    async def run_command(body: RunCommand) -> CommandResult:
        """Runs one allow-listed program in the workspace, inside the sandbox."""
        words = bounds.command_words(body.command)
        if settings.commands.sandbox and not shell.sandboxed:
            raise HTTPException(
                409, f"No sandbox works here. {why_no_sandbox()} Or set commands.sandbox = false."
            )
        if slots.locked():
            raise HTTPException(429, f"{MAX_COMMANDS} commands are running, the limit. Wait for one to end.")
        try:
            async with slots:
                ran = await shell.run(words)
        except ToolError as error:
            raise HTTPException(400, str(error)) from None
        return CommandResult(
            exit_code=ran.code, output=ran.output, timed_out=ran.timed_out, sandboxed=shell.sandboxed
        )

    return router
