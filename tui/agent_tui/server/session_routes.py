"""`/api/sessions`. Each route turns into one of the engine's own commands."""

import json
from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Header, Query
from fastapi.responses import PlainTextResponse, Response
from sse_starlette import EventSourceResponse

from agent_tui.server import streams
from agent_tui.server.bodies import NewAnswer, NewMessage, NewRewind, NewSession, Page, SessionDetail
from agent_tui.server.hub import Hub
from agent_tui_graphs.protocol.commands import Command
from agent_tui_graphs.protocol.queries import CheckpointInfo, SessionInfo
from agent_tui_graphs.runtime.history.export import export
from agent_tui_graphs.runtime.storage import sessions
from agent_tui_graphs.runtime.storage.journal import Standing

EVENT_STREAM: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


def session_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/api/sessions", tags=["sessions"])

    async def carry_out(session: str, command: Any) -> SessionInfo:
        await hub.carry_out(session, command)
        return hub.stored(session)

    @router.post("", status_code=201)
    async def start_session(body: NewSession) -> SessionInfo:
        graph = body.graph or ("repair" if body.test else None)
        hosted = await hub.new({"graph": graph} if graph else {})
        send = {
            "type": "send",
            "text": body.task,
            **body.model_dump(exclude_none=True, exclude={"task", "graph"}),
        }
        return await carry_out(hosted.id, send)

    @router.get("")
    async def list_sessions(
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
        offset: Annotated[int, Query(ge=0)] = 0,
        search: str = "",
    ) -> Page:
        """Newest first."""
        found, end = hub.listed(search), offset + limit
        return Page(
            sessions=found[offset:end], total=len(found), next_offset=end if end < len(found) else None
        )

    @router.get("/{id}", response_model=SessionDetail)
    async def show_session(id: str) -> Response:
        """With the approvals that wait, and the events of the current branch."""
        info = hub.stored(id)
        events = sessions.events(info["id"])
        detail = {**info, "approvals": list(Standing(events).approvals.values()), "events": events}
        # As stored, because a user's graph may emit events of its own.
        return Response(json.dumps(detail), media_type="application/json")

    @router.get("/{id}/events", response_class=Response, responses=EVENT_STREAM)
    async def stream_events(id: str, last_event_id: Annotated[int, Header(ge=0)] = 0) -> Response:
        """The past, then live. Closes once caught up with nothing running or waiting."""
        session = hub.stored(id)["id"]

        async def frames() -> AsyncIterator[bytes]:
            async for page in streams.events(hub, session, last_event_id):
                yield "".join(f"id: {event['seq']}\ndata: {json.dumps(event)}\n\n" for event in page).encode()

        return EventSourceResponse(frames(), sep="\n")

    @router.post("/{id}/messages")
    async def send_message(id: str, body: NewMessage) -> SessionInfo:
        """Starts the next run or, while one is going, steers it."""
        return await carry_out(id, {"type": "send", "text": body.text})

    @router.post("/{id}/approvals/{approval}")
    async def answer_approval(id: str, approval: str, body: NewAnswer) -> SessionInfo:
        return await carry_out(id, {"type": "answer", "id": approval, **body.model_dump(exclude_none=True)})

    @router.post("/{id}/cancel")
    async def cancel(id: str) -> SessionInfo:
        return await carry_out(id, {"type": "cancel"})

    @router.post("/{id}/continue")
    async def go_on(id: str) -> SessionInfo:
        """Picks up a run that was cancelled, interrupted or stopped."""
        return await carry_out(id, {"type": "continue"})

    @router.get("/{id}/checkpoints")
    async def list_checkpoints(id: str) -> list[CheckpointInfo]:
        return list(await (await hub.host(id)).query("checkpoints", {}))

    @router.post("/{id}/rewind")
    async def rewind(id: str, body: NewRewind) -> SessionInfo:
        """Takes state and files back to a checkpoint."""
        return await carry_out(id, {"type": "rewind", **body.model_dump(exclude_none=True)})

    @router.get("/{id}/export", response_class=PlainTextResponse)
    async def export_session(id: str, format: Literal["markdown", "jsonl"] = "markdown") -> str:
        return export(hub.stored(id)["id"], format)

    @router.post("/{id}/commands")
    async def send_command(
        id: str, command: Annotated[Command, Body(discriminator="type")]
    ) -> dict[str, Any]:
        """Any command of the engine's protocol. `result` answers a query."""
        return {"result": await hub.carry_out(id, command)}

    return router
