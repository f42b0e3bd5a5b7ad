"""The HTTP API, put together."""

import json
from importlib.metadata import version
from socket import socket
from typing import Any

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response, StreamingResponse
from fastapi.security import HTTPBearer

from agent_tui.server import streams
from agent_tui.server.bodies import Attach, Problem
from agent_tui.server.guard import HEALTH, Guard
from agent_tui.server.hub import Hub
from agent_tui.server.session_routes import session_routes
from agent_tui.server.tool_routes import tool_routes
from agent_tui_agents.errors import Stop

TICKS_BETWEEN_TIDYING = 100  # uvicorn ticks ten times a second
REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "Names the cause",
        "content": {"application/json": {"schema": Problem.model_json_schema()}},
    }
}


class Batches(StreamingResponse):
    media_type = "application/x-ndjson"


class Server(uvicorn.Server):
    def __init__(self, hub: Hub, token: str) -> None:
        app = create_app(hub, token)
        super().__init__(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2))
        self._hub = hub

    async def on_tick(self, counter: int) -> bool:
        if counter % TICKS_BETWEEN_TIDYING == 0:
            await self._hub.tidy()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        await self._hub.close()  # first, so that the streams end and their connections can close
        await super().shutdown(sockets)


def create_app(hub: Hub, token: str) -> FastAPI:
    app = FastAPI(
        title="agent-tui",
        version=version("agent-tui"),
        docs_url=None,  # both pages load their scripts from the internet
        redoc_url=None,
        telemetry={"auto_configure": False},  # whatever the environment says, nothing is exported
    )
    app.add_middleware(Guard, token=token, hosts=hub.settings.serve.hosts)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(Stop)(_stopped)

    @app.get(HEALTH)
    async def health() -> dict[str, bool]:
        return {"ok": True}

    described = [Depends(HTTPBearer(auto_error=False))]  # the guard does the checking
    for router in (tool_routes(hub.bounds), session_routes(hub), _attach_route(hub)):
        app.include_router(router, dependencies=described, responses=REFUSALS)
    return app


def _attach_route(hub: Hub) -> APIRouter:
    router = APIRouter(tags=["attach"])

    @router.post("/api/attach", response_class=Batches)
    async def attach(body: Attach) -> Batches:
        """What `agent-tui --attach` reads: one list of the engine's messages a line, without end."""
        hub.bounds.check_flags(body.flags)
        session = body.session
        if session == "":
            found = hub.listed()
            session = next((info["id"] for info in found if info["status"] in ("running", "waiting")), None)
            session = session or next((info["id"] for info in found), None)
        hosted = await (hub.new(body.flags) if session is None else hub.host(session, body.flags))
        if session and body.flags:
            await hosted.command({"type": "configure", "flags": body.flags})
        return Batches(json.dumps(batch) + "\n" async for batch in streams.mirror(hosted))

    return router


def _invalid(request: Request, error: RequestValidationError) -> Response:
    problems = [f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors()[:5]]
    return JSONResponse({"detail": "; ".join(problems)}, 422)


def _stopped(request: Request, error: Stop) -> Response:
    return JSONResponse({"detail": str(error)}, 409)
